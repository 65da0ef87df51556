"""Sound cards, through PortAudio."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from pipeline.errors import InputError

Kind = Literal["input", "output"]
BLOCK_S = 0.01
CLOSING_S = 1


@dataclass(frozen=True)
class Device:
    kind: Kind
    number: int
    name: str
    rate_hz: int
    channels: int


def describe_devices() -> str:
    if not (devices := _portaudio().query_devices()):
        raise InputError("There is no sound device. Plug one in, or use --pipe.")
    return f"{devices}\n\n> is the usual input, < the usual output, and * both."


def find_device(kind: Kind, wanted: str | None, rate_hz: int | None) -> Device:
    """By number, by part of its name, or the system's own."""
    sounddevice = _portaudio()
    try:
        found = sounddevice.query_devices(
            int(wanted) if wanted and wanted.isdecimal() else wanted, kind
        )
    except (ValueError, OverflowError, sounddevice.PortAudioError) as error:
        which = f"no single {kind} device '{wanted}'" if wanted else f"no {kind} device"
        raise InputError(
            f"There is {which}. Plug it in, and give --{kind} its number from "
            "`hmmvc live --list-devices`."
        ) from error
    channels = min(found[f"max_{kind}_channels"], 2)
    return Device(
        kind, found["index"], found["name"], rate_hz or round(found["default_samplerate"]), channels
    )


@contextlib.contextmanager
def running(device: Device, exchange: Callable[[np.ndarray, bool], None]) -> Iterator[float]:
    """Calls `exchange` with each block to read or to fill, and whether the device lost any before.

    It yields the seconds that the device's buffers hold.
    """
    sounddevice = _portaudio()
    opened = sounddevice.InputStream if device.kind == "input" else sounddevice.OutputStream
    try:
        stream = opened(
            device.rate_hz,
            round(BLOCK_S * device.rate_hz),
            device.number,
            device.channels,
            "float32",
            latency=2 * BLOCK_S,
            callback=lambda block, count, time, status: exchange(block, bool(status)),
        )
        stream.start()
    except sounddevice.PortAudioError as error:
        raise InputError(
            f"Cannot open the {device.kind} '{device.name}' at {device.rate_hz} Hz: "
            f"{error.args[0]}. Close other programs that use it, "
            f"or choose another --{device.kind} or --rate."
        ) from error
    try:
        yield stream.latency
    finally:  # closing a device that was pulled out may never return
        closing = threading.Thread(target=stream.close, daemon=True)
        closing.start()
        closing.join(CLOSING_S)


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise InputError(
            "Live sound needs the PortAudio library. Install it (apt install libportaudio2, or "
            "dnf install portaudio), or use --pipe."
        ) from error
    return sounddevice
