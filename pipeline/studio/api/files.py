"""Files that the browser fetches whole."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse

from pipeline import reports
from pipeline.studio import demo
from pipeline.studio.api.calls import studio_of
from pipeline.studio.project import Project

_TEMPLATES = Path(reports.__file__).with_name("templates")
# A page in the folder may have come from anyone, so it runs apart from ours and reaches nobody.
_REPORT_POLICY = (
    "sandbox allow-scripts allow-downloads; default-src 'self' 'unsafe-inline' data: blob:; "
    "connect-src data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def download(request: Request) -> FileResponse:
    path = _existing(studio_of(request).folder.place(request.path_params["path"]))
    return FileResponse(path, media_type="application/octet-stream", filename=path.name)


def report(request: Request) -> FileResponse:
    folder = studio_of(request).folder
    top = Project(folder, request.path_params["project"]).report
    path = _existing(folder.place(f"{top.name}/{request.path_params['path']}"))
    return FileResponse(path, headers={"Content-Security-Policy": _REPORT_POLICY})


def demo_speech(request: Request) -> FileResponse:
    if (voice := request.path_params["voice"]) not in demo.VOICES:
        raise HTTPException(404)
    return FileResponse(demo.files_of(voice)[0], media_type="audio/flac")


def viewer(request: Request) -> FileResponse:
    """The reports' own spectrogram viewer."""
    if (suffix := request.path_params["suffix"]) not in ("js", "css"):
        raise HTTPException(404)
    return FileResponse(_TEMPLATES / f"viewer.{suffix}")


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise HTTPException(404, "There is no such file in the studio's folder.")
    return path
