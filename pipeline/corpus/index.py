"""Which recording a list or a transcript's file name means."""

import itertools
import operator
import re
from collections import defaultdict
from pathlib import Path

from pipeline.corpus.discovery import fold

_SUFFIX = re.compile(r"(?=.*[a-z])[a-z0-9]{2,4}")


class AudioIndex:
    """Recordings by name, however a list spells it: with or without folders, suffix and case."""

    def __init__(self, files: list[Path]) -> None:
        self.size = len(files)
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._by_alias: dict[str, list[Path]] = defaultdict(list)
        self._holders: set[Path] = set()
        for file in files:
            self._by_stem[fold(file.stem)].append(file)
            self._by_alias[_alias(fold(file.stem))].append(file)
            if file.parent not in self._holders:
                self._holders.update(file.parents)
        self._folder_names = {fold(folder.name) for folder in self._holders}

    def at(self, path: Path) -> list[Path]:
        """The recording that a path leads to, however it is spelt."""
        return [
            file
            for file in self._by_stem.get(fold(path.stem), ())
            if file.resolve() == path.resolve()
        ][:1]

    def knows(self, name: str) -> bool:
        return bool(self._namesakes(self._parts(name)[1]))

    def find(self, name: str, written_in: Path) -> list[Path]:
        """The recordings that fit a name best. They lie in several folders if it is ambiguous.

        A text speaks only of the audio under the nearest folder above it that has any.
        """
        folders, stem, suffix = self._parts(name)
        if not (namesakes := self._namesakes(stem)):
            return []
        scope = next(folder for folder in written_in.parents if folder in self._holders)
        files = [file for file in namesakes if file.is_relative_to(scope)]
        if folders and folders[-1] in self._folder_names:
            files = [file for file in files if folders[-1] in map(fold, file.parent.parts)]
        if len(files) < 2:
            return files
        hints = folders or [fold(part) for part in written_in.parent.parts]

        def fit(file: Path) -> tuple[int, bool]:
            same = map(operator.eq, reversed(hints), map(fold, reversed(file.parent.parts)))
            return sum(itertools.takewhile(bool, same)), file.suffix.lower() == suffix

        best = max(map(fit, files))
        return [file for file in files if fit(file) == best]

    def _namesakes(self, stem: str) -> list[Path]:
        return self._by_stem.get(stem) or self._by_alias.get(_alias(stem), [])

    def _parts(self, name: str) -> tuple[list[str], str, str]:
        """A list may give another suffix than the file has, as after a change of format."""
        *folders, last = fold(name.strip()).replace("\\", "/").split("/")
        stem, dot, suffix = last.rpartition(".")
        folders = [folder for folder in folders if folder.strip(".")]
        has_suffix = stem and _SUFFIX.fullmatch(suffix) and not self._namesakes(last)
        return (folders, stem, dot + suffix) if has_suffix else (folders, last, "")


def _alias(stem: str) -> str:
    """Without VCTK's microphone, LibriTTS's text form, or the zeros that spreadsheets drop."""
    return re.sub(r"(?:_mic[12]|\.normalized)$|^0+(?=\d+$)", "", stem)
