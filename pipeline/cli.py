"""The command line. Each command imports its work when it runs, so that --help is instant."""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import click

from pipeline import __version__, parallel
from pipeline.audio.formats import FORMATS
from pipeline.commands.progress import ProgressBars
from pipeline.config import Controls, Reading, Settings, changed, load_settings
from pipeline.errors import InputError
from pipeline.outputs import DISK_FULL, remove_unfinished

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

_READING_HELP = {
    "language": (
        "CODE",
        f"An espeak-ng language, such as de or ru. [default: {Reading().language}]",
    ),
    "speaker": ("ID", "The speaker to take from a corpus of several."),
    "lexicon": ("FILE", "Words and their phones, which override the guessed ones."),
    "encoding": ("NAME", f"Of the transcripts, such as cp1251. [default: {Reading().encoding}]"),
    "channel": ("N", "The one channel to use, from 1. By default all that hold sound."),
}
_SIDES = {"src": "source", "trg": "target"}


def _path(text: str) -> Path:
    if not text:  # an unset shell variable must not come to mean the current folder
        raise ValueError("the path is empty")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (leaves an unknown ~name as it is)


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _output_options(metavar: str, meaning: str) -> Decorator:
    return _together(
        click.option("-o", "--output", type=_path, required=True, metavar=metavar, help=meaning),
        click.option("--overwrite", is_flag=True, help="Replace files that are in the way."),
        click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster."),
    )


def _reading_option(name: str, prefix: str = "", meaning: str = "") -> Decorator:
    metavar, usual = _READING_HELP[name]
    kind = click.IntRange(min=1) if name == "channel" else str
    return click.option(f"--{prefix}{name}", type=kind, metavar=metavar, help=meaning or usual)


_reading_options = _together(*map(_reading_option, _READING_HELP))
_pair_options = _together(
    click.option(
        "--config",
        default="default",
        metavar="PRESET_OR_FILE",
        help="default, gmm, neural, or a TOML file.",
    ),
    _reading_options,
    *(
        _reading_option(name, f"{prefix}-", f"The {side}'s {name} alone.")
        for name in _READING_HELP
        for prefix, side in _SIDES.items()
    ),
    click.option(
        "--same-names-same-text",
        is_flag=True,
        help="Files of the same name hold the same sentence.",
    ),
)
_live_control_options = _together(
    click.option(
        "--pitch-shift",
        type=float,
        metavar="SEMITONES",
        help="Move the converted pitch up or down.",
    ),
    click.option(
        "--strength",
        type=float,
        metavar="0..1",
        help=f"From the source's voice to the target's. [default: {Controls().strength:g}]",
    ),
)
_control_options = _together(
    _live_control_options,
    click.option(
        "--target-rate",
        is_flag=True,
        help="Speak at the target's rate. By default the input's timing is kept.",
    ),
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="hmmvc")
def hmmvc() -> None:
    """Convert one person's speech to sound like another's.

    Train a voice only with its speaker's consent.
    """


@hmmvc.command(short_help="Learn a voice from its speaker's recordings.")
@click.argument("corpora", type=_path, nargs=-1, required=True, metavar="[SRC] TRG")
@_output_options("NAME.voice", "The voice. Its report goes beside it, in NAME.report.")
@_pair_options
@click.option("--seed", type=int, help="The same input and seed give the same voice.")
def train(corpora: tuple[Path, ...], output: Path, overwrite: bool, **options: Any) -> None:
    """Learn to convert anyone's voice into TRG's. With SRC, refine that for SRC's speaker.

    Each is a folder of recordings or one recording, with or without transcripts.
    """
    if len(corpora) > 2:
        raise click.UsageError("Give TRG, or SRC and TRG. Put each speaker's files in one folder.")
    src = corpora[0] if corpora[1:] else None
    if not src:
        for name in ["same_names_same_text", *(f"src_{name}" for name in _READING_HELP)]:
            if options[name]:
                raise click.UsageError(f"--{name.replace('_', '-')} needs a source: give SRC TRG.")
    settings = _settings(options)
    from pipeline.commands.train import run

    with parallel.cluster(options["scheduler"]):
        run(src, corpora[-1], output, settings, overwrite)


@hmmvc.command(short_help="Convert recordings with a trained voice.")
@click.argument("voice", type=_path, metavar="NAME.voice")
@click.argument("inputs", type=_path, nargs=-1, required=True, metavar="INPUT...")
@_output_options("DIR_OR_FILE", "A folder, or for one input a file such as take.mp3.")
@click.option(
    "--format",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="Of the files in a folder. By default sound becomes WAV, and video stays video.",
)
@_reading_option("channel")
@_control_options
def convert(
    voice: Path, inputs: tuple[Path, ...], output: Path, overwrite: bool, **options: Any
) -> None:
    """Convert files or folders of anyone's speech. A rerun resumes where the last stopped."""
    controls = _controls(options)
    from pipeline.commands.convert import run

    with parallel.cluster(options["scheduler"]):
        run(voice, inputs, output, controls, overwrite, options["format"], options["channel"])


