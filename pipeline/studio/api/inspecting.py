"""Inspecting a corpus, and mending its transcripts and pronunciations."""

from pathlib import Path
from typing import Any

from pipeline.errors import InputError
from pipeline.parallel import Progress
from pipeline.studio.api.calls import Studio
from pipeline.studio.folder import visible
from pipeline.studio.jobs import Job
from pipeline.studio.project import Project


async def open_corpus(studio: Studio, project: Project) -> dict[str, Any]:
    return await studio.workers.call("listing.overview", project)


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
    project.write_text(path, text.strip())


async def mend_pronunciation(studio: Studio, project: Project, word: str, phones: str) -> None:
    lexicon = await studio.workers.call("inspecting.mended_lexicon", project, word, phones)
    studio.trash.put(f"An earlier lexicon of {project.name}", [project.lexicon])
    if lexicon:
        project.write_text(project.lexicon, lexicon)


ACTIONS = (open_corpus, align, view_utterance, mend_transcript, mend_pronunciation)
