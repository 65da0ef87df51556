"""The server: where it listens, and what answers each path."""

import asyncio
import contextlib
import gc
import mimetypes
import secrets
import socket
from collections.abc import AsyncIterator
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles

from pipeline.errors import InputError
from pipeline.studio.api import files, inspecting, library, live, making, takes, uploads, using
from pipeline.studio.api.calls import Studio, action_route, respond_to_failure
from pipeline.studio.folder import Folder
from pipeline.studio.guard import LOOPBACK, Guard
from pipeline.studio.jobs import Jobs
from pipeline.studio.project import find_projects
from pipeline.studio.trash import Trash
from pipeline.studio.workers import Workers

PAGE = Path(__file__).with_name("page")
LARGEST_MESSAGE_BYTES = 1 << 20
CLOSING_S = 2
GARBAGE_OBJECTS = 1_000  # collected at once; the command's usual number would interrupt live sound


class Server:
    """It listens from the moment that it is made, and answers once it runs."""

    def __init__(self, root: Path, port: int) -> None:
        self.folder, self._socket = _opened(root), _listening(port)
        self._port = self._socket.getsockname()[1]
        self._token, self._invitation = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self.address = f"http://{LOOPBACK}:{self._port}/{self._token}/"
        # Other users can read a browser's command line, so the address on it works just once.
        self.single_use_address = f"http://{LOOPBACK}:{self._port}/{self._invitation}/"

    def run(self) -> None:
        mimetypes.add_type("text/javascript", ".js")  # Windows's registry may say otherwise
        app = Starlette(
            routes=[Mount(f"/{self._token}", routes=_routes())],
            exception_handlers=dict.fromkeys([InputError, OSError], respond_to_failure),
            lifespan=self._lifespan,
        )
        config = uvicorn.Config(
            Guard(app, self._token, self._invitation, self._port),
            ws="websockets-sansio",
            ws_max_size=LARGEST_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            proxy_headers=False,
            log_level="warning",
            timeout_graceful_shutdown=CLOSING_S,
        )
        gc.freeze()
        gc.set_threshold(GARBAGE_OBJECTS)
        uvicorn.Server(config).run([self._socket])

    @contextlib.asynccontextmanager
    async def _lifespan(self, app: Starlette) -> AsyncIterator[dict[str, Studio]]:
        studio = Studio(self.folder, Trash(self.folder), Workers(), Jobs())
        rehearsal = asyncio.create_task(_rehearse(studio))
        yield {"studio": studio}
        rehearsal.cancel()


def _routes() -> list[Mount | Route | WebSocketRoute]:
    actions = [*library.ACTIONS, *making.ACTIONS, *using.ACTIONS, *inspecting.ACTIONS]
    return [
        *map(action_route, actions),
        Route("/api/upload", uploads.upload, methods=["PUT"]),
        WebSocketRoute("/api/jobs", library.follow_jobs),
        WebSocketRoute("/api/take", takes.record),
        WebSocketRoute("/api/live", live.relay),
        Route("/files/{path:path}", files.download),
        Route("/reports/{project}/{path:path}", files.report),
        Route("/demo/{voice}", files.demo_speech),
        Route("/viewer.{suffix}", files.viewer),
        Mount("/", StaticFiles(directory=PAGE, html=True)),
    ]


async def _rehearse(studio: Studio) -> None:
    """A first run has Numba's kernels to compile, which it can do while its user reads the page."""
    with contextlib.suppress(InputError):  # the real work will say what is wrong
        if not any(project.voice.exists() for project in find_projects(studio.folder)):
            await studio.workers.call("making.rehearse")


def _opened(root: Path) -> Folder:
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file. Give the studio a folder to keep its work in.")
    root.mkdir(parents=True, exist_ok=True)
    return Folder(root.resolve())


def _listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"Port {port} is taken or not allowed. Choose another with --port, or 0 for any."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # live blocks must not wait
    return listener
