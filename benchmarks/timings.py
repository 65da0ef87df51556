"""hmmvc alone: each interface, each kind of input, and each size."""

import subprocess
import sys
from pathlib import Path

import soundfile

from benchmarks import material
from benchmarks.measuring import HMMVC, ROOT, Bench, Cost, heading, recordings, row, seconds

REPEATS = 5


def startup(bench: Bench) -> None:
    """--help, one clip, and the first run after installing."""
    voice, clip, pair = bench.reference_voice(), bench.clip(), bench.reference_pair("train")
    heading("Start-up")
    median = f"median of {REPEATS}"
    row("--help", _median([bench.run(HMMVC, "--help") for _ in range(REPEATS)]), median)
    clip_cost = _median([bench.convert(voice, clip) for _ in range(REPEATS)])
    row(f"convert a clip of {seconds(clip):.1f} s", clip_cost, median)
    for job, *paths in (("train", *pair), ("convert", voice, clip)):
        compiled = bench.new_folder()  # a new install differs in having no compiled code yet
        first, later = (
            bench.run(HMMVC, job, *paths, "-o", bench.new_folder() / "o", NUMBA_CACHE_DIR=compiled)
            for _ in range(2)
        )
        row(f"{job}, first run", first, f"{first.wall_s - later.wall_s:.1f} s more than the next")


def interfaces(bench: Bench) -> None:
    """Each job through make, the command and Python, with a cold and a warm cache."""
    voice = bench.reference_voice()
    source, target = bench.reference_pair("train")
    source_test, target_test = bench.reference_pair("test")
    jobs = {  # make's variables for the command's arguments, and for its output
        "train": ({"SRC": source, "TRG": target}, "MODEL"),
        "convert": ({"MODEL": voice, "IN": source_test}, "OUT"),
        "align": ({"CORPUS": target}, "OUT"),
        "check": ({"CORPUS": target}, None),
        "evaluate": ({"MODEL": voice, "SRC": source_test, "TRG": target_test}, "OUT"),
        "export": ({"SRC": source, "TRG": target}, "OUT"),
        "info": ({"MODEL": voice}, None),
    }
    bench.run("make", "check", f"CORPUS={target}")  # lets make finish setting up
    heading("Interfaces, on the reference pair")
    for job, (inputs, output) in jobs.items():
        paths, cache = inputs.values(), bench.new_folder()
        for state in ("cold", "warm"):
            option = ["-o", bench.new_folder() / "o"] if output else []
            row(f"hmmvc {job}, {state}", bench.run(HMMVC, job, *paths, *option, cache=cache))
        variables = inputs | ({output: bench.new_folder() / "o"} if output else {})
        row(f"make {job}", bench.run("make", job, *(f"{k}={v}" for k, v in variables.items())))
        if job not in ("export", "info"):  # from Python, these are `train` and `Voice.load`
            script = (sys.executable, "-m", "benchmarks.run_api", job, *paths)
            row(f"Python {job}", bench.run(*script, bench.new_folder() / "o"), "no report")
    row("make experiment", bench.run("make", "experiment", f"OUT={bench.new_folder()}"), "demo")


def inputs(bench: Bench) -> None:
    """48 kHz recordings, and recordings without transcripts."""
    bench.reference_voice()
    heading("Other inputs")
    english, german = bench.corpora / "kathleen", bench.corpora / "de/kerstin"
    cost, voice = bench.train(english / "train", german / "train", "--trg-language", "de")
    row("train, 48 kHz, two languages", cost, _minutes(english / "train", german / "train"))
    _use(bench, "48 kHz", voice, english / "train", english / "test", english / "test")

    bare = [
        material.linked(bench, material.utterances_of(folder), transcripts=False)
        for folder in bench.reference_pair("train")
    ]
    cost, voice = bench.train(*bare)
    row("train, no transcripts", cost, _minutes(*bare))
    _convert(bench, "no transcripts", voice, bench.reference_pair("test")[0])
    row("check, no transcripts", bench.run(HMMVC, "check", bare[0]), _minutes(bare[0]))


