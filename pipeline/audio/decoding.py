"""Compressed audio and the sound of videos, through FFmpeg's libraries, on the file's timeline."""

import contextlib
import functools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np

from pipeline.audio.pcm import runs_past_its_header
from pipeline.audio.records import DAMAGED, Header, Reader, UnusableAudio

SMALLEST_GAP_S = 0.02  # less is the rounding of timestamps
LONGEST_GAP_S = 10  # more, in a broadcast or a chain of files, is a new clock
LATEST_START_S = 600  # later is the time of day, or a part cut from a longer stream
MOST_DAMAGED_SHARE, FEWEST_DAMAGED_PACKETS = 0.05, 8  # two files joined have some at their seam
MOST_CHANGES = (
    4  # of rate or layout, and one more a second: other data that passes for MP3 has many
)
SILENCE_SAMPLES = 1 << 16
_USUAL_CONTAINERS = "wav flac aiff caf mp3 ogg oga opus adts ipod mp4 mov matroska webm avi asf"
# The containers in which time starts at zero. In the others, it starts with the first packet.
_TIMED_FROM_ZERO = ("mov", "matroska", "nut", "flv", "asf")


@contextlib.contextmanager
def open_media(path: Path) -> Iterator[Any]:
    """FFmpeg gets the content and no name, and may open nothing else: no playlist is followed."""
    options = {"protocol_whitelist": "none"}
    if runs_past_its_header(path):
        options["ignore_length"] = "1"
    with path.open("rb") as named, os.fdopen(os.dup(named.fileno()), "rb") as file:
        try:
            container = av.open(file, "r", container_options=options, metadata_errors="replace")
        except (av.FFmpegError, OSError, ValueError) as error:
            raise UnusableAudio(path, DAMAGED) from error
        with container:
            yield container


def has_sound(path: Path) -> bool:
    """Any bytes may pass for some format's, so a packet has to decode."""
    with contextlib.suppress(UnusableAudio, av.FFmpegError), open_media(path) as container:
        return bool(container.streams.audio) and any(container.decode(_track(container)))
    return False


@functools.cache
def media_suffixes() -> frozenset[str]:
    """Those of the usual containers. They serve only to name a file that is damaged."""
    formats = [av.ContainerFormat(name, "w") for name in _USUAL_CONTAINERS.split()]
    return frozenset(f".{suffix}" for each in formats for suffix in each.extensions)


def pictures(container: Any) -> list[Any]:
    """The video streams, without an album's cover."""
    cover = av.stream.Disposition.attached_pic
    return [stream for stream in container.streams.video if not stream.disposition & cover]


def origin_s(container: Any) -> float:
    """The timestamp at which the file's timeline starts."""
    start_s = (container.start_time or 0) / av.time_base
    from_zero = container.format.name.startswith(_TIMED_FROM_ZERO) and start_s < LATEST_START_S
    return 0.0 if from_zero else start_s


def read(path: Path) -> Reader:
    """A late start and any gap are filled with silence."""
    with open_media(path) as container:
        if not container.streams.audio:
            raise UnusableAudio(path, "has no sound track; export it again with its sound")
        stream, count, zero_s = _track(container), 0, origin_s(container)
        may_restart = bool(container.format.flags & av.format.Flags.ts_discont.value)
        header, longest_gap_s = None, LONGEST_GAP_S if may_restart else np.inf
        is_timed = (
            container.format.name != "avi"
        )  # there, FFmpeg guesses the times, and may be far out
        for time_s, rate_hz, block in _blocks(path, container, stream):
            if not header:
                yield (header := Header(rate_hz, block.shape[1], _subtype(stream)))
            late_s = 0.0 if time_s is None or not is_timed else time_s - zero_s - count / rate_hz
            if count and (late_s < -1 or late_s > longest_gap_s):
                zero_s += late_s
            elif late_s > SMALLEST_GAP_S:
                for start in range(0, gap := round(late_s * rate_hz), SILENCE_SAMPLES):
                    yield np.zeros((min(gap - start, SILENCE_SAMPLES), block.shape[1]), np.float32)
                count += gap
            elif not count and late_s < 0 and not may_restart:  # an encoder's run-up
                if len(block) <= (early := round(-late_s * rate_hz)):
                    continue
                block = block[early:]
            count += len(block)
            yield block
        if not count:
            raise UnusableAudio(path, DAMAGED)
        _check_length(path, container, stream, count / rate_hz)


def _track(container: Any) -> Any:
    return container.streams.best("audio") or container.streams.audio[0]


def _blocks(
    path: Path, container: Any, stream: Any
) -> Iterator[tuple[float | None, int, np.ndarray]]:
    """Each frame's time, and its samples at the rate and in the layout of the first."""
    first: Any = None
    resampler: Any = None
    form, changes = None, 0
    for frame in _frames(path, container, stream):
        first = first or frame
        if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
            if (changes := changes + 1) > MOST_CHANGES + (frame.time or 0):
                raise UnusableAudio(path, DAMAGED)
            resampler = av.AudioResampler("flt", first.layout, first.sample_rate)
        time_s, frame.pts = frame.time, None
        for made in resampler.resample(frame):
            yield time_s, first.sample_rate, made.to_ndarray().reshape(made.samples, -1)


def _frames(path: Path, container: Any, stream: Any) -> Iterator[Any]:
    """Those that decode. The gap that a bad packet leaves is filled like any other."""
    packets = damaged = 0
    try:
        for packet in container.demux(stream):
            packets += 1
            try:
                yield from (frame for frame in packet.decode() if frame.samples)
            except av.FFmpegError:
                damaged += 1
    except av.FFmpegError as error:
        raise UnusableAudio(path, DAMAGED) from error
    if damaged > max(MOST_DAMAGED_SHARE * packets, FEWEST_DAMAGED_PACKETS):
        raise UnusableAudio(path, DAMAGED)


def _subtype(stream: Any) -> str:
    codec = stream.codec_context
    if codec.name.startswith("pcm_f"):
        return "FLOAT"
    return "PCM_24" if codec.format and codec.format.name.startswith("s32") else "PCM_16"


def _check_length(path: Path, container: Any, stream: Any, found_s: float) -> None:
    """Where a container states the length of its sound, and does not merely estimate it."""
    if container.format.name.startswith("mov"):
        declared_s = float((stream.duration or 0) * stream.time_base)
    elif container.format.name.startswith("matroska") and len(container.streams) == 1:
        declared_s = (container.duration or 0) / av.time_base - origin_s(container)
    else:
        return
    if found_s < declared_s - 0.5:
        reason = (
            f"is cut short, at {found_s / declared_s:.0%} of its length; copy or export it again"
        )
        raise UnusableAudio(path, reason)
