"""Writing files so that none is left half-written and none of the user's is lost."""

import atexit
import contextlib
import errno
import hashlib
import json
import os
import sys
import tempfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from pipeline import __version__
from pipeline.errors import InputError

LEDGER_NAME = ".hmmvc-outputs"
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EIO)  # libsndfile tells no more than the last

_MOST_LOCKS = 1_000  # a larger batch takes its whole folder
_unfinished: set[Path] = set()


@contextlib.contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, which takes the name `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".hmmvc-{os.urandom(8).hex()}.part")
    _unfinished.add(temporary)
    try:
        yield temporary
        temporary.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):
            error.filename = str(path)  # the name that the user knows
        raise
    finally:
        _remove(temporary)


@atexit.register
def remove_unfinished() -> None:
    """An interrupt unwinds only the main thread, and others may have been writing."""
    for temporary in list(_unfinished):
        _remove(temporary)


def _remove(temporary: Path) -> None:
    with contextlib.suppress(OSError):  # renamed, or never made, as on a read-only disk
        temporary.unlink()
    _unfinished.discard(temporary)


def digest(*parts: object) -> str:
    """A fingerprint of plain values, records and arrays, and of hmmvc's version."""
    encoded = msgspec.msgpack.encode((__version__, parts), enc_hook=lambda array: array.tolist())
    return hashlib.sha256(encoded).hexdigest()


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class OutputFolder:
    """A folder whose hidden ledger tells our own unedited output from everything else.

    A *recipe* is the digest of the inputs and settings that a file is made from.
    """

    path: Path
    overwrite: bool = False

    def check(self, recipes: Mapping[str, str], inputs: Iterable[Path] = ()) -> None:
        """Refuse unless each named file may be written from its recipe.

        `inputs` are files and folders that the work reads; `overwrite` does not reach into those.
        """
        protected = {_identity(path) for path in inputs if path.exists()}
        refusals = []
        for name, recipe in recipes.items():
            path = self._place(name)
            _check_writable(path)
            if not os.path.lexists(path):
                continue
            made_from = self._recipes_of(name)
            if _is_input(path, protected, ours=bool(made_from)):
                raise InputError(f"{path} is among the inputs. Choose another output with -o.")
            if not self.overwrite and recipe not in made_from:
                refusals.append(f"{path} {self._objection(name, bool(made_from))}")
        if refusals:
            others = f" ({len(refusals) - 1} more are in the way)" if refusals[1:] else ""
            raise InputError(
                f"{refusals[0]}{others}. Choose another output with -o, or add --overwrite."
            )

    @contextlib.contextmanager
    def reserving(self, names: Collection[str]) -> Iterator[None]:
        """Refuse other runs on this machine that would write any of these names meanwhile.

        Each name is one byte of a lock file. The system lets go of it however a run ends.
        """
        if sys.platform == "win32":
            yield
            return
        import fcntl

        lock = Path(tempfile.gettempdir(), f"hmmvc-{os.getuid()}.lock")
        folder = zlib.crc32(os.fsencode(self.path.resolve())) << 30
        places = sorted({zlib.crc32(name.casefold().encode()) >> 2 for name in names})
        ranges = [(1, place) for place in places] if len(places) <= _MOST_LOCKS else [(1 << 30, 0)]
        with contextlib.ExitStack() as stack:
            try:
                descriptor = os.open(lock, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
                stack.callback(os.close, descriptor)
                for length, start in ranges:
                    fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, length, folder + start)
            except BlockingIOError as error:
                raise InputError(
                    f"Another run is writing the same files in {self.path}. "
                    "Wait for it, or choose another output with -o."
                ) from error
            except OSError:
                pass  # nowhere to keep a lock is no reason to refuse
            vars(self).pop("_ledger", None)  # a run may have ended since it was read
            yield

    def holds(self, name: str, recipe: str) -> bool:
        """Whether this file is there, just as we made it from this recipe."""
        return recipe in self._recipes_of(name)

    def names(self) -> list[str]:
        """Every name that was ever written here."""
        return list(self._ledger)

    def own_files(self) -> set[Path]:
        """The files that are still as we wrote them."""
        return {self._place(name) for name in self._ledger if self._recipes_of(name)}

    @contextlib.contextmanager
    def writing(self, name: str, recipe: str) -> Iterator[Path]:
        """Write one file that `check` has allowed."""
        self.path.mkdir(parents=True, exist_ok=True)
        with write_atomically(self._place(name)) as temporary:
            yield temporary
            # Entered before the file takes its name, so that a kill cannot make a stranger of it.
            entry = json.dumps([name, digest_file(temporary), recipe])
            with (self.path / LEDGER_NAME).open("a") as ledger:
                ledger.write(f"\n{entry}")

    def write(self, files: Mapping[str, bytes], recipe: str, inputs: Iterable[Path] = ()) -> None:
        self.check(dict.fromkeys(files, recipe), inputs)
        for name, content in files.items():
            with self.writing(name, recipe) as temporary:
                temporary.write_bytes(content)

    def _place(self, name: str) -> Path:
        """A voice lies beside its report's folder, which may be a link or not yet exist."""
        beside = name.removeprefix("../")
        return self.path / name if beside == name else self.path.parent / beside

    def _recipes_of(self, name: str) -> set[str]:
        """The recipes that gave the file's present content."""
        if name not in self._ledger or not self._place(name).is_file():
            return set()
        present = digest_file(self._place(name))
        return {recipe for content, recipe in self._ledger[name] if content == present}

    def _objection(self, name: str, unedited: bool) -> str:
        if unedited:
            return "was made from other inputs or settings"
        return "has been edited" if name in self._ledger else "already exists"

    @cached_property
    def _ledger(self) -> dict[str, set[tuple[str, str]]]:
        entries: dict[str, set[tuple[str, str]]] = {}
        path = self.path / LEDGER_NAME
        for line in path.read_bytes().splitlines() if path.is_file() else ():
            with contextlib.suppress(ValueError, TypeError):  # a line that a kill cut short
                name, content, recipe = json.loads(line)
                entries.setdefault(name, set()).add((content, recipe))
        return entries


def _is_input(path: Path, protected: set[tuple[int, int]], ours: bool) -> bool:
    """Whether this is an input file, or a file of the user's within an input folder."""
    places = [path] if ours else [path, *(path.parent.resolve() / path.name).parents]
    return any(place.exists() and _identity(place) in protected for place in places)


def _identity(path: Path) -> tuple[int, int]:
    """Equal for one file under any spelling, link or letter case."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _check_writable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, so no file can take its name. Choose another -o.")
    parent = next(parent for parent in path.parents if parent.exists())
    if not parent.is_dir():
        raise InputError(f"{parent} is a file, not a folder. Choose another output with -o.")
    if not os.access(parent, os.W_OK):
        raise InputError(f"{parent} is read-only. Choose another output with -o.")
