"""What little speech, noise and echo in a target's recordings cost its voice.

    python -m benchmarks.outlook

A training report's outlook rests on this table.
"""

import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.alignment import SHARED
from benchmarks.quality import BDL, CORPORA, SCRATCH, converted, corpus, first_minutes, judge
from pipeline.config import Reading
from pipeline.corpus.reading import read_corpus
from pipeline.corpus.records import Corpus
from pipeline.training import run_training

TARGETS = "kathleen", "vcc2016/SF1", "librispeech/1089", "de/kerstin"
MINUTES = {"30 s": 0.5, "1.5 min": 1.5, "2.5 min": 2.5, "4.5 min": 4.5}
SPOILT_MINUTES = 2.5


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


def scores(target: str) -> dict[str, tuple[float, float]]:
    """For each case, the percentage of the similarity gap that is closed, and the MOS."""
    low, high = (judge(CORPORA / who / "test", target, "sim")["sim"] for who in (BDL, target))
    found = {
        case: judge(converted(run_training(None, own).voice, BDL), target, "sim,mos")
        for case, own in recordings(target).items()
    }
    return {case: (100 * (s["sim"] - low) / (high - low), s["mos"]) for case, s in found.items()}


def main() -> None:
    by_target = [scores(target) for target in TARGETS]
    print(f"| Gap closed, MOS | {' | '.join(TARGETS)} | Mean |\n|---|{'--:|' * (len(TARGETS) + 1)}")
    for case in by_target[0]:
        cells = [each[case] for each in by_target]
        cells.append(tuple(map(statistics.mean, zip(*cells, strict=True))))
        print(f"| {case} | {' | '.join(f'{gap:.0f}%, {mos:.2f}' for gap, mos in cells)} |")


if __name__ == "__main__":
    main()
