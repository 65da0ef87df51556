"""Using a voice on recordings."""

from pathlib import Path
from typing import Any

from starlette.responses import Response

from pipeline.audio.formats import FORMATS
from pipeline.config import Controls
from pipeline.errors import InputError
from pipeline.parallel import Progress
from pipeline.studio import demo
from pipeline.studio.api.calls import Studio
from pipeline.studio.folder import CLIPS, CONVERTED, free_place
from pipeline.studio.jobs import Job
from pipeline.studio.project import Project

HEARD_S = 120  # of a longer recording, so that a control answers within a second or two


def list_clips(studio: Studio) -> list[str]:
    """The newest first."""
    files = dict(studio.folder.walk(studio.folder.place(CLIPS)))
    return [f"{CLIPS}/{name}" for name in sorted(files, key=lambda f: -files[f].stat().st_mtime)]


def add_sample(studio: Studio) -> str:
    return studio.folder.relative(demo.add_sample(studio.folder))


async def hear(studio: Studio, path: str) -> Response:
    """As hmmvc hears it, which a browser may not: any format, and the channels that matter."""
    file = studio.folder.place(path)
    return _sound(await studio.workers.call("using.original", file, HEARD_S))


async def preview(studio: Studio, project: Project, path: str, controls: Controls) -> Response:
    arguments = project.voice, studio.folder.place(path), HEARD_S, controls
    return _sound(await studio.workers.call("using.preview", *arguments))


async def convert(
    studio: Studio, project: Project, path: str, controls: Controls, suffix: str
) -> Job:
    if suffix not in FORMATS:
        raise InputError(f"Choose one of these formats: {', '.join(FORMATS)}.")
    file = studio.folder.place(path)
    wanted = studio.folder.place(f"{CONVERTED}/{project.name}/{Path(path).stem}.{suffix}")

    async def work(progress: Progress) -> dict[str, Any]:
        output = free_place(wanted)
        left_out = await studio.workers.call(
            "using.convert", project.voice, file, output, controls, progress=progress
        )
        return {"path": studio.folder.relative(output), "left_out": left_out}

    return studio.jobs.start("convert", project, work)


def _sound(wav_and_seconds: tuple[bytes, float]) -> Response:
    wav, whole_s = wav_and_seconds
    return Response(wav, media_type="audio/wav", headers={"Whole-Seconds": str(whole_s)})


ACTIONS = (list_clips, add_sample, hear, preview, convert)
