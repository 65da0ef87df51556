"""How a request becomes a call of a typed function, and its result or failure an answer."""

import asyncio
import contextlib
import inspect
import json
from collections.abc import AsyncIterator, Callable, Coroutine
from dataclasses import dataclass
from typing import Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.websockets import WebSocket, WebSocketDisconnect

from pipeline.errors import InputError
from pipeline.studio.failures import explain
from pipeline.studio.folder import Folder, Outside
from pipeline.studio.jobs import Jobs
from pipeline.studio.project import Project
from pipeline.studio.trash import Trash
from pipeline.studio.workers import Workers

LARGEST_REQUEST_BYTES = 8 << 20  # holds the longest transcript


class TooLarge(InputError):
    """A request past its limit."""


_STATUSES: dict[type[Exception], int] = {Outside: 403, TooLarge: 413}


@dataclass(frozen=True)
class Studio:
    folder: Folder
    trash: Trash
    workers: Workers
    jobs: Jobs


def studio_of(connection: HTTPConnection) -> Studio:
    return connection.state.studio


def action_route(action: Any) -> Route:
    """POST api/NAME, with the action's arguments after the studio as a JSON object."""

    async def endpoint(request: Request) -> Response:
        studio = studio_of(request)
        chunks = body_of(request, LARGEST_REQUEST_BYTES, "That is too much text. Split it.")
        arguments = _arguments(action, studio, b"".join([chunk async for chunk in chunks]))
        if inspect.iscoroutinefunction(action):
            result = await _while_awaited(request, action(studio, *arguments))
        else:
            result = await run_in_threadpool(action, studio, *arguments)
        return result if isinstance(result, Response) else json_response(result)

    return Route(f"/api/{action.__name__}", endpoint, methods=["POST"])


async def body_of(request: Request, limit: int, complaint: str) -> AsyncIterator[bytes]:
    """One that declares too much is refused before any of it is read."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLarge(complaint)
    async for chunk in request.stream():
        if (limit := limit - len(chunk)) < 0:
            raise TooLarge(complaint)
        yield chunk


def parsed(text: str | bytes, kind: Any) -> Any:
    try:
        return msgspec.convert(json.loads(text), kind)
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"The studio cannot take that: {error}.") from error


def to_json(value: object) -> str:
    """In ASCII, which can also carry a file's name that is not valid Unicode."""
    return json.dumps(value, default=msgspec.structs.asdict, separators=(",", ":"))


def json_response(value: object, status: int = 200) -> Response:
    return Response(to_json(value), status, media_type="application/json")


def respond_to_failure(request: Request, error: Exception) -> Response:
    return json_response(_failure(request, error), _STATUSES.get(type(error), 400))


@contextlib.asynccontextmanager
async def conversation(socket: WebSocket) -> AsyncIterator[Studio]:
    """An open WebSocket, whose last message is any failure. The page may leave at any time."""
    await socket.accept()
    with contextlib.suppress(WebSocketDisconnect):
        try:
            yield studio_of(socket)
        except (InputError, OSError) as error:
            await socket.send_text(to_json(_failure(socket, error)))
        await socket.close()


async def receive(socket: WebSocket) -> str | bytes:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return message.get("text") or message.get("bytes") or b""


async def _while_awaited(request: Request, work: Coroutine[Any, Any, Any]) -> Any:
    """The page drops its requests when it leaves a screen, and their work stops with them."""
    working, leaving = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        return working.result() if working.done() else None
    finally:
        working.cancel()
        leaving.cancel()


def _failure(connection: HTTPConnection, error: Exception) -> dict[str, str]:
    return {"failure": studio_of(connection).folder.shortened(explain(error))}


def _arguments(action: Callable[..., Any], studio: Studio, body: bytes) -> list[Any]:
    """Each checked against its annotation. A project is given by its name."""
    _, *parameters = inspect.signature(action).parameters.values()
    fields = [(p.name, str if p.annotation is Project else p.annotation) for p in parameters]
    values = msgspec.structs.astuple(parsed(body, msgspec.defstruct("Arguments", fields)))
    return [
        Project(studio.folder, value) if parameter.annotation is Project else value
        for parameter, value in zip(parameters, values, strict=True)
    ]
