"""Compressed output, and video whose picture is copied, through FFmpeg's libraries."""

import contextlib
import heapq
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from pipeline.audio import decoding
from pipeline.audio.formats import Format
from pipeline.audio.records import Recording, UnusableAudio

BITS_PER_SAMPLE = 3  # 144 kbit/s at 48 kHz: transparent for one voice


def has_picture(path: Path) -> bool:
    with contextlib.suppress(UnusableAudio, OSError), decoding.open_media(path) as container:
        return bool(decoding.pictures(container))
    return False


def encode(
    path: Path, blocks: Iterable[np.ndarray], like: Recording, form: Format, tags: dict[str, str]
) -> list[str]:
    """It returns what of `like` was left out."""
    with contextlib.ExitStack() as stack:
        output = stack.enter_context(
            av.open(stack.enter_context(path.open("wb")), "w", form.container)
        )
        output.metadata.update(tags)
        copied: Iterator[Any] = iter(())
        left_out: list[str] = []
        if form.holds_picture and not like.is_pcm:
            source = stack.enter_context(decoding.open_media(like.path))
            copied, left_out = _copies(source, output, like.path)
        sound = _add_sound(output, str(form.codec), like.rate_hz)
        for packet in heapq.merge(_encoded(sound, blocks, like.rate_hz), copied, key=_time_s):
            output.mux(packet)
    return left_out


def _add_sound(output: Any, codec: str, rate_hz: int) -> Any:
    """At the lowest rate of the codec's that keeps the whole band, or failing that its highest."""
    rates = sorted(av.Codec(codec, "w").audio_rates or [rate_hz])
    chosen_hz = next((each for each in rates if each >= rate_hz), rates[-1])
    sound = output.add_stream(codec, chosen_hz, layout="mono")
    sound.bit_rate = BITS_PER_SAMPLE * min(chosen_hz, 48_000)
    return sound


def _encoded(sound: Any, blocks: Iterable[np.ndarray], rate_hz: int) -> Iterator[Any]:
    count = 0
    for block in blocks:
        frame = av.AudioFrame.from_ndarray(block[None], "flt", "mono")
        frame.sample_rate, frame.time_base, frame.pts = rate_hz, Fraction(1, rate_hz), count
        count += len(block)
        yield from sound.encode(frame)
    yield from sound.encode(None)


def _copies(source: Any, output: Any, path: Path) -> tuple[Iterator[Any], list[str]]:
    """The packets of the picture and the subtitles, and what has no place in the output."""
    twins, left_out = {}, []
    if others := len(source.streams.audio) - 1:  # they would still be in the speaker's own voice
        left_out.append(f"{others} other sound track(s)")
    for stream in [*decoding.pictures(source), *source.streams.subtitles]:
        try:
            twins[stream.index] = output.add_stream_from_template(stream, opaque=True)
            twins[stream.index].metadata.update(stream.metadata)
        except ValueError as error:
            if stream.type == "video":
                reason = "has a picture that this format cannot hold; give --format mkv"
                raise UnusableAudio(path, reason) from error
            left_out.append("subtitles that this format cannot hold")

    def packets() -> Iterator[Any]:
        origin_s = decoding.origin_s(source)
        for packet in source.demux():
            if packet.size and packet.stream.index in twins:
                shift = round(origin_s / packet.time_base)
                shown = packet.dts if packet.pts is None else packet.pts
                packet.pts, packet.dts = (
                    None if t is None else t - shift for t in (shown, packet.dts)
                )
                packet.stream = twins[packet.stream.index]
                yield packet

    return packets(), list(dict.fromkeys(left_out))


def _time_s(packet: Any) -> float:
    return float((packet.dts or 0) * packet.time_base)
