"""Train, convert and score with the judge in ../shared, and print Markdown tables.

    python -m benchmarks.quality [SECTION ...]

Without arguments it runs every section. Word errors take most of the time.
"""

import json
import os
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
import platformdirs
import soundfile

from benchmarks.alignment import LANGUAGES, SHARED, spoil
from pipeline.audio.files import read_samples
from pipeline.config import Controls, PhoneSettings, Reading, Settings, load_settings
from pipeline.corpus.reading import open_utterance, read_corpus
from pipeline.corpus.records import Corpus
from pipeline.features.world import pyworld
from pipeline.text.pronouncing import pronounce
from pipeline.training import run_training
from pipeline.voice import Voice

CORPORA = SHARED / "corpora"
BDL, SLT = "arctic/bdl", "arctic/slt"
LEARNERS = [f"learners/{number}" for number in (1156, 9618, 1334, 5015)]
BOTH_WAYS = (BDL, SLT), (SLT, BDL)
SAME_TEST_SENTENCES = {BDL, SLT, "kathleen"}, {"vcc2016/SF1", "vcc2016/TM1"}
COLUMNS = {"mcd": "MCD dB", "sim": "Similarity", "mos": "MOS", "wer": "WER %"}
DIGITS = {"mcd": 2, "sim": 3, "mos": 2, "wer": 1}
FOREIGN_SENTENCES = 20
JUDGE_ENV = Path(os.environ.get("JUDGE_ENV") or platformdirs.user_cache_path("voice-judge"))
SCRATCH = tempfile.TemporaryDirectory(prefix="hmmvc-quality-")

Scores = dict[str, float]


@cache
def corpus(speaker: str, part: str = "train") -> Corpus:
    part = "" if speaker in LEARNERS else part
    return read_corpus(CORPORA / speaker / part, Reading(language=LANGUAGES.get(speaker, "en-us")))


def without_text(whole: Corpus) -> Corpus:
    return replace(whole, utterances=tuple(replace(u, text=None) for u in whole.utterances))


def first_minutes(whole: Corpus, minutes: float) -> Corpus:
    ends_s = np.cumsum([utterance.duration_s for utterance in whole.utterances])
    return replace(whole, utterances=whole.utterances[: np.searchsorted(ends_s, 60 * minutes) + 1])


def converted(
    voice: Voice, source: str, controls: Controls = Controls(), spoilt: str = "", live: bool = False
) -> Path:
    """The source's test sentences, each on its own."""
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    for each in (_roughened(source, spoilt) if spoilt else corpus(source, "test")).utterances:
        samples = read_samples(each)
        made = (
            _streamed(voice, samples, each.rate_hz)
            if live
            else voice.convert(samples, each.rate_hz, controls)
        )
        soundfile.write(folder / f"{each.path.stem}.wav", made, each.rate_hz)
    return folder


