import csv
import shutil
import subprocess
from pathlib import Path

import pytest
import soundfile
from click.testing import CliRunner

from pipeline import cli
from pipeline.corpus.textgrids import parse_textgrid


def run_hmmvc(*arguments, status=0):
    result = CliRunner().invoke(cli.hmmvc, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture(scope="session")
def model(small_pair, temporary_cache, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    run_hmmvc("align", small_pair[0], "-o", folder)
    return folder / "phones.model"


class Take:
    """One demo sentence in a folder of its own, and what `align` makes of it."""

    text = "My uncle keeps a jar of foreign coins on the shelf above his stove."

    def __init__(self, folder, recording, model):
        self.folder, self.out, self.model = folder / "corpus", folder / "out", model
        self.folder.mkdir(parents=True)
        self.audio = Path(shutil.copy(recording, self.folder / "take.flac"))
        self.duration_s = soundfile.info(self.audio).duration

    def file(self, name, content):
        (self.folder / name).write_text(content, encoding="utf-8")
        return self.folder / name

    def textgrid(self, tiers, name="take.TextGrid"):
        """From (name, entries) pairs in Praat's short form, with gaps as blanks."""
        lines = ['"ooTextFile"', '"TextGrid"', 0, self.duration_s, "<exists>", len(tiers)]
        for tier, entries in tiers:
            is_points = bool(entries) and len(entries[0]) == 2
            entries = entries if is_points else self.tiled(entries)
            lines += ['"TextTier"' if is_points else '"IntervalTier"', quoted(tier)]
            lines += [0, self.duration_s, len(entries)]
            for *times_s, label in entries:
                lines += [*times_s, quoted(label)]
        return self.file(name, "\n".join(map(str, lines)) + "\n")

    def tiled(self, intervals):
        tiled, reached_s = [], 0.0
        for interval in [*intervals, (self.duration_s, None, None)]:
            if interval[0] > reached_s:
                tiled.append((reached_s, interval[0], ""))
            tiled.append(tuple(interval))
            reached_s = interval[1]
        return tiled[:-1]

    def align(self, *options, corpus=None):
        arguments = [corpus or self.folder, "-o", self.out, "--model", self.model]
        return run_hmmvc("align", *arguments, *options)

    def tiers(self):
        path = self.out / "take.TextGrid"
        grid = parse_textgrid(path.read_text(encoding="utf-8"), path)
        return [(tier.name, list(tier.points or tier.intervals)) for tier in grid.tiers]

    def tier(self, name):
        return [interval for interval in dict(self.tiers())[name] if interval.label]

    def labels(self, name):
        return " ".join(interval.label for interval in self.tier(name))

    def table(self, name):
        with (self.out / name).open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))


def quoted(text):
    return '"' + text.replace('"', '""') + '"'


@pytest.fixture(scope="session")
def new_take(demo, model, tmp_path_factory):
    return lambda: Take(tmp_path_factory.mktemp("take"), demo / "john/train/john_02.flac", model)


@pytest.fixture
def take(new_take):
    return new_take()


@pytest.fixture(scope="session")
def aligned(new_take):
    """The sentence as we align it. Do not change it."""
    take = new_take()
    take.file("take.txt", take.text)
    take.align()
    return take


@pytest.fixture
def hmmvc():
    return run_hmmvc


@pytest.fixture
def praat(tmp_path):
    """Runs a script in the real Praat, and gives the lines that it prints."""
    if not shutil.which("praat"):
        pytest.skip("needs Praat on PATH")

    def run(script):
        (tmp_path / "script.praat").write_text(script, encoding="utf-8")
        command = ["praat", "--run", "--no-pref-files", "--utf8", tmp_path / "script.praat"]
        result = subprocess.run(command, capture_output=True, encoding="utf-8")
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.splitlines()

    return run
