from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import scipy.fft

from pipeline.config import PhoneSettings
from pipeline.corpus.records import Corpus, Utterance
from pipeline.features import mfcc
from pipeline.features.records import Features
from pipeline.phones.aligner import align_speaker
from pipeline.text.records import PAUSE, Word
from pipeline.training import load_speaker

RATE_HZ = 16_000
# Each built phone is noise with these resonances in Hz, at this level in dB.
SOUNDS = {
    "a": ((250, 750, 1300, 2600), 0),
    "i": ((280, 2300, 3000), -3),
    "u": ((300, 800), -4),
    "m": ((220, 1100), -9),
    "s": ((5500, 6800), -12),
    "ʃ": ((2800, 4200), -10),
    "ʒ": ((200, 2800, 4200), -10),
    PAUSE: ((), -50),
}


@dataclass
class Clip:
    """Built speech, whose boundaries are known to the sample."""

    samples: np.ndarray
    words: tuple[Word, ...] | None
    phones: list[str]
    edges_s: np.ndarray

    @classmethod
    def of(cls, words, random, seconds=(0.06, 0.16)):
        phones = [PAUSE, *"".join(words), PAUSE]
        parts = [
            _sound(phone, random.uniform(*seconds) if phone else 0.2, random) for phone in phones
        ]
        edges_s = np.cumsum([0, *map(len, parts)]) / RATE_HZ
        said = tuple(Word(word, (tuple(word),)) for word in words)
        return cls(np.concatenate(parts), said, phones, edges_s)

    @classmethod
    def several(cls, count, seed=0, words=5):
        random = np.random.default_rng(seed)

        def word():
            return "".join(
                random.choice(list(kind)) for kind in ("msʃ", "aiu") * random.integers(1, 3)
            )

        return [cls.of([word() for _ in range(words)], random) for _ in range(count)]

    @staticmethod
    def align(clips, models=None, language="en-us", given=None, **settings):
        utterances = tuple(
            Utterance(
                Path(), "", RATE_HZ, len(clip.samples), name=str(i), **(given or {}).get(i, {})
            )
            for i, clip in enumerate(clips)
        )
        spectra = [mfcc.power_spectra(clip.samples) for clip in clips]
        features = [Features(mfcc.mfcc(power), mfcc.level_db(power), 0.0) for power in spectra]
        words = [clip.words for clip in clips]
        corpus = Corpus(Path("built"), language, utterances)
        return align_speaker(corpus, words, features, models, PhoneSettings(**settings))


def _sound(phone, seconds, random):
    resonances_hz, level_db = SOUNDS[phone]
    length = int(seconds * RATE_HZ)
    bins_hz = scipy.fft.rfftfreq(length, 1 / RATE_HZ)
    shape = 0.02 + sum(1 / (1 + ((bins_hz - hz) / (60 + hz / 12)) ** 2) for hz in resonances_hz)
    samples = scipy.fft.irfft(scipy.fft.rfft(random.normal(size=length)) * shape, length)
    return 0.1 * 10 ** (level_db / 20) * samples / samples.std()


@pytest.fixture(scope="session")
def built():
    return Clip


@pytest.fixture(scope="session")
def john(demo):
    return load_speaker(demo / "john" / "train")
