"""The band below 8 kHz: new harmonics and breath where voiced, the input's own sound elsewhere."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from pipeline.clock import ANALYSIS_RATE_HZ
from pipeline.features import cepstra
from pipeline.features.spectra import overlap_add, short_time_spectra
from pipeline.features.world import BREATH_HZ
from pipeline.synthesis.harmonics import harmonics
from pipeline.synthesis.records import Score

PITCH_SMOOTHING_FRAMES = 0.45
WHITENING_BINS = 7
BREATH_DB = ([0, 2_000, 4_000, 6_000, 8_000], [-40, -25, -12, -6, -3])  # by Hz
USUAL_BREATHINESS_DB = -5.0  # D4C's reading that this curve stands for
_USUAL_BREATH_DB = np.interp(cepstra.BINS_HZ, *BREATH_DB).astype(np.float32)
_BREATH_SHAPE = np.interp(cepstra.BINS_HZ, [0, BREATH_HZ, 8_000], [0.5, 1, 0]).astype(np.float32)


def low_band(score: Score, low: np.ndarray, sample_count: int) -> np.ndarray:
    """Samples at the analysis rate. `low` is the input at that rate."""
    response = _log_response(score.cepstra)
    voiced = score.voiced
    extra_db = np.clip(score.breathiness_db[voiced, None] - USUAL_BREATHINESS_DB, -10, 10)
    breath_db = np.minimum(_USUAL_BREATH_DB + extra_db * _BREATH_SHAPE, -1)
    log_breath = breath_db * cepstra.NEPERS_PER_DB

    # The seed is fixed so that the same input gives the same output.
    noise = np.random.default_rng(0).standard_normal(sample_count, np.float32)
    spectra = np.empty_like(response)
    spectra[voiced] = short_time_spectra(noise, ANALYSIS_RATE_HZ, np.flatnonzero(voiced))
    spectra[voiced] *= _exp(response[voiced] + log_breath)
    spectra[~voiced] = _refiltered(
        low, score.origins[~voiced], response[~voiced], score.depth[~voiced]
    )

    response[voiced] += 0.5 * np.log1p(-np.exp(2 * log_breath))
    response[~voiced] = -np.inf
    f0_hz = np.exp(gaussian_filter1d(np.log(score.f0_hz), PITCH_SMOOTHING_FRAMES))
    aperiodic = overlap_add(spectra, ANALYSIS_RATE_HZ, sample_count)
    return aperiodic + harmonics(f0_hz, response, sample_count)


def _refiltered(
    low: np.ndarray, frames: np.ndarray, response: np.ndarray, depth: np.ndarray
) -> np.ndarray:
    """The input's spectra with their envelopes replaced, which keeps bursts and friction real.

    Each is flattened by its own short window: a longer one would let an onset through too loud.
    """
    spectra = short_time_spectra(low, ANALYSIS_RATE_HZ, frames)
    power = uniform_filter1d(np.abs(spectra) ** 2, WHITENING_BINS, axis=1, mode="mirror")
    own = _log_response(cepstra.from_power(np.maximum(power, 0)))
    return spectra * _exp(depth[:, None] * (response - own))


def _log_response(envelopes: np.ndarray) -> np.ndarray:
    return cepstra.log_amplitudes(envelopes) + np.complex64(1j) * cepstra.minimum_phases(envelopes)


def _exp(logs: np.ndarray) -> np.ndarray:
    """NumPy's complex exp is several times slower than its three real functions."""
    real, imaginary = logs.real.copy(), logs.imag.copy()
    return np.exp(real) * (np.cos(imaginary) + np.complex64(1j) * np.sin(imaginary))
