"""Audio files, known by their content and read block by block."""

import atexit
import contextlib
import dataclasses
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar, cast

import numpy as np

from pipeline import archive, limits
from pipeline.audio import channels, pcm
from pipeline.audio.pcm import BLOCK_SAMPLES
from pipeline.audio.records import Header, Reader, Recording, UnusableAudio
from pipeline.outputs import digest_file

Span = TypeVar("Span", bound=Recording)

_MAX_NON_FINITE_SHARE = 0.001
_MOST_PARKED = 8
_TEXT_BYTES = bytes([9, 10, 12, 13, 26, *range(32, 256)])


def is_recording(path: Path) -> bool:
    """Whether a file holds sound, or has a name that promises some."""
    with contextlib.suppress(OSError):
        if pcm.is_pcm(path):
            return True
    from pipeline.audio import decoding  # slow to import, and WAV and FLAC do without it

    if path.suffix.lower() in decoding.media_suffixes():
        return True
    try:
        with path.open("rb") as file:
            is_text = not file.read(4_096).translate(None, _TEXT_BYTES)
        return not is_text and decoding.has_sound(path)
    except OSError:
        return False


def open_recording(path: Path, channel: int | None = None) -> Recording:
    """Check a whole file, so that reading it later cannot fail. Silence is not an error.

    `channel` counts from 1.
    """
    try:
        digest = digest_file(path)
        if kind := archive.kind_of(path):
            raise UnusableAudio(
                path, f"is a {kind} file, not a recording; `hmmvc info` describes it"
            )
        is_pcm = not pcm.runs_past_its_header(path) and pcm.is_pcm(path)
    except OSError as error:
        raise UnusableAudio(path, f"cannot be opened ({error.strerror})") from error
    with contextlib.closing(_reader(path, is_pcm)) as reader:
        header = cast(Header, next(reader))
        _check_header(path, header, channel)
        count, peak, gains = _scan(path, header, _Cursor(reader).blocks())
    return Recording(
        path.absolute(),
        digest,
        header.rate_hz,
        count,
        file_sample_count=count,
        channel_gains=channels.only(channel - 1, len(gains)) if channel else gains,
        subtype=header.subtype,
        peak=peak,
        is_pcm=is_pcm,
    )


def read_blocks(recording: Recording) -> Iterator[np.ndarray]:
    """The recording in order, as finite mono float32 at the file's rate."""
    return (channels.mixed(block, recording.channel_gains) for block in read_channels(recording))


def read_channels(recording: Recording) -> Iterator[np.ndarray]:
    """The same as (samples, channels)."""
    cursor, end = _cursor_at(recording), recording.first_sample + recording.sample_count
    for block in cursor.blocks(end):
        block[~np.isfinite(block)] = 0
        yield block
    if cursor.place < end:
        raise UnusableAudio(recording.path, "changed while in use; run again")
    if not recording.is_pcm and end < recording.file_sample_count:
        with _parking:
            _parked[:] = [*_parked, (recording.digest, cursor)][-_MOST_PARKED:]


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


class _Cursor:
    """A reader past its header, with the place that it has reached."""

    def __init__(self, reader: Reader, place: int = 0) -> None:
        self._blocks, self.place = cast(Iterator[np.ndarray], reader), place
        self._held: list[np.ndarray] = []

    def blocks(self, end: int = 2**63) -> Iterator[np.ndarray]:
        while wanted := min(BLOCK_SAMPLES, end - self.place):
            count = sum(map(len, self._held))
            while count < wanted and (more := next(self._blocks, None)) is not None:
                self._held.append(more)
                count += len(more)
            if not count:
                return
            whole = np.concatenate(self._held) if self._held[1:] else self._held[0]
            self._held, self.place = (
                [whole[wanted:]] * (count > wanted),
                self.place + min(count, wanted),
            )
            yield whole[:wanted]


# Seeking in compressed sound is not exact, so it is decoded from its start. A decoder is then kept
# where it stopped, or the sentences of one long film would take quadratic time.
_parked: list[tuple[str, _Cursor]] = []
_parking = threading.Lock()
atexit.register(_parked.clear)  # they cannot close once the interpreter is half gone


def _cursor_at(recording: Recording) -> _Cursor:
    first = recording.first_sample
    if recording.is_pcm:
        next(reader := pcm.read(recording.path, first))
        return _Cursor(reader, first)
    with _parking:
        behind = [
            each for each in _parked if each[0] == recording.digest and each[1].place <= first
        ]
        if nearest := max(behind, key=lambda each: each[1].place, default=None):
            _parked.remove(nearest)
    if nearest:
        cursor = nearest[1]
    else:
        next(reader := _reader(recording.path, is_pcm=False))
        cursor = _Cursor(reader)
    for _ in cursor.blocks(first):
        pass
    return cursor


def _reader(path: Path, is_pcm: bool) -> Reader:
    if is_pcm:
        return pcm.read(path)
    from pipeline.audio import decoding

    return decoding.read(path)


def _check_header(path: Path, header: Header, channel: int | None) -> None:
    count = header.channel_count
    if not limits.MIN_RATE_HZ <= header.rate_hz <= limits.MAX_RATE_HZ:
        allowed = f"{limits.MIN_RATE_HZ} to {limits.MAX_RATE_HZ} Hz"
        raise UnusableAudio(path, f"has a rate of {header.rate_hz} Hz; resample it to {allowed}")
    if count > limits.MAX_CHANNELS:
        reason = f"has {count} channels (the limit is {limits.MAX_CHANNELS}); export one"
        raise UnusableAudio(path, reason)
    if channel and channel > count:
        raise UnusableAudio(path, f"has no channel {channel}; give --channel from 1 to {count}")
    if header.declared_s > limits.MAX_FILE_HOURS * 3600:
        raise UnusableAudio(path, limits.TOO_LONG)


def _scan(
    path: Path, header: Header, blocks: Iterator[np.ndarray]
) -> tuple[int, float, tuple[float, ...]]:
    """The sample count, the peak, and the channels' gains."""
    count, non_finite, peak, survey = 0, 0, 0.0, channels.ChannelSurvey(header.channel_count)
    for block in blocks:
        count += len(block)
        if not np.isfinite(block_peak := np.abs(block).max()):
            non_finite += int(np.count_nonzero(bad := ~np.isfinite(block)))
            block[bad] = 0
            block_peak = np.abs(block).max()
        peak = max(peak, float(block_peak))
        if peak > limits.MAX_PEAK:
            raise UnusableAudio(path, "has samples far beyond full scale; normalise it")
        if count > limits.MAX_FILE_HOURS * 3600 * header.rate_hz:
            raise UnusableAudio(path, limits.TOO_LONG)
        survey.add(block)
    if count == 0:
        raise UnusableAudio(path, "holds no samples; record or export it again")
    if non_finite > _MAX_NON_FINITE_SHARE * count * header.channel_count:
        raise UnusableAudio(path, f"has {non_finite} NaN or infinite samples; export it again")
    return count, peak, survey.gains()
