import numpy as np
import pytest
import soundfile
from praatio import textgrid

from pipeline.config import Reading
from pipeline.corpus.reading import read_corpus


class Folder:
    """A corpus under construction."""

    def __init__(self, path):
        self.path = path

    def file(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def audio(self, name, samples=None, rate=16_000, seconds=0.5, **options):
        if samples is None:
            samples = 0.3 * np.sin(np.arange(round(seconds * rate)) * 2 * np.pi * 220 / rate)
        path = self.file(name, b"")
        soundfile.write(path, samples, rate, **options)
        return path

    def textgrid(self, name, tiers, end_s, form="long_textgrid"):
        grid = textgrid.Textgrid()
        for tier, intervals in tiers.items():
            grid.addTier(textgrid.IntervalTier(tier, intervals, 0, end_s))
        path = self.file(name, b"")
        grid.save(str(path), form, includeBlankSpaces=True)
        return path

    def read(self, within="", **settings):
        return read_corpus(self.path / within, Reading(**settings))

    def texts(self, within="", **settings):
        return {one.name: one.text for one in self.read(within, **settings).utterances}


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "my vocals" / "José")
