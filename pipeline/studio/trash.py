"""Deleting that can be undone: each deletion is a hidden folder of what it took away."""

import contextlib
import json
import os
import shutil
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec

from pipeline.errors import InputError
from pipeline.studio.folder import Folder, checked_name

_NOTE_NAME = "deleted.json"


class Deletion(msgspec.Struct, frozen=True):
    id: str
    label: str
    time_s: float
    # From the studio's folder. Each lies under its index here, so that none meets the note.
    places: Annotated[list[str], msgspec.Meta(min_length=1)]


class Trash:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def put(self, label: str, paths: Iterable[Path]) -> Deletion | None:
        """Take away those of the paths that exist."""
        present = list(filter(os.path.lexists, paths))
        if not present:
            return None
        places = list(map(self._folder.relative, present))
        deletion = Deletion(os.urandom(8).hex(), label, time.time(), places)
        held = self._held(deletion.id)
        held.mkdir()
        (held / _NOTE_NAME).write_text(json.dumps(msgspec.to_builtins(deletion)))
        for index, path in enumerate(present):
            shutil.move(path, _kept(held, index, path))
        return deletion

    def restore(self, deletion_id: str) -> Deletion | None:
        """Whatever has taken its place meanwhile changes places with it, and is returned."""
        held = self._held(deletion_id)
        if not (deletion := _read_note(held)):
            raise InputError("That is no longer in the trash. Reload this page.")
        paths = enumerate(map(self._folder.place, deletion.places))
        moves = {path: _kept(held, index, path) for index, path in paths}
        moves = {path: kept for path, kept in moves.items() if os.path.lexists(kept)}
        displaced = self.put(f"What was in the place of: {deletion.label}", moves)
        for path, kept in moves.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(kept, path)
        shutil.rmtree(held)
        return displaced

    def contents(self) -> list[Deletion]:
        """The newest first."""
        notes = filter(None, map(_read_note, self._folder.private("trash").iterdir()))
        return sorted(notes, key=lambda deletion: -deletion.time_s)

    def empty(self) -> None:
        shutil.rmtree(self._folder.private("trash"))

    def _held(self, deletion_id: str) -> Path:
        return self._folder.inside(self._folder.private("trash") / checked_name(deletion_id))


def _kept(held: Path, index: int, path: Path) -> Path:
    return held / f"{index} {path.name}"


def _read_note(held: Path) -> Deletion | None:
    with contextlib.suppress(OSError, ValueError, msgspec.ValidationError):  # not one of ours
        return msgspec.convert(json.loads((held / _NOTE_NAME).read_text()), Deletion)
    return None
