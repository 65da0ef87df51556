"""A stream fed with 10 ms blocks on one core: its speed, its slowest blocks and its memory.

python -m benchmarks.live VOICE SPEECH [MINUTES]
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np

from pipeline import Reading, Voice, read_corpus
from pipeline.audio.files import read_samples
from pipeline.audio.resampling import resample


def main(voice: Path, speech: Path, minutes: int = 60) -> None:
    utterances = read_corpus(speech, Reading()).utterances
    print("\n| Live | Delay ms | Times real time | Median ms | 99.9% ms | Slowest ms | Peak MB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for rate_hz, spans in ((16_000, [1]), (48_000, [1, minutes - 1])):
        sound = np.concatenate([resample(read_samples(u), u.rate_hz, rate_hz) for u in utterances])
        blocks = np.resize(sound, (6_000, rate_hz // 100))
        stream, done = Voice.load(voice).stream(rate_hz), 0
        stream.process(sound[:rate_hz])  # as `hmmvc live` warms it
        stream.flush()
        took_s = np.ones(len(blocks) * max(spans))
        for span in filter(None, spans):
            for number in range(span * len(blocks)):
                started = time.perf_counter()
                stream.process(blocks[number % len(blocks)])
                took_s[number] = time.perf_counter() - started
            took_ms = 1000 * took_s[: span * len(blocks)]
            peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            cells = [
                f"{rate_hz // 1000} kHz, minute {done + 1}" + f" to {done + span}" * (span > 1),
                f"{1000 * stream.delay_samples / rate_hz:.1f}",
                f"{10 / took_ms.mean():.1f}",
                *(f"{each:.2f}" for each in np.percentile(took_ms, [50, 99.9, 100])),
                f"{peak_mb:.0f}",
            ]
            print(f"| {' | '.join(cells)} |", flush=True)
            done += span
        owed_ms = 1000 * len(stream.flush()) / rate_hz
    print(f"\nAfter {minutes} minutes the stream held back {owed_ms:.1f} ms.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:]))
