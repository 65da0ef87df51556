"""The Makefile, in a scratch checkout that borrows this environment."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs make")


@pytest.fixture
def make(request, own_folder):
    shutil.copy(request.config.rootpath / "Makefile", ".")
    for folder in (".venv", "pipeline", "hmmabn", "recipes", "tests", "benchmarks"):
        Path(folder).mkdir()
    Path(".venv/bin").symlink_to(Path(sys.executable).parent)
    for name in ("pyproject.toml", ".venv/installed"):
        Path(name).touch()
    # An outer make would pass its own variables down, and LANGUAGE here is the locale's.
    environment = os.environ | {"MAKEFLAGS": "", "OPTIONS": "", "LANGUAGE": "en_US:en"}

    def make(*arguments, succeeds=True):
        command = ["make", "--old-file=.venv/installed", *arguments]
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert (result.returncode == 0) == succeeds, result.stderr
        return result.stdout + result.stderr

    return make


def test_any_path_trains_and_converts_with_the_newest_voice(make, quick_pair, clip):
    Path("my vocals").mkdir()
    Path("voices").mkdir()
    Path("voices/zzz-older.voice").write_text("not a voice")
    source, target = quick_pair[0].rename("my vocals/José"), quick_pair[1].rename("it's (2) $x")
    make("train", f"SRC={source}", f"TRG={target}")
    recording, folder = clip('-a "b" `c` #d; $(e.wav'), "$(error f) g\\h"
    make("convert", f"IN={recording}", f"OUT={folder}")
    assert Path(folder, recording.name).is_file()


def test_the_target_alone_trains(make, pair, target_only_voice):
    make("train", f"TRG={pair[1]}", "MODEL=her.voice")
    assert Path("her.voice").read_bytes() == target_only_voice.read_bytes()
    assert "--pipe needs --rate" in make(
        "live", "MODEL=her.voice", "OPTIONS=--pipe", succeeds=False
    )


def test_what_is_missing_is_named(make):
    assert "Give TRG=" in make("train", "SRC=a", succeeds=False)
    assert "No voice under voices/" in make("convert", "IN=a", succeeds=False)


def test_clean_keeps_voices_and_outputs(make):
    kept = [Path("voices/a.voice"), Path("voices/a.report/index.html"), Path("out/a.wav")]
    litter = Path("pipeline/__pycache__/a.pyc")
    for path in [*kept, litter]:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    make("clean")
    assert all(path.exists() for path in kept)
    assert not litter.exists()
