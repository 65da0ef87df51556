"""Inspecting a corpus, and mending its transcripts and pronunciations."""

import contextlib
from pathlib import Path
from typing import Any

from pipeline.corpus.textfiles import read_text
from pipeline.errors import InputError
from pipeline.parallel import Progress
from pipeline.studio import aligned
from pipeline.studio.api.calls import Studio
from pipeline.studio.folder import looks_like_recording, visible, write_text
from pipeline.studio.jobs import Job
from pipeline.studio.project import Project


def open_corpus(studio: Studio, project: Project) -> dict[str, Any]:
    """The last alignment's rows, or before the first a plain list. No sound is read for either."""
    if overview := aligned.load(project, aligned.OVERVIEW):
        return overview | {"is_current": overview["fingerprint"] == project.fingerprint()}
    return {"rows": _plain_rows(project), "is_current": False}


async def align(studio: Studio, project: Project) -> Job:
    async def work(progress: Progress) -> None:
        await studio.workers.call("inspecting.align", project, progress=progress)

    return studio.jobs.start("align", project, work)


async def view_utterance(
    studio: Studio, project: Project, name: str, file: str, part: int
) -> dict[str, Any]:
    return await studio.workers.call("inspecting.view", project, name, project.file(file), part)


def mend_transcript(studio: Studio, project: Project, file: str, text: str) -> None:
    """A text beside its recording comes before any list's, so the lists stay as they are."""
    if not (recording := project.file(file)).is_file():
        raise InputError(f"{recording} is gone. Reload this page.")
    path = recording.with_suffix(".txt")
    earlier = [Path(each) for each in visible(path.parent) if Path(each).stem == path.stem]
    texts = [each for each in earlier if each.suffix.lower() == ".txt"]
    studio.trash.put(f"An earlier transcript of {project.name}/{file}", texts)
    write_text(path, text.strip())


async def mend_pronunciation(studio: Studio, project: Project, word: str, phones: str) -> None:
    lexicon = await studio.workers.call("inspecting.mended_lexicon", project, word, phones)
    studio.trash.put(f"An earlier lexicon of {project.name}", [project.lexicon])
    if lexicon:
        write_text(project.lexicon, lexicon)


def _plain_rows(project: Project) -> list[dict[str, str]]:
    files, encoding, rows = project.files(), project.profile().encoding, []
    for file in filter(looks_like_recording, files):
        name, text = file.rpartition(".")[0], ""
        if beside := files.get(f"{name}.txt"):
            with contextlib.suppress(InputError):  # aligning will say what is wrong with it
                text = read_text(Path(beside), encoding)
        rows.append({"name": name, "file": file, "text": " ".join(text.split())})
    return rows


ACTIONS = (open_corpus, align, view_utterance, mend_transcript, mend_pronunciation)
