"""Our CheapTrick against WORLD's."""

import numpy as np
import pytest

from pipeline.audio.files import open_recording, read_samples
from pipeline.features import cepstra, cheaptrick, world
from pipeline.features.pitch import SEARCHED, WIDEST, track_pitch
from tests.sounds import RATE, noise


def misses_db(low, centres, f0_hz):
    """Each frame's mel-cepstral distortion from WORLD's envelope, with the level's own."""
    pitch_hz = np.maximum(f0_hz, cheaptrick.LOWEST_HZ)
    power = world.pyworld.cheaptrick(low, pitch_hz, centres / RATE, RATE, fft_size=cepstra.FFT_SIZE)
    misses = cheaptrick.envelopes(low, centres, f0_hz) - cepstra.from_power(power)
    return np.linalg.norm(misses, axis=1) / cepstra.NEPERS_PER_DB


@pytest.mark.parametrize("speaker", ["john", "ljspeech"])
def test_speech_has_worlds_envelope(demo, speaker):
    recording = open_recording(demo / speaker / "test/both_01.flac")
    low = world.low_band(read_samples(recording), recording.rate_hz)
    f0_hz = world.bridged(track_pitch(low, SEARCHED))
    within = slice(4, -4)  # past the ends WORLD holds the last sample, and we have silence
    assert misses_db(low, 160 * np.arange(len(f0_hz)), f0_hz)[within].max() < 0.02


def test_so_has_noise_with_an_offset_at_any_pitch():
    f0_hz = np.geomspace(WIDEST.floor_hz, WIDEST.ceiling_hz, 300)
    centres = 600 + 37 * np.arange(len(f0_hz))
    assert misses_db(noise().astype(float) + 0.1, centres, f0_hz).max() < 0.02


@pytest.mark.parametrize("length", [1, 160, RATE])
def test_silence_is_flat_and_faint_even_past_its_end(length):
    found = cheaptrick.envelopes(np.zeros(length), np.array([0, 160, 2 * RATE]), np.full(3, 200))
    np.testing.assert_allclose(cepstra.log_amplitudes(found), np.log(1e-7), atol=1e-3)
