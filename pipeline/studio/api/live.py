"""Live sound: each block from the page goes through a worker's stream, and straight back."""

import msgspec
from starlette.websockets import WebSocket

from pipeline.config import Controls
from pipeline.studio.api.calls import conversation, parsed, receive, to_json
from pipeline.studio.project import Project


class _Opening(msgspec.Struct):
    project: str
    rate_hz: int
    controls: Controls


async def relay(socket: WebSocket) -> None:
    """After the opening, bytes are float32 samples and text is new controls."""
    async with conversation(socket) as studio, studio.workers.lease() as worker:
        opening = parsed(await receive(socket), _Opening)
        voice = Project(studio.folder, opening.project).voice
        delay_samples = await worker.call("live.start", voice, opening.rate_hz, opening.controls)
        await socket.send_text(to_json({"delay_samples": delay_samples}))
        while True:
            message = await receive(socket)
            if isinstance(message, bytes):
                await socket.send_bytes(await worker.call("live.process", message))
            else:
                await worker.call("live.control", parsed(message, Controls))
