"""The live stream that this worker holds."""

import gc
from pathlib import Path

import numpy as np

from pipeline.config import Controls
from pipeline.errors import InputError
from pipeline.live import warm
from pipeline.stream import Stream
from pipeline.voice import Voice

_stream: Stream


def start(voice: Path, rate_hz: int, controls: Controls) -> int:
    """It returns the converter's delay, in samples."""
    global _stream
    _stream = Voice.load(voice).stream(rate_hz, controls)
    warm(_stream)
    gc.collect()
    gc.freeze()  # or a later collection would visit all that warming loaded, and interrupt
    return _stream.delay_samples


def control(controls: Controls) -> None:
    _stream.controls = controls


def process(block: bytes) -> bytes:
    if len(block) % 4:
        raise InputError("Live sound must come as whole float32 samples.")
    return _stream.process(np.frombuffer(block, "<f4")).astype("<f4").tobytes()
