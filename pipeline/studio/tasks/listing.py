"""A corpus's utterances at once, however many: no sound is read for them."""

import contextlib
from pathlib import Path
from typing import Any

from pipeline.corpus.layouts import Texts, find_texts
from pipeline.corpus.textfiles import read_text
from pipeline.errors import InputError
from pipeline.studio.folder import looks_like_recording
from pipeline.studio.project import Project
from pipeline.studio.tasks import aligned
from pipeline.studio.tasks.inputs import corpus_path


def overview(project: Project) -> dict[str, Any]:
    """The last alignment's rows, or before the first a row for each recording."""
    if saved := aligned.load(project, aligned.OVERVIEW):
        return saved | {"is_current": saved["fingerprint"] == project.fingerprint()}
    return {"rows": _first_rows(project), "is_current": False}


def _first_rows(project: Project) -> list[dict[str, Any]]:
    """A text beside its recording is shown as it stands, which is far quicker than matching it."""
    root, reading, texts = corpus_path(project), project.reading(), Texts()
    files = {name: Path(entry) for name, entry in project.files().items()}
    names = {file: file.rpartition(".")[0] for file in files if looks_like_recording(file)}
    beside = {file: files.get(f"{name}.txt") for file, name in names.items()}
    written: dict[str, str] = {}
    with contextlib.suppress(InputError):  # aligning will say what is wrong with a text
        written = {file: read_text(text, reading.encoding) for file, text in beside.items() if text}
        if len(written) < len(names):
            others = sorted(set(files.values()) - set(beside.values()))
            texts = find_texts(root, others, [files[file] for file in names], reading)
    return [
        {
            "name": name,
            "file": file,
            "text": " ".join((written.get(file) or texts.written_for(files[file]) or "").split()),
            "is_timed": files[file] in texts.marks,
        }
        for file, name in names.items()
    ]
