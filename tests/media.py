"""Media files for tests, written and read by PyAV without any of the product's code."""

from fractions import Fraction

import av
import numpy as np

from tests.sounds import RATE


def beeps(times_s, seconds, rate=RATE):
    """A faint tone, with 0.1 s of a loud one from each time."""
    times = np.arange(round(seconds * rate)) / rate
    loud = sum((times >= start_s) & (times < start_s + 0.1) for start_s in times_s)
    return ((0.003 + 0.5 * loud) * np.sin(2 * np.pi * 700 * times)).astype(np.float32)


def onsets_s(samples, rate, share=0.45):
    loud = np.flatnonzero(np.abs(samples) > share * np.abs(samples).max())
    return loud[np.diff(loud, prepend=-rate) > 0.15 * rate] / rate


def write_media(
    path, spans, container=None, codec="aac", rate=RATE, picture_s=0, layout="mono", **options
):
    """`spans` maps each stretch of sound's time in seconds to its samples."""
    with av.open(f"file:{path}", "w", container, container_options=options) as output:
        video = (
            output.add_stream("libvpx" if container == "webm" else "mpeg4", 25)
            if picture_s
            else None
        )
        sound = output.add_stream(codec, rate, {"strict": "experimental"}, layout=layout)
        packets = []
        if video:
            video.width = video.height = 32
            for number in range(round(25 * picture_s)):
                frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), number % 250, np.uint8))
                packets += video.encode(frame)
            packets += video.encode(None)
        for start_s, samples in spans.items():
            for start in range(0, len(samples), 1_024):
                frame = av.AudioFrame.from_ndarray(
                    samples[None, start : start + 1_024], "flt", "mono"
                )
                frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
                frame.pts = round(start_s * rate) + start
                packets += sound.encode(frame)
        packets = [each for each in packets + sound.encode(None) if each.dts is not None]
        output.mux(sorted(packets, key=lambda each: each.dts * each.time_base))
    return path


def picture_packets(path):
    with av.open(f"file:{path}") as media:
        packets = [each for each in media.demux(video=0) if each.size]
        return [(round(float(each.pts * each.time_base), 3), bytes(each)) for each in packets]
