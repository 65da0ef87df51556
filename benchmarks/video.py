"""A 10-minute film with one sentence at known times, and how far a conversion moves them.

python -m benchmarks.video SENTENCE FILM    writes the film or, if it exists, measures it
"""

import sys
from pathlib import Path

import numpy as np
import scipy.signal

from pipeline.audio.files import open_recording, read_samples
from pipeline.audio.resampling import resample
from tests.media import write_media

RATE_HZ, SECONDS = 48_000, 600
MARKS_S = range(2, SECONDS - 4, 6)


def main(clip: Path, film: Path) -> None:
    recording, sound = open_recording(clip), np.zeros(SECONDS * RATE_HZ, np.float32)
    sentence = resample(read_samples(recording), recording.rate_hz, RATE_HZ)
    for mark_s in MARKS_S:
        sound[mark_s * RATE_HZ :][: len(sentence)] = sentence
    if not film.exists():
        write_media(film, {0: sound}, rate=RATE_HZ, picture_s=SECONDS)
        return
    made, moved_ms = read_samples(open_recording(film)), []
    for mark_s in MARKS_S:
        spans = (each[(mark_s - 1) * RATE_HZ :][: 5 * RATE_HZ] for each in (made, sound))
        ours, theirs = (each.reshape(-1, RATE_HZ // 1000).std(axis=1) ** 0.5 for each in spans)
        moved_ms.append(scipy.signal.correlate(ours, theirs).argmax() - len(theirs) + 1)
    print(f"{len(MARKS_S)} sentences moved by at most {np.abs(moved_ms).max()} ms")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
