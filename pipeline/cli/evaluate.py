"""The command that measures voices."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from pipeline import parallel
from pipeline.cli.options import (
    as_path,
    control_options,
    controls_from,
    output_options,
    pair_options,
    settings_from,
)
from pipeline.config import PRESETS


@click.command(short_help="Measure and compare voices on held-out recordings.")
@click.argument("voices", type=as_path, nargs=-1, required=True, metavar="NAME.voice...")
@click.argument("src", type=as_path)
@click.argument("trg", type=as_path)
@output_options("DIR", "Gets metrics.json and index.html.")
@pair_options
@control_options
def evaluate(
    voices: tuple[Path, ...], src: Path, trg: Path, output: Path, overwrite: bool, **options: Any
) -> None:
    """Convert SRC and compare it with TRG. Give recordings that training did not see.

    Several voices are set side by side, and compared with the first. --config says how to read
    the corpora; its other settings must be those that the voices were trained with.
    """
    if any(options[name] for name in ("phones", "src_phones", "trg_phones")):
        raise click.UsageError("--phones would do nothing, since evaluate writes no phones.")
    chosen = click.get_current_context().get_parameter_source("config") != ParameterSource.DEFAULT
    preset = chosen and options["config"].lower() in {path.stem for path in PRESETS.glob("*.toml")}
    settings, controls = settings_from(options), controls_from(options)
    from pipeline.commands.evaluate import run

    with parallel.cluster(options["scheduler"]):
        run(voices, src, trg, output, settings, controls, overwrite, preset)
