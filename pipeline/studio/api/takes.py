"""Recording. A take is a whole WAV file on the disk after each block, so that no end loses it."""

import time
import wave
from pathlib import Path
from typing import Annotated

import msgspec
from starlette.websockets import WebSocket

from pipeline import limits
from pipeline.errors import InputError
from pipeline.studio.api.calls import conversation, parsed, receive, to_json
from pipeline.studio.folder import free_place
from pipeline.studio.project import Project

SAMPLE_BYTES = 3  # all that any sound card gives
LARGEST_TAKE_BYTES = 2 * 10**9  # nearly four hours at 48 kHz; a WAV file ends at 4 GB


class _Opening(msgspec.Struct):
    folder: str
    rate_hz: Annotated[int, msgspec.Meta(ge=limits.MIN_RATE_HZ, le=limits.MAX_RATE_HZ)]
    text: str


async def record(socket: WebSocket) -> None:
    """After the opening, bytes are 24-bit samples and text ends the take."""
    async with conversation(socket) as studio:
        opening = parsed(await receive(socket), _Opening)
        folder, path = studio.folder.place(opening.folder), None
        if isinstance(block := await receive(socket), bytes):
            folder.mkdir(parents=True, exist_ok=True)
            path = free_place(folder / time.strftime("take-%Y%m%d-%H%M%S.wav"))
            if opening.text:
                project = Project(studio.folder, opening.folder)
                project.write_text(path.with_suffix(".txt"), opening.text)
            await _write(path, opening.rate_hz, block, socket)
        await socket.send_text(to_json({"path": path and studio.folder.relative(path)}))


async def _write(path: Path, rate_hz: int, block: bytes | str, socket: WebSocket) -> None:
    with path.open("xb") as file, wave.open(file, "wb") as sound:
        sound.setparams((1, SAMPLE_BYTES, rate_hz, 0, "NONE", ""))
        while isinstance(block, bytes):
            if file.tell() + len(block) > LARGEST_TAKE_BYTES:
                raise InputError("The take is as long as it can be, and is saved. Start another.")
            sound.writeframes(block)  # which mends the header too
            file.flush()
            block = await receive(socket)