def live(bench: Bench) -> None:
    """An hour of 10 ms blocks through a stream."""
    voice = bench.train(None, bench.corpora / "kathleen/train")[1]  # it has a high band
    command = [sys.executable, "-m", "benchmarks.live", voice, bench.corpora / "de/kerstin/train"]
    subprocess.run(command, cwd=ROOT, check=True)


def scale(bench: Bench) -> None:
    """Training on 100 minutes and on a tenth of them, with and without transcripts."""
    bench.reference_voice()
    speech = material.large_corpus(bench)
    heading("Ten times the speech (one speaker's sentences, dealt out as source and target)")
    for transcripts in (True, False):
        name, walls_s = "train" if transcripts else "train, no transcripts", []
        for step in (20, 2):
            pair = [material.linked(bench, speech[side::step], transcripts) for side in (0, 1)]
            cost, voice = bench.train(*pair, "--language", bench.large_language)
            walls_s.append(cost.wall_s)
            growth = f"; {walls_s[1] / walls_s[0]:.1f} x as long" if walls_s[1:] else ""
            size_mb = voice.stat().st_size / 2**20
            row(name, cost, f"{_minutes(*pair)}; voice of {size_mb:.1f} MB{growth}")


def large(bench: Bench) -> None:
    """Convert, align, check and evaluate on 100 minutes."""
    speech = material.large_corpus(bench)
    whole, *halves = (material.linked(bench, part) for part in (speech, speech[::2], speech[1::2]))
    heading("A large corpus")
    _use(bench, "large", bench.reference_voice(), whole, *halves, bench.large_language)


def video(bench: Bench) -> None:
    """A 10-minute MP4 with no ffmpeg on PATH, and how far its sentences move."""
    # In a process of its own, since a child inherits its parent's peak of memory.
    script, folder = [sys.executable, "-m", "benchmarks.video", bench.clip()], bench.new_folder()
    subprocess.run([*script, folder / "film.mp4"], cwd=ROOT, check=True)
    heading("A video of 10 min")
    paths = bench.reference_voice(), folder / "film.mp4", "-o", folder / "new.mp4"
    cost = bench.run(HMMVC, "convert", *paths, PATH="")
    row("convert", cost, subprocess.check_output([*script, paths[-1]], cwd=ROOT, text=True).strip())


def long(bench: Bench) -> None:
    """Converting one 60-minute file, and aligning it against one transcript."""
    voice = bench.reference_voice()
    recording = material.joined(bench, material.large_corpus(bench), duration_s=3600)
    heading(f"One file of {_minutes(recording)}")
    folder = bench.new_folder()
    cost = bench.run(HMMVC, "convert", voice, recording, "-o", folder)
    before, after = (soundfile.info(path).frames for path in recordings(recording, folder))
    row("convert", cost, f"{before:,} samples in, {after:,} out")
    options = ("-o", bench.new_folder(), "--language", bench.large_language)
    row("align", bench.run(HMMVC, "align", recording, *options))


def _use(
    bench: Bench,
    kind: str,
    voice: Path,
    corpus: Path,
    source: Path,
    target: Path,
    language: str = "en-us",
) -> None:
    _convert(bench, kind, voice, corpus)
    for job, paths in (("align", [corpus]), ("check", [corpus]), ("evaluate", [source, target])):
        model = [voice] if job == "evaluate" else []
        output = [] if job == "check" else ["-o", bench.new_folder()]
        cost = bench.run(HMMVC, job, *model, *paths, *output, "--language", language)
        row(f"{job}, {kind}", cost, _minutes(*paths))


def _convert(bench: Bench, kind: str, voice: Path, speech: Path) -> None:
    cost = bench.convert(voice, speech)
    speed = seconds(speech) / cost.cpu_s
    row(f"convert, {kind}", cost, f"{_minutes(speech)}; {speed:.0f} x real time a core")


def _median(costs: list[Cost]) -> Cost:
    return sorted(costs)[len(costs) // 2]


def _minutes(*paths: Path) -> str:
    return f"{seconds(*paths) / 60:.1f} min"
