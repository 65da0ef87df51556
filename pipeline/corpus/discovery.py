"""Which files a folder holds, and what to call them."""

import os
import unicodedata
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from pipeline import limits
from pipeline.audio.files import is_recording
from pipeline.errors import InputError


def find_audio(path: Path | str) -> dict[str, Path]:
    """The audio files at or under a path, by their unique names, in a fixed order."""
    path = Path(path)
    return name_audio(path, recordings_among(path, list_files(path)))


def recordings_among(path: Path, files: list[Path]) -> list[Path]:
    """A file that the user has named is taken at their word."""
    return files if path.is_file() else list(filter(is_recording, files))


def list_files(path: Path) -> list[Path]:
    """Every file at or under a path, through links, without hidden files and system litter."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError(f"{path}: no such file or folder; check the path")
    files: list[Path] = []
    visited: set[str] = set()
    for folder, subfolders, names in os.walk(path, onerror=_refuse_folder, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not _is_litter(name))
        files += [Path(folder, name) for name in sorted(names) if not _is_litter(name)]
        if len(files) > limits.MAX_FILES:
            raise InputError(f"{path}: holds over {limits.MAX_FILES:,} files; choose a subfolder")
    # Opening a pipe would block for ever. A broken link stays, to be named as unreadable.
    return [file for file in files if file.is_file() or not file.exists()]


def name_audio(path: Path, audio: Collection[Path]) -> dict[str, Path]:
    """Name each audio file by its path within the corpus, with its suffix only if needed."""
    if path.is_file():
        return {_printable(path.stem): path}
    if not audio:
        raise InputError(f"{path}: holds no audio; expected recordings such as WAV, MP3 or MP4")
    # A list may name audio that lies elsewhere.
    places = [f.relative_to(path if f.is_relative_to(path) else f.parent) for f in audio]
    within = [_printable(place.as_posix()) for place in places]
    stems = [_printable(place.with_suffix("").as_posix()) for place in places]
    uses = Counter(map(fold, stems + [w for w, s in zip(within, stems, strict=True) if w != s]))
    named, taken = {}, set()
    for file, stem, whole in zip(audio, stems, within, strict=True):
        name = stem if uses[fold(stem)] == 1 else whole
        while fold(name) in taken:  # outputs must stay apart on disks that ignore case
            name += "_"
        taken.add(fold(name))
        named[name] = file
    return named


def normalised(path: Path) -> Path:
    """Absolute and free of "..", but a link keeps its name, and so the text beside it."""
    return path.resolve() if path.name == ".." else path.parent.resolve() / path.name


def fold(name: str) -> str:
    """A name as it compares on macOS and Windows."""
    return unicodedata.normalize("NFC", name).casefold()


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def _is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name in {"__MACOSX", "$RECYCLE.BIN", "lost+found"}


def _refuse_folder(error: OSError) -> None:
    raise InputError(
        f"{error.filename}: cannot be listed ({error.strerror}); check its permissions"
    )
