"""A project's last alignment, kept so that any one utterance of thousands opens at once."""

import json
import zipfile
from collections.abc import Mapping
from typing import Any

from pipeline import __version__
from pipeline.outputs import write_atomically
from pipeline.studio.project import Project

OVERVIEW = "overview"


def save(project: Project, entries: Mapping[str, Any]) -> None:
    with (
        write_atomically(project.private("aligned.zip")) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for key, value in entries.items():
            archive.writestr(_member(key), json.dumps(value))


def load(project: Project, key: str) -> Any:
    """None where it is absent, damaged or another version's: aligning makes it again."""
    try:
        with zipfile.ZipFile(project.private("aligned.zip")) as archive:
            return json.loads(archive.read(_member(key)))
    except (OSError, KeyError, zipfile.BadZipFile):
        return None


def utterance_key(name: str) -> str:
    return f"utterances/{name}"


def _member(key: str) -> str:
    return f"{__version__}/{key}.json"
