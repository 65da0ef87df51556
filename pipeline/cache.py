"""Arrays kept on disk between runs. The cache only ever saves time: losing it loses nothing."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import platformdirs

from pipeline import archive
from pipeline.errors import InputError
from pipeline.outputs import digest, write_atomically

Arrays = dict[str, np.ndarray]
_KIND, _FORMAT_VERSION = "cache", 1


def folder() -> Path:
    chosen = os.environ.get("HMMVC_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("hmmvc")


def cached(key_parts: tuple[object, ...], compute: Callable[[], Arrays]) -> Arrays:
    """The result of `compute`, which must depend on `key_parts` alone.

    The parts are plain values, records or arrays: a content digest and settings, never a path.
    """
    path = folder() / f"{digest(*key_parts)}.cache"
    with contextlib.suppress(InputError, OSError):  # absent or damaged
        return archive.unpack(path, _KIND, _FORMAT_VERSION)[1]
    arrays = compute()
    with contextlib.suppress(OSError):  # read-only or full
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # it describes private speech
        with write_atomically(path) as temporary:
            temporary.write_bytes(archive.pack(_KIND, _FORMAT_VERSION, {}, arrays))
    return arrays
