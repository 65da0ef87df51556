"""Hearing and converting recordings."""

import io
from pathlib import Path

import numpy as np
import soundfile

from pipeline.audio.files import open_recording, read_samples
from pipeline.audio.records import UnusableAudio
from pipeline.batch import convert_files
from pipeline.config import Controls
from pipeline.errors import InputError
from pipeline.studio.tasks.inputs import opened
from pipeline.voice import Voice


def fault_of(path: Path) -> str | None:
    try:
        open_recording(path)
    except UnusableAudio as error:
        return error.reason
    return None


def original(path: Path, most_s: float) -> tuple[bytes, float]:
    """Its beginning as a WAV file, and the seconds of all of it."""
    recording = opened(path)
    return _wav(read_samples(recording, 0, most_s), recording.rate_hz), recording.duration_s


def preview(voice: Path, path: Path, most_s: float, controls: Controls) -> tuple[bytes, float]:
    """The same, converted."""
    recording = opened(path)
    samples = read_samples(recording, 0, most_s)
    converted = Voice.load(voice).convert(samples, recording.rate_hz, controls)
    return _wav(converted, recording.rate_hz), recording.duration_s


def convert(voice: Path, path: Path, output: Path, controls: Controls) -> tuple[str, ...]:
    """It returns what of a video was left out."""
    (outcome,) = convert_files(voice, [path], output, controls)
    if outcome.failure:
        raise InputError(outcome.failure)
    return outcome.left_out


def _wav(samples: np.ndarray, rate_hz: int) -> bytes:
    encoded = io.BytesIO()
    soundfile.write(encoded, samples, rate_hz, "FLOAT", format="WAV")
    return encoded.getvalue()
