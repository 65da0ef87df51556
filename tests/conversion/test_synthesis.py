"""The synthesiser, on frames whose sound is known."""

import numpy as np
import pytest

from pipeline.clock import HOP
from pipeline.features import cepstra
from pipeline.features.encoder_input import MASK_BANDS
from pipeline.features.excitation import BREATH_HZ
from pipeline.streaming import Tape
from pipeline.synthesis.harmonics import HIGHEST_HZ, Harmonics
from pipeline.synthesis.records import VocoderFrames
from pipeline.synthesis.vocoder import Vocoder
from tests.sounds import RATE, band_decibels


def test_harmonics_equal_a_plain_sum_of_cosines():
    f0_hz, bins_hz, harmonics = 187.3, np.tile(cepstra.BINS_HZ.astype("f"), (5, 1)), Harmonics()
    ours = [harmonics(np.full(5, f0_hz), -bins_hz / 2_000, bins_hz / 900) for _ in range(2)]
    times_s = np.arange(10 * HOP) / RATE
    plain = sum(
        np.exp(-hz / 2_000) * np.cos(2 * np.pi * hz * times_s + hz / 900)
        for hz in np.arange(f0_hz, HIGHEST_HZ, f0_hz)
    )
    plain *= 2 * np.sqrt(f0_hz / RATE) * np.interp(times_s, (0.005, 0.01), (0, 1))
    np.testing.assert_allclose(np.concatenate(ours), plain, atol=1e-4)


def test_a_harmonic_glides_through_the_geometric_mean_of_two_frames():
    """Halfway through the last step, a whole number of periods have gone by."""
    below_second = np.where(cepstra.BINS_HZ < 300, 0, -30)
    levels, angles = np.array([0, 0, 2], "f")[:, None], np.array([0, 0, 2.4], "f")[:, None]
    amplitudes = (levels + below_second).astype("f")
    made = Harmonics()(np.full(3, 200.0), amplitudes, angles + 0 * amplitudes)
    assert made[2 * HOP + HOP // 2] / made[2 * HOP] == pytest.approx(np.e * np.cos(1.2), rel=1e-3)


def test_breath_lies_between_the_harmonics_and_not_under_the_first():
    count = 200
    frames = VocoderFrames(
        f0_hz=np.full(count, 400.0),
        cepstra=np.zeros((count, cepstra.COEFFICIENTS), "f"),
        high_band=np.zeros((count, 0), "f"),
        breath_db=np.full((count, len(BREATH_HZ)), -10, "f"),
        mask=np.ones((count, MASK_BANDS), "f"),
        strength=np.ones(count, "f"),
        passed=np.zeros(count, "f"),
        origins=np.arange(count),
    )
    made = Vocoder(Tape())(frames)
    assert band_decibels(made, RATE, 20, 120) < band_decibels(made, RATE, 550, 650) - 15
