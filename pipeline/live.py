"""Live conversion between two devices, or two pipes."""

import contextlib
import io
import queue
import time
from collections.abc import Callable
from dataclasses import dataclass

import msgspec
import numpy as np

from pipeline.audio import devices
from pipeline.audio.devices import Device
from pipeline.audio.playout import Playout
from pipeline.audio.resampler import Resampler
from pipeline.errors import InputError
from pipeline.stream import Stream

MOST_WAITING_BLOCKS = 10  # past these the converter is behind, and skips to the newest
LOST_S = 3  # without a block, after which a device counts as gone
METERING_S = 0.1
PIPE_BYTES = 1 << 16
_FULL_SCALE = 32_768


@dataclass(frozen=True)
class Meters:
    input_db: float  # the peak since the last reading, relative to full scale
    output_db: float
    delay_s: float  # from the microphone to the loudspeaker, by what the devices declare
    dropouts: int


class Relay:
    """Carries sound from one device through a stream to another. Only converted sound is queued."""

    def __init__(self, stream: Stream, microphone: Device, speaker: Device) -> None:
        self._stream, self._microphone, self._speaker = stream, microphone, speaker
        self._heard: queue.SimpleQueue[np.ndarray] = queue.SimpleQueue()
        self._resampler = Resampler(microphone.rate_hz, speaker.rate_hz)
        self._playout, self._asked_at, self._lost = Playout(speaker.rate_hz), time.monotonic(), 0

    def run(self, show: Callable[[Meters], None]) -> None:
        """Until `show` raises or the user interrupts."""
        warm(self._stream)
        self._resampler(np.zeros(0, np.float32), False)
        with contextlib.ExitStack() as stack:
            held = self._stream.delay_samples + self._resampler.look_ahead
            fixed_s = held / self._stream.rate
            fixed_s += stack.enter_context(devices.running(self._speaker, self._play))
            fixed_s += stack.enter_context(devices.running(self._microphone, self._hear))
            while True:
                blocks = round(METERING_S / devices.BLOCK_S)
                peaks = np.max([self._carry() for _ in range(blocks)], axis=0)
                input_db, output_db = (20 * np.log10(np.fmax(peaks, 1e-5))).tolist()
                dropouts = self._lost + self._playout.dropouts
                show(Meters(input_db, output_db, fixed_s + self._playout.queued_s, dropouts))

    def _carry(self) -> tuple[float, float]:
        """All waiting blocks, which cost little more than one. It gives the peaks in and out."""
        if self._heard.qsize() > MOST_WAITING_BLOCKS:
            self._lost += 1
            while self._heard.qsize() > 1:
                self._heard.get()
        try:
            oldest = self._heard.get(timeout=LOST_S)
        except queue.Empty as error:
            raise _gone(self._microphone) from error
        block = np.concatenate([oldest, *(self._heard.get() for _ in range(self._heard.qsize()))])
        if time.monotonic() - self._asked_at > LOST_S:
            time.sleep(METERING_S)  # the whole process may have been suspended
            if time.monotonic() - self._asked_at > LOST_S:
                raise _gone(self._speaker)
        made = self._stream.process(block)
        self._playout.put(self._resampler(made, False))
        return np.abs(block).max(), np.abs(made).max()

    def _hear(self, block: np.ndarray, lost: bool) -> None:
        self._lost += lost
        self._heard.put(block.copy())

    def _play(self, block: np.ndarray, lost: bool) -> None:
        self._lost, self._asked_at = self._lost + lost, time.monotonic()
        block[:] = self._playout.take(len(block))[:, None]


def relay_pipe(stream: Stream, source: io.BufferedIOBase, sink: io.BufferedIOBase) -> None:
    """Raw s16le. The delay's silence is left out, so the output is in step and just as long."""
    warm(stream)
    content, early = b"", stream.delay_samples

    def write(samples: np.ndarray) -> None:
        nonlocal early
        sink.write(np.rint(samples[early:] * _FULL_SCALE).astype("<i2").tobytes())
        sink.flush()
        early = max(early - len(samples), 0)

    while arrived := source.read1(PIPE_BYTES):
        content += arrived
        samples = np.frombuffer(content, "<i2", len(content) // 2)
        content = content[samples.nbytes :]
        write(stream.process(samples / np.float32(_FULL_SCALE)))
    write(stream.flush())
    if content:
        raise InputError("The pipe ended within a sample. Send raw mono 16-bit samples (s16le).")


def warm(stream: Stream) -> None:
    """Load every kernel and table that a block may need, before one is waiting."""
    controls = stream.controls
    buzz = np.arange(stream.rate // 4) * 130 / stream.rate % 1 - 0.5
    for strength in (0.5, 1.0):
        stream.controls = msgspec.structs.replace(controls, strength=strength)
        stream.process(buzz)
    stream.controls = controls
    stream.flush()


def _gone(device: Device) -> InputError:
    return InputError(
        f"The {device.kind} '{device.name}' has stopped. Plug it in again, and rerun the command."
    )
