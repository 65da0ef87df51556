"""The command that hands training's arrays to other programs."""

from pathlib import Path
from typing import Any

import click

from pipeline import parallel
from pipeline.cli.options import (
    as_path,
    output_options,
    pair_options,
    seed_option,
    set_option,
    settings_from,
)


@click.command(short_help="Write what training uses, as NumPy files.")
@click.argument("src", type=as_path)
@click.argument("trg", type=as_path)
@output_options("DIR", "Gets four .npz files and export.json.")
@pair_options
@set_option
@seed_option
def export(src: Path, trg: Path, output: Path, overwrite: bool, **options: Any) -> None:
    """Train as `train` would, and write the features, alignments, joint vectors and clusters."""
    settings = settings_from(options)
    from pipeline.commands.export import run

    with parallel.cluster(options["scheduler"]):
        run(src, trg, output, settings, overwrite)
