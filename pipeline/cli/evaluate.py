"""The command that measures voices."""

from pathlib import Path
from typing import Any

import click

from pipeline import parallel
from pipeline.cli.options import (
    as_path,
    control_options,
    controls_from,
    output_options,
    pair_options,
    settings_from,
)


@click.command(short_help="Measure a voice on held-out recordings.")
@click.argument("voice", type=as_path, metavar="NAME.voice")
@click.argument("src", type=as_path)
@click.argument("trg", type=as_path)
@output_options("DIR", "Gets metrics.json and index.html.")
@pair_options
@control_options
def evaluate(
    voice: Path, src: Path, trg: Path, output: Path, overwrite: bool, **options: Any
) -> None:
    """Convert SRC and compare it with TRG. Give recordings that training did not see."""
    settings, controls = settings_from(options), controls_from(options)
    from pipeline.commands.evaluate import run

    with parallel.cluster(options["scheduler"]):
        run(voice, src, trg, output, settings, controls, overwrite)