@hmmvc.command(short_help="Convert a microphone, or a pipe, as it speaks.")
@click.argument("voice", type=_path, required=False, metavar="NAME.voice")
@click.option("--input", metavar="DEVICE", help="A device's number, or part of its name.")
@click.option("--output", metavar="DEVICE", help="The same. By default, the system's own.")
@click.option("--list-devices", is_flag=True, help="Show the devices, and stop.")
@click.option("--pipe", is_flag=True, help="Convert raw mono s16le samples from stdin to stdout.")
@click.option(
    "--rate", type=int, metavar="HZ", help="Of the pipe, or in place of the devices' own."
)
@_live_control_options
def live(
    voice: Path | None, list_devices: bool, pipe: bool, rate: int | None, **options: Any
) -> None:
    """Speak, and be heard in the voice. Wear headphones. Ctrl-C stops it."""
    controls, devices = _controls(options), (options["input"], options["output"])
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


@hmmvc.command(short_help="Align transcripts to speech, as Praat TextGrids.")
@click.argument("corpus", type=_path)
@_output_options("DIR", "Gets TextGrids, tables, a report and the phone models.")
@click.option("--model", type=_path, metavar="FILE", help="Use an earlier run's phone models.")
@_reading_options
def align(corpus: Path, output: Path, overwrite: bool, model: Path | None, **options: Any) -> None:
    """Find the words and phones in CORPUS, a folder or one recording with transcripts."""
    reading = _reading(Reading(), options)
    from pipeline.commands.align import run

    with parallel.cluster(options["scheduler"]):
        run(corpus, output, reading, model, overwrite)


@hmmvc.command(short_help="Say what a corpus holds and lacks, without training.")
@click.argument("corpus", type=_path)
@_reading_options
def check(corpus: Path, **options: Any) -> None:
    """Count CORPUS's speech, and list unusable files, guessed words and rare phones."""
    reading = _reading(Reading(), options)
    from pipeline.commands.check import run

    run(corpus, reading)


@hmmvc.command(short_help="Say what a voice or phone model is.")
@click.argument("file", type=_path)
@click.option("--json", "as_json", is_flag=True, help="For programs.")
def info(file: Path, as_json: bool) -> None:
    """Show a saved file's format, settings, amount of speech, languages and pitch."""
    from pipeline.commands.info import run

    run(file, as_json)


@hmmvc.command(short_help="Measure a voice on held-out recordings.")
@click.argument("voice", type=_path, metavar="NAME.voice")
@click.argument("src", type=_path)
@click.argument("trg", type=_path)
@_output_options("DIR", "Gets metrics.json and index.html.")
@_pair_options
@_control_options
def evaluate(
    voice: Path, src: Path, trg: Path, output: Path, overwrite: bool, **options: Any
) -> None:
    """Convert SRC and compare it with TRG. Give recordings that training did not see."""
    settings, controls = _settings(options), _controls(options)
    from pipeline.commands.evaluate import run

    with parallel.cluster(options["scheduler"]):
        run(voice, src, trg, output, settings, controls, overwrite)


def _reading(reading: Reading, options: dict[str, Any], prefix: str = "") -> Reading:
    chosen = {name: options.get(f"{prefix}_{name}") or options[name] for name in _READING_HELP}
    return changed(reading, **chosen)


def _settings(options: dict[str, Any]) -> Settings:
    """A speaker's own option beats the plain one, which beats the file."""
    settings = load_settings(options["config"])
    return changed(
        settings,
        source=_reading(settings.source, options, "src"),
        target=_reading(settings.target, options, "trg"),
        same_names_same_text=options["same_names_same_text"] or None,
        seed=options.get("seed"),
    )


def _controls(options: dict[str, Any]) -> Controls:
    return changed(
        Controls(),
        pitch_shift_semitones=options["pitch_shift"],
        strength=options["strength"],
        target_rate=options.get("target_rate"),
    )


def main() -> None:
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")  # spares starting threads that we would only park
    gc.set_threshold(200_000)  # importing Numba makes many objects and no garbage
    if isinstance(sys.stdout, io.TextIOWrapper):  # IPA on any console, and in order with stderr
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    for interrupt in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interrupt, lambda number, _: _stop("\nInterrupted.", 128 + number))
    try:
        with parallel.reporting(ProgressBars() if sys.stderr.isatty() else None):
            hmmvc()
    except InputError as error:
        _stop(f"Error: {error}", 1)
    except OSError as error:
        _stop(f"Error: {_describe(error)}", 1)
    except MemoryError:
        _stop("Error: out of memory. Close other programs, or use less speech.", 1)
    finally:
        gc.freeze()  # spares a last collection, of memory that is about to be given back


def _describe(error: OSError) -> str:
    if error.filename is None:
        return str(error)
    remedy = "Check that the disk has room" if error.errno in DISK_FULL else "Check the path"
    return f"{error.filename}: {error.strerror}. {remedy}."


def _stop(message: str, status: int) -> NoReturn:
    """End at once: other threads may be deep in compiled code, where no exception reaches."""
    remove_unfinished()
    os.write(sys.stderr.fileno(), f"{message}\n".encode(errors="backslashreplace"))
    os._exit(status)
