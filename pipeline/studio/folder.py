"""The studio's folder. Every path that the page names is checked here."""

import contextlib
import itertools
import mimetypes
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pipeline.audio.formats import FORMATS
from pipeline.errors import InputError

CLIPS, CONVERTED = "to convert", "converted"
PRIVATE = ".studio"  # hidden, so that the commands take nothing in it for speech or text
LONGEST_NAME_BYTES = 240  # most disks allow 255, and a suffix may follow


class Outside(InputError):
    """A path that would leave the folder."""


@dataclass(frozen=True)
class Folder:
    root: Path  # resolved

    def place(self, relative: str) -> Path:
        """The visible file or folder at this path within ours. It need not exist."""
        return self.inside(self.root.joinpath(*map(checked_name, relative.split("/"))))

    def inside(self, path: Path) -> Path:
        if not self.holds(path):
            raise Outside(
                f"{path} leads outside the studio's folder, where the studio does not go. "
                "Put a copy in its place."
            )
        return path

    def holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.root)

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def private(self, name: str) -> Path:
        path = self.inside(self.root / PRIVATE / name)
        path.mkdir(parents=True, exist_ok=True)
        return path

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """On our own disk, so that a finished file takes its place by a change of name."""
        parent = self.private("scratch")
        with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as path:
            yield Path(path)

    def walk(self, top: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Each visible file under `top`, with its path from there. A link must stay within ours."""
        pending, visited = [("", str(self.inside(top)))] if top.is_dir() else [], set()
        while pending:
            prefix, folder = pending.pop()
            if (real := os.path.realpath(folder)) in visited:
                continue
            visited.add(real)
            for entry in visible(folder):
                if entry.is_symlink():
                    self.inside(Path(entry))
                if entry.is_dir():
                    pending.append((f"{prefix}{entry.name}/", entry.path))
                elif entry.is_file():
                    yield prefix + entry.name, entry

    def shortened(self, message: str) -> str:
        """The page names files from the folder, as its user does."""
        return message.replace(f"{self.root}{os.sep}", "")


def visible(folder: Path | str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return sorted((e for e in entries if not e.name.startswith(".")), key=lambda e: e.name)


def checked_name(name: str) -> str:
    """One part of a path."""
    if not name or name.startswith(".") or {"/", "\\", "\0"} & set(name):
        raise Outside(f"'{name}' cannot be a name here. Leave out slashes, and a dot at the start.")
    if len(name.encode(errors="replace")) > LONGEST_NAME_BYTES:
        raise InputError(f"'{name[:30]}…' is too long for a file's name. Shorten it.")
    return name


def looks_like_recording(name: str) -> bool:
    """By its suffix, which is enough for a first listing. The workflows go by the content."""
    suffix = name.rpartition(".")[2].lower()
    kind = mimetypes.types_map.get(f".{suffix}", "")
    return suffix in FORMATS or kind.startswith(("audio/", "video/"))


def free_place(path: Path) -> Path:
    """This path, or the first of `name 2`, `name 3` and so on that nothing has taken."""
    numbered = (path.with_stem(f"{path.stem} {number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not os.path.lexists(each))