def _streamed(voice: Voice, samples: np.ndarray, rate_hz: int) -> np.ndarray:
    stream = voice.stream(rate_hz)
    blocks = np.array_split(samples, 100 * len(samples) // rate_hz)
    return np.concatenate([*map(stream.process, blocks), stream.flush()])[stream.delay_samples :]


@cache
def _roughened(source: str, kind: str) -> Corpus:
    copy = Path(SCRATCH.name) / kind / source
    script = SHARED / "judge/roughen.py"
    subprocess.run([sys.executable, script, kind, CORPORA / source / "test", copy], check=True)
    return read_corpus(copy, Reading())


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
def trained(source: str | None, target: str, preset: str = "default") -> Voice:
    return run_training(source and corpus(source), corpus(target), load_settings(preset)).voice


@cache
def plain(source: str, target: str, preset: str = "default") -> Path:
    return converted(trained(source, target, preset), source)


def trial(
    source: str, target: str, corpora: Iterable[Corpus | None], settings: Settings = Settings()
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
    for title, live in [("Target alone", False), ("Target alone, streamed", True)]:
        row(title, [scored(converted(trained(None, t), s, live=live), s, t) for s, t in BOTH_WAYS])
    row("Both speakers", [scored(plain(*pair), *pair) for pair in BOTH_WAYS])


def inputs() -> None:
    heading("Input, to slt and to bdl")
    for title, sources in [("target alone", (None, None)), ("trained with a source", (BDL, SLT))]:
        voices = [
            (trained(s, target), target) for s, target in zip(sources, (SLT, BDL), strict=True)
        ]
        row(
            f"kathleen, {title}",
            [scored(converted(v, "kathleen"), "kathleen", t) for v, t in voices],
        )
    for kind in ("noise", "room"):
        runs = [scored(converted(trained(None, t), s, spoilt=kind), s, t) for s, t in BOTH_WAYS]
        row(f"With {kind}, target alone", runs)


def learners() -> None:
    heading("Learners, to slt and to bdl", "Semitones off the target's median")
    for learner in LEARNERS:
        folders = {target: converted(trained(None, target), learner) for target in (SLT, BDL)}
        off = [
            12 * np.log2(_median_hz(f) / _median_hz(CORPORA / t / "test"))
            for t, f in folders.items()
        ]
        runs = [scored(folder, learner, target) for target, folder in folders.items()]
        row(learner, runs, ", ".join(f"{each:+.2f}" for each in off))


def other_presets() -> None:
    heading("Reference task, both speakers")
    for preset in presets("neural", "gmm"):
        row(f"`{preset}`", [scored(plain(*pair, preset), *pair) for pair in BOTH_WAYS])


def joint() -> None:
    heading("Reference task, `joint`")
    for kind in ("viterbi", "baum-welch"):
        settings = Settings(method="joint", phones=PhoneSettings(training=kind))
        row(f"`{kind}`", [trial(*pair, map(corpus, pair), settings) for pair in BOTH_WAYS])


def resynthesis() -> None:
    """At no strength, a voice plays the input's own envelope, breath and pitch."""
    heading("Resynthesis", "Similarity lost")
    for speaker in (SLT, BDL, "kathleen"):
        folder = converted(trained(None, speaker), speaker, Controls(strength=0))
        real, ours = (judge(f, speaker, "sim,mos") for f in (CORPORA / speaker / "test", folder))
        row(speaker, [ours], f"{real['sim'] - ours['sim']:.3f}")


def languages() -> None:
    print("\n| Speech | Voice, of the target alone | Word errors % | Character errors % |")
    print("|---|---|--:|--:|")
    for source, targets in {"ru/nsh": ("ru/ivr", SLT), "de/kerstin": (SLT,)}.items():
        utterances = corpus(source).utterances[:FOREIGN_SENTENCES]
        for target in (None, *targets):
            folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
            for number, each in enumerate(utterances):
                samples, path = read_samples(each), folder / f"{number}.wav"
                made = trained(None, target).convert(samples, each.rate_hz) if target else samples
                soundfile.write(path, made, each.rate_hz)
                path.with_suffix(".txt").write_text(each.text.replace("+", ""), "utf-8")
            script = Path(__file__).with_name("run_whisper.py")
            command = [JUDGE_ENV / "bin/python", script, folder, LANGUAGES[source]]
            words, letters = map(float, subprocess.check_output(command).split())
            print(f"| {source} | {target or 'none'} | {words:.1f} | {letters:.1f} |", flush=True)


def untranscribed() -> None:
    heading("Without transcripts")
    for title, pairs in [
        ("Reference task", BOTH_WAYS),
        ("vcc2016 SF1 to TM1", [("vcc2016/SF1", "vcc2016/TM1")]),
    ]:
        row(title, [trial(*p, (without_text(corpus(s)) for s in p)) for p in pairs])


def pairs() -> None:
    heading("Other speakers", "Gap closed", "Lower own MOS")
    for source, target in [
        ("librispeech/1089", "librispeech/4446"),
        (BDL, "ru/ivr"),
        (BDL, "de/kerstin"),
        ("ru/nsh", "ru/ivr"),
    ]:
        ours = scored(plain(source, target), source, target)
        low, high = (judge(CORPORA / who / "test", target, "sim,mos") for who in (source, target))
        closed = (ours["sim"] - low["sim"]) / (high["sim"] - low["sim"])
        row(f"{source} to {target}", [ours], f"{closed:.0%}", f"{min(low['mos'], high['mos']):.2f}")


def amounts() -> None:
    heading("Minutes of the target alone")
    row("0.5", [trial(s, t, (None, first_minutes(corpus(t), 0.5))) for s, t in BOTH_WAYS])


def variations() -> None:
    heading(f"{BDL} to {SLT}", "Length")
    row("Different sentences", [scored(plain(BDL, SLT), BDL, SLT)], "")
    row("The same sentences", [trial(BDL, SLT, [corpus(BDL, "extra"), corpus(SLT)])], "")
    row("10 of 100 transcripts spoiled", [trial(BDL, SLT, map(_spoiled, (BDL, SLT)))], "")
    for title, target in [("Target's rate", corpus(SLT)), ("The same, slowed 25%", _slowed(SLT))]:
        folder = converted(run_training(corpus(BDL), target).voice, BDL, Controls(target_rate=True))
        ours, source = (_samples(each) for each in (folder, plain(BDL, SLT)))
        row(title, [scored(folder, BDL, SLT)], f"{len(ours) / len(source):.3f}")


def _samples(folder: Path) -> np.ndarray:
    return np.concatenate([soundfile.read(path)[0] for path in folder.iterdir()])


@cache
def _median_hz(folder: Path) -> float:
    """By WORLD's DIO, which the product does not use."""
    utterances = read_corpus(folder, Reading()).utterances
    f0_hz = np.concatenate(
        [pyworld.dio(read_samples(u).astype(float), u.rate_hz)[0] for u in utterances]
    )
    return float(np.median(f0_hz[f0_hz > 0]))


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


SECTIONS = {
    section.__name__: section
    for section in (
        reference,
        inputs,
        learners,
        pairs,
        amounts,
        resynthesis,
        languages,
        joint,
        other_presets,
        untranscribed,
        variations,
    )
}

if __name__ == "__main__":
    if not CORPORA.is_dir() or set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"This needs the recordings in {CORPORA}. Its sections: {', '.join(SECTIONS)}.")
    for name in sys.argv[1:] or SECTIONS:
        SECTIONS[name]()
