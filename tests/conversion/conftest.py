import numpy as np
import pytest

from pipeline import Reading, Voice, read_corpus
from pipeline.audio.files import read_samples
from pipeline.audio.resampling import resample
from tests.sounds import RATE


@pytest.fixture(scope="session")
def voice(small_voice):
    return Voice.load(small_voice)


@pytest.fixture(scope="session")
def held_out(demo):
    """The source's and the target's readings of the same sentences, at RATE."""
    return [
        [
            resample(read_samples(each), each.rate_hz, RATE)
            for each in read_corpus(demo / speaker / "test", Reading()).utterances[:3]
        ]
        for speaker in ("john", "ljspeech")
    ]


@pytest.fixture(scope="session")
def speech(held_out):
    return np.concatenate(held_out[0][:2])


@pytest.fixture(scope="session")
def alone(target_only_voice):
    return Voice.load(target_only_voice)


@pytest.fixture(scope="session")
def stranger(demo):
    """Sentences of a woman whom no voice was trained on."""
    return [read_samples(each) for each in read_corpus(demo / "cori/test", Reading()).utterances]
