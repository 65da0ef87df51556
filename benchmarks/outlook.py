"""What little speech, noise and echo in a target's recordings cost its voice.

    python -m benchmarks.outlook

A training report's outlook rests on this table.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.alignment import SHARED
from benchmarks.quality import BDL, CORPORA, SCRATCH, corpus, first_minutes
from pipeline.audio.files import read_samples
from pipeline.config import Reading
from pipeline.corpus.reading import read_corpus
from pipeline.corpus.records import Corpus
from pipeline.training import run_training

TARGETS = "kathleen", "vcc2016/SF1", "librispeech/1089", "de/kerstin"
MINUTES = {"30 s": 0.5, "1.5 min": 1.5, "2.5 min": 2.5, "4.5 min": 4.5}
SPOILT_MINUTES = 2.5
SENTENCES = 15


def recordings(target: str) -> dict[str, Corpus]:
    whole = corpus(target)
    cases = {case: first_minutes(whole, minutes) for case, minutes in MINUTES.items()}
    for kind in ("noise", "room"):
        copy = Path(SCRATCH.name) / f"target-{kind}" / target
        roughen = [sys.executable, SHARED / "judge/roughen.py", kind]
        subprocess.run([*roughen, CORPORA / target / "train", copy], check=True)
        spoilt = read_corpus(copy, Reading(language=whole.language))
        cases[f"{SPOILT_MINUTES} min, {kind}"] = first_minutes(spoilt, SPOILT_MINUTES)
    return cases


def spoken(convert: Callable[[np.ndarray, int], np.ndarray]) -> Path:
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    for each in corpus(BDL, "test").utterances[:SENTENCES]:
        samples = convert(read_samples(each), each.rate_hz)
        soundfile.write(folder / f"{each.path.stem}.wav", samples, each.rate_hz)
    return folder


def scores(target: str) -> dict[str, tuple[float, float]]:
    """For each case, the percentage of the similarity gap that is closed, and the MOS."""
    cases, real = recordings(target), CORPORA / target / "test"
    folders = [spoken(run_training(None, own).voice.convert) for own in cases.values()]
    command = [SHARED / "judge/judge", spoken(lambda samples, _: samples), real, *folders]
    printed = subprocess.check_output([*command, "--target", real, "--metrics", "sim,mos"])
    low, high, *voices = map(json.loads, printed.splitlines())
    return {
        case: (100 * (voice["sim"] - low["sim"]) / (high["sim"] - low["sim"]), voice["mos"])
        for case, voice in zip(cases, voices, strict=True)
    }


def main() -> None:
    by_target = [scores(target) for target in TARGETS]
    print(f"| Gap closed, MOS | {' | '.join(TARGETS)} | Mean |\n|---|{'--:|' * (len(TARGETS) + 1)}")
    for case in by_target[0]:
        cells = [each[case] for each in by_target]
        cells.append(np.mean(cells, axis=0))
        print(f"| {case} | {' | '.join(f'{gap:.0f}%, {mos:.2f}' for gap, mos in cells)} |")


if __name__ == "__main__":
    main()
