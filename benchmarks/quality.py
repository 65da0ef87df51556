"""Train, convert and score with the judge in ../shared, and print Markdown tables.

    python -m benchmarks.quality [SECTION ...]

Without arguments it runs every section. Word errors take most of the time.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.alignment import LANGUAGES, SHARED, spoil
from pipeline.audio.files import read_samples
from pipeline.config import Controls, Reading, Settings, load_settings
from pipeline.corpus.reading import open_utterance, read_corpus
from pipeline.corpus.records import Corpus
from pipeline.features.world import pyworld
from pipeline.text.pronouncing import pronounce
from pipeline.training import run_training
from pipeline.voice import Voice

CORPORA = SHARED / "corpora"
BDL, SLT = "arctic/bdl", "arctic/slt"
BOTH_WAYS = (BDL, SLT), (SLT, BDL)
SAME_TEST_SENTENCES = {BDL, SLT, "kathleen"}, {"vcc2016/SF1", "vcc2016/TM1"}
COLUMNS = {"mcd": "MCD dB", "sim": "Similarity", "mos": "MOS", "wer": "WER %"}
DIGITS = {"mcd": 2, "sim": 3, "mos": 2, "wer": 1}
SCRATCH = tempfile.TemporaryDirectory(prefix="hmmvc-quality-")

Scores = dict[str, float]


@cache
def corpus(speaker: str, part: str = "train") -> Corpus:
    return read_corpus(CORPORA / speaker / part, Reading(language=LANGUAGES.get(speaker, "en-us")))


def without_text(whole: Corpus) -> Corpus:
    return replace(whole, utterances=tuple(replace(u, text=None) for u in whole.utterances))


def first_minutes(whole: Corpus, minutes: float) -> Corpus:
    ends_s = np.cumsum([utterance.duration_s for utterance in whole.utterances])
    return replace(whole, utterances=whole.utterances[: np.searchsorted(ends_s, 60 * minutes) + 1])


def converted(voice: Voice, source: str, controls: Controls = Controls()) -> Path:
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    for each in corpus(source, "test").utterances:
        samples = voice.convert(read_samples(each), each.rate_hz, controls)
        soundfile.write(folder / f"{each.path.stem}.wav", samples, each.rate_hz)
    return folder


@cache
def judge(folder: Path, target: str, metrics: str) -> Scores:
    command = [SHARED / "judge/judge", folder, "--target", CORPORA / target / "test"]
    command += ["--metrics", metrics, "--prompts", CORPORA / "arctic/prompts.data"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def scored(folder: Path, source: str, target: str) -> Scores:
    """By every measure that the two test sets allow."""
    metrics = ["sim", "mos"]
    if any({source, target} <= group for group in SAME_TEST_SENTENCES):
        metrics.append("mcd")
    if source in SAME_TEST_SENTENCES[0]:
        metrics.append("wer")
    return judge(folder, target, ",".join(metrics))


@cache
def plain(source: str, target: str, preset: str = "default") -> Path:
    voice = run_training(corpus(source), corpus(target), load_settings(preset)).voice
    return converted(voice, source)


def trial(
    source: str, target: str, corpora: Iterable[Corpus], settings: Settings = Settings()
) -> Scores:
    ours, theirs = corpora
    return scored(converted(run_training(ours, theirs, settings).voice, source), source, target)


def heading(title: str, *more: str) -> None:
    columns = [*COLUMNS.values(), *more]
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}", flush=True)


def row(title: str, runs: Sequence[Scores], *more: str) -> None:
    """The mean of the runs, with its standard error."""

    def cell(metric: str, digits: int) -> str:
        if metric not in runs[0]:
            return ""
        error = np.linalg.norm([run[f"{metric}_se"] for run in runs]) / len(runs)
        return f"{statistics.mean(run[metric] for run in runs):.{digits}f} ± {error:.{digits}f}"

    cells = [cell(*each) for each in DIGITS.items()]
    print(f"| {' | '.join([title, *cells, *more])} |", flush=True)


def presets(*names: str) -> list[str]:
    if not find_spec("torch"):
        print("(The neural rows need the extra 'neural'.)", file=sys.stderr)
    return [name for name in names if name != "neural" or find_spec("torch")]


def reference() -> None:
    heading("Reference task")
    for preset in presets("default", "neural", "gmm"):
        runs = [scored(plain(*pair, preset), *pair) for pair in BOTH_WAYS]
        row(f"`{preset}`", runs)
        if preset == "default":
            for (source, target), run in zip(BOTH_WAYS, runs, strict=True):
                row(f"`{preset}`, {source} to {target} alone", [run])


def untranscribed() -> None:
    heading("Without transcripts")
    for preset in presets("default", "neural"):
        for title, pairs in [
            ("Reference task", BOTH_WAYS),
            ("vcc2016 SF1 to TM1", [("vcc2016/SF1", "vcc2016/TM1")]),
        ]:
            settings = load_settings(preset)
            runs = [trial(*p, (without_text(corpus(s)) for s in p), settings) for p in pairs]
            row(f"{title}, `{preset}`", runs)


def pairs() -> None:
    heading("Other speakers", "Gap closed", "At the target's level", "Lower own MOS")
    for source, target in [
        *BOTH_WAYS,
        (SLT, "kathleen"),
        ("librispeech/1089", "librispeech/4446"),
        (BDL, "ru/ivr"),
        (BDL, "de/kerstin"),
        ("ru/nsh", "ru/ivr"),
    ]:
        ours = scored(plain(source, target), source, target)
        levelled = judge(_at_level(plain(source, target), target), target, "sim")
        low, high = (judge(CORPORA / who / "test", target, "sim,mos") for who in (source, target))
        closed = [(x["sim"] - low["sim"]) / (high["sim"] - low["sim"]) for x in (ours, levelled)]
        more = f"{closed[0]:.0%}", f"{levelled['sim']:.3f}, {closed[1]:.0%}"
        row(f"{source} to {target}", [ours], *more, f"{min(low['mos'], high['mos']):.2f}")


def amounts() -> None:
    heading("Minutes of each speaker")
    for minutes in (0.5, 1, 2, 3):
        runs = [trial(*p, (first_minutes(corpus(s), minutes) for s in p)) for p in BOTH_WAYS]
        row(str(minutes), runs)


def variations() -> None:
    heading(f"{BDL} to {SLT}", "Length")
    row("The same sentences", [trial(BDL, SLT, [corpus(BDL, "extra"), corpus(SLT)])], "")
    row("10 of 100 transcripts spoiled", [trial(BDL, SLT, map(_spoiled, (BDL, SLT)))], "")
    for title, target in [("Target's rate", corpus(SLT)), ("The same, slowed 25%", _slowed(SLT))]:
        folder = converted(run_training(corpus(BDL), target).voice, BDL, Controls(target_rate=True))
        ours, source = (_samples(each) for each in (folder, plain(BDL, SLT)))
        row(title, [scored(folder, BDL, SLT)], f"{len(ours) / len(source):.3f}")


def _samples(folder: Path) -> np.ndarray:
    return np.concatenate([soundfile.read(path)[0] for path in folder.iterdir()])


def _at_level(folder: Path, target: str) -> Path:
    """The judge's similarity hears the level, and our output keeps the input's."""
    theirs = np.concatenate([read_samples(each) for each in corpus(target, "train").utterances])
    gain, levelled = theirs.std() / _samples(folder).std(), Path(tempfile.mkdtemp(dir=SCRATCH.name))
    for path in folder.iterdir():
        samples, rate_hz = soundfile.read(path)
        soundfile.write(levelled / path.name, gain * samples, rate_hz, "FLOAT")
    return levelled


def _spoiled(speaker: str) -> Corpus:
    clean = corpus(speaker)
    texts, chosen = spoil(pronounce(clean, Reading()), seed=0)
    utterances = [
        replace(each, text=" ".join(word.text for word in texts[k])) if k in chosen else each
        for k, each in enumerate(clean.utterances)
    ]
    return replace(clean, utterances=tuple(utterances))


def _slowed(speaker: str) -> Corpus:
    utterances = []
    for each in corpus(speaker).utterances:
        path = Path(SCRATCH.name) / f"slow-{each.path.stem}.wav"
        parameters = pyworld.wav2world(read_samples(each).astype(float), each.rate_hz)
        slow = pyworld.synthesize(*parameters, each.rate_hz, 1.25 * pyworld.default_frame_period)
        soundfile.write(path, slow, each.rate_hz, "FLOAT")
        utterances.append(replace(open_utterance(path, each.name), text=each.text))
    return replace(corpus(speaker), utterances=tuple(utterances))


SECTIONS = {f.__name__: f for f in (reference, untranscribed, pairs, amounts, variations)}

if __name__ == "__main__":
    if not CORPORA.is_dir() or set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"This needs the recordings in {CORPORA}. Its sections: {', '.join(SECTIONS)}.")
    for name in sys.argv[1:] or SECTIONS:
        SECTIONS[name]()
