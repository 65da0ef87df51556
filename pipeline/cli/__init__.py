"""The command line. Each command imports its work when it runs, so that --help is instant."""

import gc
import io
import os
import signal
import sys
from typing import NoReturn

import click

from pipeline import __version__, parallel
from pipeline.cli import corpora, evaluate, export, studio, voices
from pipeline.commands.progress import ProgressBars
from pipeline.errors import InputError
from pipeline.outputs import DISK_FULL, remove_unfinished

COMMANDS = (
    studio.studio,
    voices.train,
    voices.convert,
    voices.live,
    voices.info,
    corpora.align,
    corpora.check,
    evaluate.evaluate,
    export.export,
)


@click.group(
    commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="hmmvc")
def hmmvc() -> None:
    """Convert one person's speech to sound like another's.

    Train a voice only with its speaker's consent.
    """


def main(command: click.Command = hmmvc) -> None:
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")  # spares starting threads that we would only park
    gc.set_threshold(200_000)  # importing Numba makes many objects and no garbage
    if isinstance(sys.stdout, io.TextIOWrapper):  # IPA on any console, and in order with stderr
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    for interrupt in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interrupt, lambda number, _: _stop("\nInterrupted.", 128 + number))
    try:
        with parallel.reporting(ProgressBars() if sys.stderr.isatty() else None):
            command()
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
