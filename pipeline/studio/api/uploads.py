"""Files from the page. Each is read through before it joins the folder, and replaces nothing."""

import filecmp
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from pipeline.errors import InputError
from pipeline.studio.api.calls import Studio, body_of, json_response, studio_of
from pipeline.studio.folder import CLIPS, free_place

LARGEST_UPLOAD_BYTES = 8 * 10**9
TRANSCRIPT_SUFFIXES = {".txt", ".lab", ".textgrid", ".srt", ".vtt", ".csv", ".tsv", ".data"}


async def upload(request: Request) -> Response:
    """PUT api/upload?path=PROJECT/NAME, or to the folder of clips."""
    studio, relative = studio_of(request), request.query_params.get("path", "")
    path, (top, _, name) = studio.folder.place(relative), relative.partition("/")
    if not name:
        raise InputError("Say which voice the file belongs to.")
    complaint = (
        f"{name} is over {LARGEST_UPLOAD_BYTES // 10**9} GB. Copy it into the studio's folder."
    )
    with studio.folder.scratch() as aside:
        arrived = aside / path.name
        try:
            with arrived.open("wb") as file:
                async for chunk in body_of(request, LARGEST_UPLOAD_BYTES, complaint):
                    await run_in_threadpool(file.write, chunk)
        except ClientDisconnect:
            return Response(status_code=400)
        if top == CLIPS or path.suffix.lower() not in TRANSCRIPT_SUFFIXES:
            await _check_sound(studio, arrived, name)
        path = await run_in_threadpool(_settle, arrived, path, may_rename=top == CLIPS)
    return json_response(studio.folder.relative(path))


async def _check_sound(studio: Studio, file: Path, name: str) -> None:
    if reason := await studio.workers.call("using.fault_of", file):
        raise InputError(f"{name} {reason}.")


def _settle(arrived: Path, path: Path, may_rename: bool) -> Path:
    """A recording to learn from keeps its name, which ties it to its transcript."""
    if path.is_file() and filecmp.cmp(arrived, path, shallow=False):
        return path
    if path.exists() and not may_rename:
        raise InputError(f"{path} is there already, with other content. Rename or delete one.")
    path.parent.mkdir(parents=True, exist_ok=True)
    return arrived.rename(free_place(path))
