"""Arrays kept on disk between runs. The cache only ever saves time: losing it loses nothing."""

import contextlib
import os
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import platformdirs

from pipeline import archive
from pipeline.errors import InputError
from pipeline.outputs import digest, write_atomically

Arrays = dict[str, np.ndarray]
MOST_BYTES = 2 * 10**9
_KIND, _FORMAT_VERSION = "cache", 1
_ENTRY_NAME = re.compile(r"[0-9a-f]{64}\.cache")
_TALLY_NAME = ".hmmvc-written"
_TALLY_UNIT_BYTES = 4096
_KEPT_SHARE = 0.9  # of the most, which leaves room for what is written until the next pruning


def folder() -> Path:
    chosen = os.environ.get("HMMVC_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("hmmvc")


def cached(key_parts: tuple[object, ...], compute: Callable[[], Arrays]) -> Arrays:
    """The result of `compute`, which must depend on `key_parts` alone.

    The parts are plain values, records or arrays: a content digest and settings, never a path.
    """
    path = folder() / f"{digest(*key_parts)}.cache"
    with contextlib.suppress(InputError, OSError):  # absent or damaged
        arrays = archive.unpack(path, _KIND, _FORMAT_VERSION)[1]
        with contextlib.suppress(OSError):  # read-only, or pruned meanwhile
            os.utime(path)  # many disks keep no time of last reading
        return arrays
    arrays = compute()
    with contextlib.suppress(OSError):  # read-only or full
        _store(path, archive.pack(_KIND, _FORMAT_VERSION, {}, arrays))
    return arrays


def _store(path: Path, content: bytes) -> None:
    if len(content) > MOST_BYTES / 2:  # it would push out most of the rest
        return
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # it describes private speech
    with write_atomically(path) as temporary:
        temporary.write_bytes(content)
    if _pruning_is_due(path.parent / _TALLY_NAME, len(content)):
        _prune(path.parent)


def _pruning_is_due(tally: Path, written_bytes: int) -> bool:
    """Listing a full cache is slow, so the length of one file counts what all runs have added."""
    is_new = not tally.exists()
    with tally.open("ab", buffering=0) as file:  # appending needs no lock
        file.write(bytes(written_bytes // _TALLY_UNIT_BYTES + 1))
        if due := is_new or file.tell() * _TALLY_UNIT_BYTES > (1 - _KEPT_SHARE) * MOST_BYTES:
            file.truncate(0)
    return due


def _prune(place: Path) -> None:
    """Delete the entries that were used longest ago. The folder may hold other people's files."""
    entries = []
    for entry in os.scandir(place):
        with contextlib.suppress(OSError):  # another run is pruning too
            if _ENTRY_NAME.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                entries.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
    total_bytes = 0
    for _, size, path in sorted(entries, reverse=True):
        total_bytes += size
        if total_bytes > _KEPT_SHARE * MOST_BYTES:
            with contextlib.suppress(InputError, OSError):
                if archive.kind_of(Path(path)) in (_KIND, archive.DAMAGED_KIND):
                    Path(path).unlink()
