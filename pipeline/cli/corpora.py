"""The commands for one corpus."""

from pathlib import Path
from typing import Any

import click

from pipeline import parallel
from pipeline.cli.options import as_path, output_options, reading_from, reading_options, set_option
from pipeline.config import PhoneSettings, Reading, Settings, assigned


@click.command(short_help="Align transcripts to speech, as Praat TextGrids.")
@click.argument("corpus", type=as_path)
@output_options("DIR", "Gets TextGrids, tables, a report and the phone models.")
@click.option("--text", metavar="WORDS", help="What one recording says, in place of any .txt.")
@click.option("--model", type=as_path, metavar="FILE", help="Use an earlier run's phone models.")
@click.option(
    "--formant-ceiling",
    type=click.IntRange(3_000, 8_000),
    metavar="HZ",
    help="As in Praat. By default 5000 or 5500, by the speaker's pitch.",
)
@set_option
@reading_options
def align(corpus: Path, output: Path, overwrite: bool, model: Path | None, **options: Any) -> None:
    """Find the words and phones in CORPUS, a folder or one recording with transcripts.

    Your own labels and tiers come back as you wrote them.
    """
    reading = reading_from(Reading(), options)
    settings = _phone_settings(options["assignments"], model)
    if options["text"] is not None and not options["text"].strip():
        raise click.UsageError("--text is empty. Give the words that the recording says.")
    if options["text"] and (reading.phone_tier or reading.word_tier or reading.sentence_tier):
        raise click.UsageError("--text takes the place of every tier, so leave out one of them.")
    from pipeline.commands.align import Request, run

    request = Request(corpus, reading, options["text"], model, settings, options["formant_ceiling"])
    with parallel.cluster(options["scheduler"]):
        run(request, output, overwrite)


@click.command(short_help="Say what a corpus holds and lacks, without training.")
@click.argument("corpus", type=as_path)
@reading_options
def check(corpus: Path, **options: Any) -> None:
    """Count CORPUS's speech, and list unusable files, guessed words and rare phones."""
    reading = reading_from(Reading(), options)
    from pipeline.commands.check import run

    run(corpus, reading)


def _phone_settings(assignments: tuple[str, ...], model: Path | None) -> PhoneSettings:
    """Refuse what aligning would ignore."""
    if assignments and model:
        raise click.UsageError("--set does nothing with --model, whose models are already trained.")
    for assignment in assignments:
        if not assignment.strip().lower().startswith("phones."):
            known = ", ".join(f"phones.{name}" for name in PhoneSettings.__struct_fields__)
            raise click.UsageError(f"--set {assignment} does nothing here. align takes {known}.")
    return assigned(Settings(), assignments).phones
