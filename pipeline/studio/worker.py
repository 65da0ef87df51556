"""A worker's own process: it runs one task after another, until the server has gone."""

import contextlib
import gc
import importlib
import multiprocessing
import os
import pkgutil
import signal
import threading
from multiprocessing.connection import Connection
from typing import Any

from pipeline import parallel
from pipeline.outputs import remove_unfinished
from pipeline.studio.failures import explain

CANCEL = None  # the one message that may come while a task runs
_TASKS = "pipeline.studio.tasks"


class _Cancelled(BaseException):
    """No workflow may take this for the failure of one file."""


def work(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches us too; the server decides
    signal.signal(signal.SIGTERM, lambda *_: _end())
    threading.Thread(target=_end_with_server, daemon=True).start()
    _import_tasks()
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            if (request := connection.recv()) is not CANCEL:  # or it came too late
                connection.send(_outcome(connection, *request))
    _end()


def _import_tasks() -> None:
    """Before anyone waits for them."""
    gc.disable()
    for module in pkgutil.iter_modules(importlib.import_module(_TASKS).__path__):
        importlib.import_module(f"{_TASKS}.{module.name}")
    gc.freeze()  # importing makes many objects and no garbage
    gc.enable()


def _outcome(connection: Connection, task: str, arguments: tuple[Any, ...]) -> tuple[str, Any]:
    def report(label: str, done: int, total: int) -> None:
        if connection.poll():
            raise _Cancelled
        connection.send(("progress", (label, done, total)))

    try:
        with parallel.reporting(report):
            return "done", pkgutil.resolve_name(f"{_TASKS}.{task}")(*arguments)
    except _Cancelled:
        return "failed", "Cancelled."
    except ConnectionError:
        raise
    except Exception as error:
        return "failed", explain(error)


def _end_with_server() -> None:
    """Even if it was killed, and even in the middle of a task."""
    if server := multiprocessing.parent_process():
        server.join()
        _end()


def _end() -> None:
    remove_unfinished()
    os._exit(0)
