"""Running a whole process, and what it cost."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
HMMVC = Path(sys.executable).with_name("hmmvc")
KEPT = ROOT / "out" / "bench"  # the peers' environments and results


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


@dataclass(frozen=True)
class Bench:
    corpora: Path
    scratch: Path
    large: Path | None
    large_language: str
    reuse: bool

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def run(self, *command: object, cache: Path | None = None, **variables: object) -> Cost:
        """The cost of a command, start-up included. Without `cache`, the feature cache is empty."""
        variables |= {"HMMVC_CACHE": cache or self.new_folder()}
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        words = list(map(str, command))
        with tempfile.TemporaryFile("w+") as log:
            start_s = time.perf_counter()
            process = subprocess.Popen(words, cwd=ROOT, env=environment, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            wall_s = time.perf_counter() - start_s
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                log.seek(0)
                sys.exit(f"{' '.join(words)} failed:\n{log.read()}")
        units_per_mb = 2**20 if sys.platform == "darwin" else 2**10
        return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / units_per_mb)

    def train(self, source: Path | None, target: Path, *options: str) -> tuple[Cost, Path]:
        voice = self.new_folder() / "bench.voice"
        return self.run(
            HMMVC, "train", *filter(None, (source, target)), "-o", voice, *options
        ), voice

    def convert(self, voice: Path, *inputs: Path) -> Cost:
        return self.run(HMMVC, "convert", voice, *inputs, "-o", self.new_folder())

    def reference_voice(self) -> Path:
        """Training and using it once also leaves Numba's compiled code on disk."""
        voice = self.scratch / "reference.voice"
        if not voice.exists():
            self.run(HMMVC, "train", *self.reference_pair("train"), "-o", voice)
            self.convert(voice, self.clip())
        return voice

    def reference_pair(self, part: str) -> tuple[Path, Path]:
        return self.corpora / "arctic/bdl" / part, self.corpora / "arctic/slt" / part

    def clip(self) -> Path:
        """The source's test sentence that is closest to three seconds long."""
        return min(recordings(self.reference_pair("test")[0]), key=lambda p: abs(seconds(p) - 3))


def recordings(*folders: Path) -> list[Path]:
    from pipeline.corpus.discovery import find_audio

    return [path for folder in folders for path in find_audio(folder).values()]


def seconds(*paths: Path) -> float:
    import soundfile

    return sum(soundfile.info(path).duration for path in recordings(*paths))


def heading(title: str) -> None:
    print(f"\n### {title}\n\n| Run | Wall s | CPU s | Peak MB | |\n|---|--:|--:|--:|---|")


def row(name: str, cost: Cost, remark: str = "") -> None:
    print(f"| {name} | {cost.wall_s:.2f} | {cost.cpu_s:.2f} | {cost.peak_mb:.0f} | {remark} |")
