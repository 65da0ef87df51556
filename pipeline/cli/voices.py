"""The commands that make a voice and use it."""

from pathlib import Path
from typing import Any

import click

from pipeline import parallel
from pipeline.audio.formats import FORMATS
from pipeline.cli.options import (
    READING_HELP,
    as_path,
    control_options,
    controls_from,
    live_control_options,
    output_options,
    pair_options,
    reading_option,
    seed_option,
    set_option,
    settings_from,
)


@click.command(short_help="Learn a voice from its speaker's recordings.")
@click.argument("corpora", type=as_path, nargs=-1, required=True, metavar="[SRC] TRG")
@output_options("NAME.voice", "The voice. Its report goes beside it, in NAME.report.")
@pair_options
@set_option
@seed_option
def train(corpora: tuple[Path, ...], output: Path, overwrite: bool, **options: Any) -> None:
    """Learn to convert anyone's voice into TRG's. With SRC, refine that for SRC's speaker.

    Each is a folder of recordings or one recording, with or without transcripts.
    """
    if len(corpora) > 2:
        raise click.UsageError("Give TRG, or SRC and TRG. Put each speaker's files in one folder.")
    src = corpora[0] if corpora[1:] else None
    if not src:
        for name in ["same_names_same_text", *(f"src_{name}" for name in READING_HELP)]:
            if options[name]:
                raise click.UsageError(f"--{name.replace('_', '-')} needs a source: give SRC TRG.")
        for assignment in options["assignments"]:
            if assignment.lower().startswith(("source.", "same_names_same_text")):
                raise click.UsageError(f"--set {assignment} needs a source: give SRC TRG.")
    settings = settings_from(options)
    from pipeline.commands.train import run

    with parallel.cluster(options["scheduler"]):
        run(src, corpora[-1], output, settings, overwrite)


@click.command(short_help="Convert recordings with a trained voice.")
@click.argument("voice", type=as_path, metavar="NAME.voice")
@click.argument("inputs", type=as_path, nargs=-1, required=True, metavar="INPUT...")
@output_options("DIR_OR_FILE", "A folder, or for one input a file such as take.mp3.")
@click.option(
    "--format",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="Of the files in a folder. By default sound becomes WAV, and video stays video.",
)
@reading_option("channel")
@control_options
def convert(
    voice: Path, inputs: tuple[Path, ...], output: Path, overwrite: bool, **options: Any
) -> None:
    """Convert files or folders of anyone's speech. A rerun resumes where the last stopped."""
    controls = controls_from(options)
    from pipeline.commands.convert import run

    with parallel.cluster(options["scheduler"]):
        run(voice, inputs, output, controls, overwrite, options["format"], options["channel"])


@click.command(short_help="Convert a microphone, or a pipe, as it speaks.")
@click.argument("voice", type=as_path, required=False, metavar="NAME.voice")
@click.option("--input", metavar="DEVICE", help="A device's number, or part of its name.")
@click.option("--output", metavar="DEVICE", help="The same. By default, the system's own.")
@click.option("--list-devices", is_flag=True, help="Show the devices, and stop.")
@click.option("--pipe", is_flag=True, help="Convert raw mono s16le samples from stdin to stdout.")
@click.option(
    "--rate", type=int, metavar="HZ", help="Of the pipe, or in place of the devices' own."
)
@live_control_options
def live(
    voice: Path | None, list_devices: bool, pipe: bool, rate: int | None, **options: Any
) -> None:
    """Speak, and be heard in the voice. Wear headphones. Ctrl-C stops it."""
    controls, devices = controls_from(options), (options["input"], options["output"])
    if not (voice or list_devices):
        raise click.UsageError("Name a voice, or pass --list-devices.")
    if pipe and (rate is None or any(devices)):
        raise click.UsageError("--pipe needs --rate, and takes no --input or --output.")
    from pipeline.commands import live

    if list_devices or not voice:
        live.list_devices()
    elif pipe and rate is not None:
        live.run_pipe(voice, rate, controls)
    else:
        live.run(voice, *devices, rate, controls)


@click.command(short_help="Say what a voice or phone model is.")
@click.argument("file", type=as_path)
@click.option("--json", "as_json", is_flag=True, help="For programs.")
def info(file: Path, as_json: bool) -> None:
    """Show a saved file's format, settings, amount of speech, languages and pitch."""
    from pipeline.commands.info import run

    run(file, as_json)
