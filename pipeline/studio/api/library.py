"""The first screen, the trash, and the jobs that every screen follows."""

import asyncio
import contextlib
from typing import Any

from starlette.websockets import WebSocket

from pipeline.audio.formats import FORMATS
from pipeline.config import Controls
from pipeline.errors import InputError
from pipeline.studio import demo
from pipeline.studio.api.calls import Studio, conversation, receive, to_json
from pipeline.studio.api.uploads import LARGEST_UPLOAD_BYTES
from pipeline.studio.api.using import HEARD_S
from pipeline.studio.folder import CLIPS, looks_like_recording, visible
from pipeline.studio.jobs import Kind
from pipeline.studio.project import Profile, Project, find_projects
from pipeline.studio.trash import Deletion

TELLING_S = 0.1


def about(studio: Studio) -> dict[str, Any]:
    return {
        "folder": str(studio.folder.root),
        "clips_folder": CLIPS,
        "largest_upload_bytes": LARGEST_UPLOAD_BYTES,
        "heard_s": HEARD_S,
        "formats": list(FORMATS),
        "controls": Controls(),
    }


def list_projects(studio: Studio) -> dict[str, Any]:
    projects, root = find_projects(studio.folder), studio.folder.root
    names = {project.name for project in projects}
    return {
        "projects": [_card(project) for project in projects],
        "demos": [name for name in demo.VOICES if name not in names],
        "loose": sum(each.is_file() and looks_like_recording(each.name) for each in visible(root)),
    }


def open_project(studio: Studio, project: Project) -> dict[str, Any]:
    if not (project.recordings.is_dir() or project.voice.is_file()):
        raise InputError(f"There is no voice called '{project.name}'. It may be in the trash.")
    return {
        "name": project.name,
        "trained": project.voice.is_file(),
        "has_report": (project.report / "index.html").is_file(),
        "profile": project.profile(),
    }


def create_project(studio: Studio, project: Project, language: str) -> None:
    if project.name.casefold() in {each.name.casefold() for each in find_projects(studio.folder)}:
        raise InputError(f"There is a '{project.name}' already. Choose another name.")
    project.save(Profile(language))


async def delete_project(studio: Studio, project: Project) -> Deletion | None:
    studio.jobs.forget(project)
    parts = project.recordings, project.voice, project.report
    return studio.trash.put(f"{project.name}, with its recordings", parts)


async def cancel_job(studio: Studio, project: Project, kind: Kind) -> None:
    studio.jobs.cancel(kind, project)


def list_trash(studio: Studio) -> list[Deletion]:
    return studio.trash.contents()


def restore(studio: Studio, deletion: str) -> Deletion | None:
    return studio.trash.restore(deletion)


def empty_trash(studio: Studio) -> None:
    studio.trash.empty()


async def follow_jobs(socket: WebSocket) -> None:
    """Tell the page of each change. By the end of this socket it knows that we have gone."""
    async with conversation(socket) as studio:
        told = None
        while True:
            if (jobs := to_json(studio.jobs.all())) != told:
                await socket.send_text(told := jobs)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(receive(socket), TELLING_S)


def _card(project: Project) -> dict[str, Any]:
    """One project's trouble must not hide the others."""
    try:
        count = sum(map(looks_like_recording, project.files()))
        return {"name": project.name, "recordings": count, "trained": project.voice.is_file()}
    except (InputError, OSError) as error:
        return {"name": project.name, "failure": project.folder.shortened(str(error))}


ACTIONS = (
    about,
    list_projects,
    open_project,
    create_project,
    delete_project,
    cancel_job,
    list_trash,
    restore,
    empty_trash,
)
