"""Audio files, read and written block by block."""

import dataclasses
import errno
import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import numpy as np
import soundfile

from pipeline import limits
from pipeline.audio import containers
from pipeline.audio.records import Recording
from pipeline.audio.samples import working_channels
from pipeline.errors import InputError

Span = TypeVar("Span", bound=Recording)

BLOCK_SAMPLES = 1 << 16
_MAX_NON_FINITE_SHARE = 0.001
_UNKNOWN_LENGTH_BYTES = 0x7FFF0000  # recorders that stream a WAV declare about 2 or 4 GB
_SAMPLE_BYTES = {"PCM_U8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}


class UnusableAudio(InputError):
    """A file that cannot be used, with the reason apart from the path."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


def open_recording(path: Path) -> Recording:
    """Check a whole file, so that reading it later cannot fail. Silence is not an error."""
    try:
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise UnusableAudio(path, f"cannot be opened ({error.strerror})") from error
    with _open(path, digest) as sound:
        _check_header(path, sound)
        count, peak, products = _scan(path, sound)
        return Recording(
            path.absolute(),
            digest,
            sound.samplerate,
            count,
            file_sample_count=count,
            channels=working_channels(products),
            subtype=sound.subtype,
            peak=peak,
        )


def read_blocks(recording: Recording) -> Iterator[np.ndarray]:
    """The recording in order, as finite mono float32 at the file's rate."""
    with _open(recording.path, recording.digest) as sound:
        if recording.first_sample:
            sound.seek(recording.first_sample)
        for start in range(0, recording.sample_count, BLOCK_SAMPLES):
            wanted = min(BLOCK_SAMPLES, recording.sample_count - start)
            block = sound.read(wanted, dtype="float32", always_2d=True)
            if len(block) < wanted:
                raise UnusableAudio(recording.path, "changed while in use; run again")
            block[~np.isfinite(block)] = 0
            channels = [block[:, channel] for channel in recording.channels]
            yield sum(channels[1:], channels[0]) / len(channels)


def read_samples(
    recording: Recording, start_s: float = 0, end_s: float | None = None
) -> np.ndarray:
    """A stretch of the recording, as read_blocks gives it, in one array."""
    blocks = read_blocks(cut(recording, start_s, end_s))
    return np.concatenate([np.empty(0, np.float32), *blocks])


def cut(recording: Span, start_s: float, end_s: float | None) -> Span:
    """The part of a recording that lies between two times."""
    count = recording.sample_count
    start = min(max(round(start_s * recording.rate_hz), 0), count)
    end = count if end_s is None else min(max(round(end_s * recording.rate_hz), start), count)
    return dataclasses.replace(
        recording, first_sample=recording.first_sample + start, sample_count=end - start
    )


def write_converted(path: Path, blocks: Iterable[np.ndarray], like: Recording, note: str) -> None:
    """Write a mono WAV with the rate and depth of `like`, marked as converted speech."""
    subtype = like.subtype if like.subtype in _SAMPLE_BYTES else "PCM_16"
    fits_wav = like.sample_count * _SAMPLE_BYTES[subtype] < 2**31  # with room for slowed speech
    try:
        with soundfile.SoundFile(
            _native(path), "w", like.rate_hz, 1, subtype, format="WAV" if fits_wav else "RF64"
        ) as sound:
            sound.software = "hmmvc"
            sound.title = "Converted speech"
            sound.comment = note
            for block in blocks:
                sound.write(block)
    except soundfile.LibsndfileError as error:
        raise OSError(errno.EIO, "Cannot be written", str(path)) from error


class _SequentialFile(soundfile.SoundFile):
    """soundfile seeks after each read of a seekable file, which garbles MP3 and slows FLAC."""

    def seekable(self) -> bool:
        return False


def _native(path: Path) -> str | bytes:
    """soundfile encodes a name strictly, so one that is not valid Unicode must go as bytes."""
    return str(path) if str(path).isprintable() else bytes(path)


@contextmanager
def _open(path: Path, digest: str) -> Iterator[soundfile.SoundFile]:
    try:
        is_container = path.suffix.lower() in containers.SUFFIXES
        with _SequentialFile(
            _native(containers.decoded(path, digest) if is_container else path)
        ) as sound:
            yield sound
    except containers.DecodingError as error:
        raise UnusableAudio(path, str(error)) from error
    except soundfile.LibsndfileError as error:
        reason = "is damaged, cut short or not audio; copy it again, or export it as WAV or FLAC"
        raise UnusableAudio(path, reason) from error


def _check_header(path: Path, sound: soundfile.SoundFile) -> None:
    if not limits.MIN_RATE_HZ <= sound.samplerate <= limits.MAX_RATE_HZ:
        allowed = f"{limits.MIN_RATE_HZ} to {limits.MAX_RATE_HZ} Hz"
        raise UnusableAudio(path, f"has a rate of {sound.samplerate} Hz; resample it to {allowed}")
    if sound.channels > limits.MAX_CHANNELS:
        reason = f"has {sound.channels} channels (the limit is {limits.MAX_CHANNELS}); export one"
        raise UnusableAudio(path, reason)
    is_length_known = sound.frames < 2**62
    if is_length_known and sound.frames > limits.MAX_FILE_HOURS * 3600 * sound.samplerate:
        raise UnusableAudio(path, limits.TOO_LONG)
    # libsndfile reads a truncated file short, and admits it only in its log.
    sizes = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", sound.extra_info)
    if sizes and int(sizes[2]) < 0.99 * int(sizes[1]) and int(sizes[1]) < _UNKNOWN_LENGTH_BYTES:
        share = int(sizes[2]) / int(sizes[1])
        reason = f"is cut short, at {share:.0%} of its length; copy or export it again"
        raise UnusableAudio(path, reason)


def _scan(path: Path, sound: soundfile.SoundFile) -> tuple[int, float, np.ndarray]:
    """The sample count, the peak, and the (channels, channels) sums of products."""
    count, non_finite, peak = 0, 0, 0.0
    products = np.zeros((sound.channels, sound.channels))
    while len(block := sound.read(BLOCK_SAMPLES, dtype="float32", always_2d=True)):
        count += len(block)
        if not np.isfinite(block_peak := np.abs(block).max()):
            non_finite += int(np.count_nonzero(bad := ~np.isfinite(block)))
            block[bad] = 0
            block_peak = np.abs(block).max()
        peak = max(peak, float(block_peak))
        if peak > limits.MAX_PEAK:
            raise UnusableAudio(path, "has samples far beyond full scale; normalise it")
        if count > limits.MAX_FILE_HOURS * 3600 * sound.samplerate:
            raise UnusableAudio(path, limits.TOO_LONG)
        if sound.channels > 1:
            products += block.T @ block
    if count == 0:
        raise UnusableAudio(path, "holds no samples; record or export it again")
    if non_finite > _MAX_NON_FINITE_SHARE * count * sound.channels:
        raise UnusableAudio(path, f"has {non_finite} NaN or infinite samples; export it again")
    return count, peak, products
