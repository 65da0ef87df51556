import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from pipeline import cli


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def hmmvc():
    """Run a command in this process, which saves its start-up. Bad input raises."""

    def run(*arguments):
        result = CliRunner().invoke(cli.hmmvc, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run


@pytest.fixture
def start():
    """Start the installed command as a process of its own."""
    processes = []

    def start(*arguments, variables=None, **options):
        command = [Path(sys.executable).with_name("hmmvc"), *arguments]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        environment = os.environ | (variables or {})
        processes.append(subprocess.Popen(command, env=environment, **streams, **options))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def clip(demo):
    """Put one of the source's held-out sentences at a path, in the format of its suffix."""

    def clip(path, number=1, seconds=1):
        samples, rate_hz = soundfile.read(demo / "john" / "test" / f"both_{number:02}.flac")
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, np.resize(samples, round(seconds * rate_hz)), rate_hz)
        return Path(path)

    return clip


def copied(folders):
    return [Path(shutil.copytree(each, name)) for each, name in zip(folders, "ab", strict=True)]


@pytest.fixture
def pair(small_pair):
    """A copy of the small corpora that a test may change."""
    return copied(small_pair)


@pytest.fixture
def quick_pair(short_pair):
    """The same of the short ones."""
    return copied(short_pair)


@pytest.fixture
def contents():
    """Every visible file under a folder, by its name."""

    def contents(folder):
        files = [path for path in sorted(Path(folder).rglob("[!.]*")) if path.is_file()]
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}

    return contents
