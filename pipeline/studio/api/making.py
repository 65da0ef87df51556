"""Making a voice: its recordings, how they sound, and training."""

import datetime
from pathlib import Path
from typing import Any

import msgspec

from pipeline.errors import InputError
from pipeline.parallel import Progress
from pipeline.studio import demo
from pipeline.studio.api.calls import Studio
from pipeline.studio.api.uploads import TRANSCRIPT_SUFFIXES
from pipeline.studio.folder import visible
from pipeline.studio.jobs import Job
from pipeline.studio.project import Profile, Project
from pipeline.studio.trash import Deletion


async def list_languages(studio: Studio) -> list[str]:
    return await studio.workers.call("making.languages")


def describe_speaker(
    studio: Studio, project: Project, language: str, speaker: str, encoding: str, prompts: str
) -> Profile:
    lines = dict.fromkeys(filter(None, (" ".join(line.split()) for line in prompts.splitlines())))
    profile = msgspec.structs.replace(
        project.profile(),
        language=language,
        speaker=speaker.strip() or None,
        encoding=encoding.strip() or Profile().encoding,
        prompts=tuple(lines),
    )
    project.save(profile)
    return profile


def confirm_consent(studio: Studio, project: Project, given: bool) -> Profile:
    now = datetime.datetime.now().astimezone().isoformat(timespec="seconds")
    profile = msgspec.structs.replace(project.profile(), consent=now if given else None)
    project.save(profile)
    return profile


async def check(studio: Studio, project: Project) -> dict[str, Any]:
    return await studio.workers.call("making.check", project)


def delete_recording(studio: Studio, path: str) -> Deletion | None:
    """Its transcripts go with it, unless a recording of the same name shares them."""
    file = studio.folder.place(path)
    namesakes = [Path(each) for each in visible(file.parent) if Path(each).stem == file.stem]
    texts = [each for each in namesakes if each.suffix.lower() in TRANSCRIPT_SUFFIXES]
    is_alone = set(namesakes) - set(texts) == {file}
    return studio.trash.put(path, [file, *texts * is_alone])


async def train(studio: Studio, project: Project, source: str | None) -> Job:
    if not project.profile().consent:
        raise InputError("Confirm that the speaker has agreed to this, and train again.")
    refined_for = Project(studio.folder, source) if source else None

    async def work(progress: Progress) -> dict[str, Any]:
        # Made aside, so that the earlier voice can be used meanwhile, and outlives a failure.
        with studio.folder.scratch() as aside:
            voice = aside / project.voice.name
            conclusions = await studio.workers.call(
                "making.train", project, refined_for, voice, progress=progress
            )
            studio.trash.put(f"An earlier voice of {project.name}", [project.voice, project.report])
            for place in (project.report, project.voice):
                (aside / place.name).rename(place)
        return conclusions

    return studio.jobs.start("train", project, work)


async def make_demo(studio: Studio, project: Project) -> Job:
    if project.name not in demo.VOICES or project.recordings.exists():
        raise InputError(f"'{project.name}' is not a demo voice to be made. Reload this page.")
    demo.lay_out(project)
    demo.add_sample(studio.folder)
    return await train(studio, project, None)


ACTIONS = (
    list_languages,
    describe_speaker,
    confirm_consent,
    check,
    delete_recording,
    train,
    make_demo,
)
