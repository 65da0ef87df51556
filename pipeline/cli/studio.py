"""The options of `hmmvc studio`."""

from pathlib import Path

import click

from pipeline.cli.options import as_path


@click.command(short_help="Record, train and convert in a browser.")
@click.argument("folder", type=as_path, default="studio", metavar="[DIR]")
@click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    metavar="N",
    help="Listen on this port; 0 takes a free one. [default: 7460, if it is free]",
)
@click.option("--no-browser", is_flag=True, help="Print the address, and do not open it.")
def studio(folder: Path, port: int | None, no_browser: bool) -> None:
    """Make, use and inspect voices on a private page. The work is kept in DIR, or in studio/."""
    from pipeline.commands.studio import run

    run(folder, port, open_browser=not no_browser)
