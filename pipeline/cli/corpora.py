"""The commands for one corpus."""

from pathlib import Path
from typing import Any

import click

from pipeline import parallel
from pipeline.cli.options import (
    as_path,
    output_options,
    reading_from,
    reading_options,
)
from pipeline.config import Reading


@click.command(short_help="Align transcripts to speech, as Praat TextGrids.")
@click.argument("corpus", type=as_path)
@output_options("DIR", "Gets TextGrids, tables, a report and the phone models.")
@click.option("--model", type=as_path, metavar="FILE", help="Use an earlier run's phone models.")
@reading_options
def align(corpus: Path, output: Path, overwrite: bool, model: Path | None, **options: Any) -> None:
    """Find the words and phones in CORPUS, a folder or one recording with transcripts."""
    reading = reading_from(Reading(), options)
    from pipeline.commands.align import run

    with parallel.cluster(options["scheduler"]):
        run(corpus, output, reading, model, overwrite)


@click.command(short_help="Say what a corpus holds and lacks, without training.")
@click.argument("corpus", type=as_path)
@reading_options
def check(corpus: Path, **options: Any) -> None:
    """Count CORPUS's speech, and list unusable files, guessed words and rare phones."""
    reading = reading_from(Reading(), options)
    from pipeline.commands.check import run

    run(corpus, reading)
