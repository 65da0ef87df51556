"""python -m pipeline.experiment -o DIR [SRC TRG]"""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from pipeline import cli, parallel
from pipeline.cli.options import (
    as_path,
    output_options,
    pair_options,
    seed_option,
    set_option,
    settings_from,
)
from pipeline.errors import InputError

DEMO = [Path(__file__).resolve().parents[2] / "data/demo" / who for who in ("john", "ljspeech")]


@click.command()
@click.argument("corpora", type=as_path, nargs=-1, metavar="[SRC TRG]")
@output_options("DIR", "Gets the table, the plot, the voices and a page to hear them on.")
@pair_options
@set_option
@seed_option
def experiment(corpora: tuple[Path, ...], output: Path, overwrite: bool, **options: Any) -> None:
    """Compare the presets and both kinds of training, on the demo corpus or on SRC and TRG."""
    if len(corpora) not in (0, 2) or not (corpora or DEMO[0].is_dir()):
        raise click.UsageError("Give SRC and TRG, or in a checkout neither, for the demo corpus.")
    settings = settings_from(options)
    if not find_spec("matplotlib"):
        raise InputError("The study needs the extra 'plots': pip install '.[plots]'")
    from pipeline.experiment.study import run

    src, trg = corpora or DEMO
    with parallel.cluster(options["scheduler"]):
        run(src, trg, output, settings, overwrite)


if __name__ == "__main__":
    cli.main(experiment)
