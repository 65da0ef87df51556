"""Built speakers, whose boundaries and scores the tests know by heart."""

import dataclasses
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from benchmarks.studio_driver import launch_chromium
from pipeline.clock import edges_to_seconds, frame_count
from pipeline.config import Settings
from pipeline.corpus.reading import open_utterance
from pipeline.corpus.records import Corpus, Dropped
from pipeline.features.records import Features
from pipeline.phones.records import Alignment, Scores, Speaker
from pipeline.survey import Survey
from pipeline.text.records import Word
from pipeline.training.records import FramePairs, Matching
from pipeline.voice_file import Origin
from tests.reports.browsing import NOTE_PLAYS, settled

RATE_HZ = 16_000


class Builder:
    """Every second is a pause, "see" from 0.195 s, "me" from 0.495 s, and a pause from 0.795 s."""

    def __init__(self, root):
        self.root = root

    def recording(self, file, seconds=1, name=None):
        path = self.root / file
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, 0.3 * np.sin(np.arange(seconds * RATE_HZ) * 0.2), RATE_HZ)
        return open_utterance(path, name or file.rpartition(".")[0])

    def untranscribed(self, utterance, snr_db=40):
        frames = frame_count(utterance.sample_count, RATE_HZ)
        level_db = np.where(np.arange(frames) % 100 < 20, -20.0 - snr_db, -20.0)
        return utterance, Features(np.zeros((frames, 20)), level_db, 0.0), None, None, None

    def aligned(self, utterance, badness=0.1, wrong_second=None, words=("see", "me"), vowel="i"):
        """In `wrong_second` the second word fits badly, and is excluded."""
        seconds, features = round(utterance.duration_s), self.untranscribed(utterance)[1]
        starts = np.add.outer(100 * np.arange(seconds), [0, 20, 30, 50, 60, 80]).ravel()
        owners = np.add.outer(2 * np.arange(seconds), [0, 0, 0, 1, 1, 0]).ravel()
        phones = ("", "s", vowel, "m", vowel, "") * seconds
        owners[np.array(phones) == ""] = -1
        frames = len(features.level_db)
        edges = np.append(starts, frames)
        times_s = edges_to_seconds(edges, utterance.duration_s)
        alignment = Alignment(
            phones, edges, words * seconds, owners, np.zeros(frames, int), times_s
        )
        wrong = owners == (-2 if wrong_second is None else 2 * wrong_second + 1)
        posterior = np.where(wrong, 0.0, 0.9)
        scores = Scores(
            fit=np.where(wrong, -9.0, np.tile([0, -1, -4, 0, 0, 0], seconds)),
            posterior=posterior,
            posterior_low=posterior / 2,
            posterior_high=posterior + 0.005,
            duration_z=np.where(wrong, -3.5, 0.5),
            at_minimum_length=wrong,
            excluded=tuple("wrong words" if each else "" for each in wrong),
            snr_db=40.0,
            clipped_share=0.0,
            badness=badness,
            flags=("wrong words",) if wrong.any() else (),
        )
        said = (Word(words[0], (("s", vowel),), guessed=words[0] != "see"), Word(words[1], ((),)))
        spoken = dataclasses.replace(utterance, text=" ".join(words * seconds))
        return spoken, features, said * seconds, alignment, scores

    def speaker(self, results, **corpus):
        utterances, *columns = zip(*results, strict=True)
        return Speaker(Corpus(self.root, "en-us", utterances, **corpus), *columns, (-50, -44, -43))

    def training(self, source, target, phones=(), units=((), ())):
        pitch = SimpleNamespace(floor_hz=70.4, median_hz=120.0, ceiling_hz=250.0)
        pairs = FramePairs(np.arange(1234), np.arange(1234))
        return SimpleNamespace(
            voice=SimpleNamespace(
                source_pitch=pitch,
                target_pitch=pitch,
                origin=Origin("0.2.0", Settings()),
                convert=lambda samples, rate: samples[::-1],
            ),
            surveys=dict.fromkeys(["source", "target"], Survey(40.0, 28.0, ())),
            source=source,
            target=target,
            matching=source and Matching("Matched by a built route.", pairs, phones, 0, *units),
        )


@pytest.fixture
def build(tmp_path):
    return Builder(tmp_path / "corpus")


@pytest.fixture
def untidy(build):
    """A speaker with one utterance of every kind."""
    results = [
        build.aligned(build.recording("fine.wav", 12), badness=0.1),
        build.untranscribed(build.recording("no text.wav")),
        build.aligned(build.recording("one/wrong.wav", 2), badness=3, wrong_second=1),
        build.aligned(build.recording("so-so.flac", 3), badness=0.6),
        build.untranscribed(build.recording("hiss.wav"), snr_db=5),
    ]
    utterance, features, words, _, scores = build.aligned(build.recording("rushed.wav"), 1000)
    results.append((utterance, features, words, None, dataclasses.replace(scores, flags=("long",))))
    dropped = (Dropped("silent", 2.5, "is digital silence"),)
    return build.speaker(results, dropped=dropped, texts_without_audio=("orphan",))


@pytest.fixture(scope="session")
def browser(playwright):
    return launch_chromium(playwright)


@pytest.fixture
def write(tmp_path):
    """Writes a report's files to a folder of their own, and gives the address of its page."""

    def write(files):
        folder = Path(tempfile.mkdtemp(prefix="a report #", dir=tmp_path))
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return (folder / "index.html").as_uri()

    return write


@pytest.fixture
def open_page(browser, write):
    """Opens a report from disk, and afterwards fails on any error or request outside its folder."""
    context, complaints = browser.new_context(offline=True), []
    context.set_default_timeout(20_000)
    context.add_init_script(NOTE_PLAYS)

    def open_(files, width=1200, scheme="light"):
        address, page = write(files), context.new_page()
        allowed = "data:", address.removesuffix("index.html")
        page.on("request", lambda r: r.url.startswith(allowed) or complaints.append(r.url))
        page.on("console", lambda m: "ERR_FILE_NOT_FOUND" in m.text or complaints.append(m.text))
        page.on("pageerror", complaints.append)
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=scheme)
        page.goto(address)
        return settled(page)

    yield open_
    context.close()
    assert not complaints
