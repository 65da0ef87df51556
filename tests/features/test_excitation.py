import numpy as np
import pytest

from pipeline.features import cepstra, cheaptrick, excitation
from pipeline.synthesis.harmonics import Harmonics
from tests.sounds import RATE, noise, vowel

CENTRES = np.arange(2_000, 14_000, 157)


def amplitudes(samples, f0_hz, count):
    """Of the first harmonics, by least squares over the whole of a steady sound."""
    waves = np.exp(2j * np.pi * f0_hz * np.outer(np.arange(len(samples)), range(1, 20)) / RATE)
    weights = np.linalg.lstsq(np.hstack([waves.real, waves.imag]), samples)[0]
    return np.hypot(*np.split(weights, 2))[:count]


@pytest.mark.parametrize("f0_hz", [123.4, 201.7])
def test_uneven_harmonics_are_played_back_more_closely_than_by_cheaptrick(f0_hz):
    wanted = 0.1 * np.array([1, 0.3, 0.6, 0.25, 0.3, 0.2, 0.2, 0.2, 0.1, 0.1])
    low = np.cos(2 * np.pi * f0_hz * np.outer(np.arange(RATE), range(1, 11)) / RATE) @ wanted
    pitch = np.full(len(CENTRES), f0_hz)

    def miss_db(envelopes):
        steady = np.tile(envelopes.mean(axis=0), (len(pitch), 1))
        made = Harmonics()(pitch, cepstra.log_amplitudes(steady), cepstra.minimum_phases(steady))
        return np.abs(20 * np.log10(amplitudes(made[160:], f0_hz, 4) / wanted[:4])).mean()

    blurred = cheaptrick.envelopes(low, CENTRES, pitch)
    exact = excitation.exact_harmonics(blurred, low, CENTRES, pitch)
    assert miss_db(exact) < min(0.6 * miss_db(blurred), 1)


def test_sharpening_steepens_an_onset_and_leaves_a_steady_sound():
    low = vowel(150).astype(float) * np.where(np.arange(RATE) < 8_000, 0.25, 1)
    centres = np.array([4_000, 7_900, 8_100, 12_000])
    added = excitation.sharpening(low, centres, np.full(4, 150.0))
    early, before, after, late = cepstra.log_amplitudes(added)[:, 10:100].mean(axis=1)
    assert before < -0.1 and after > 0.02
    np.testing.assert_allclose([early, late], 0, atol=0.005)


def test_breath_is_found_in_the_band_that_holds_it():
    pure, pitch = vowel(150.3).astype(float), np.full(len(CENTRES), 150.3)
    spectrum = np.fft.rfft(noise(level=0.01))
    spectrum[:3_000] = 0
    clean, breathy = (
        np.median(excitation.breath_db(low, CENTRES, pitch), axis=0)
        for low in (pure, pure + np.fft.irfft(spectrum))
    )
    assert (clean[:-1] < -30).all()
    np.testing.assert_allclose(breathy[:3], clean[:3], atol=1)
    assert (breathy[5:7] > -20).all()


@pytest.mark.parametrize("count", [128, 256, 257])
def test_lines_through_the_harmonics_equal_numpys(count):
    spacings = np.append(np.geomspace(2.5, 64, 40), [8, 16, 32])
    misses = np.random.default_rng(0).normal(size=(len(spacings), 257)).astype(np.float32)
    lines = excitation._through_harmonics(misses, spacings, count)
    for line, row, spacing in zip(lines, misses, spacings, strict=True):
        places, most = spacing * np.arange(1, 200), excitation.MOST_CORRECTION_NEPERS
        values = np.interp(places, range(len(row)), row).clip(-most, most)
        np.testing.assert_allclose(line, np.interp(range(count), places, values), atol=1e-5)
