"""A score becomes samples at the input's rate and loudness, over its whole band, unclipped."""

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from pipeline.audio.resampling import resample
from pipeline.clock import ANALYSIS_RATE_HZ
from pipeline.features import cepstra, mfcc, spectra
from pipeline.features.world import fitted
from pipeline.synthesis import vocoder
from pipeline.synthesis.records import Score

CROSSOVER_HZ = (7_300, 7_800)  # where resampling fades the low band out
SEAM_HZ = (5_000, 7_200)  # the top of the low band, whose gain carries on above it
MOST_HIGH_BAND_GAIN = 3.0  # nepers
CEILING = 0.98
LIMITER_S = 0.01


def render(
    score: Score, samples: np.ndarray, low: np.ndarray, rate_hz: int, sample_count: int
) -> np.ndarray:
    """`samples` is the input, and `low` its band below 8 kHz at the analysis rate."""
    made = vocoder.low_band(score, low, max(sample_count * ANALYSIS_RATE_HZ // rate_hz, 1))
    gain = np.sqrt(_loudness(low, rate_hz) / (_loudness(made, rate_hz) + 1e-30))
    output = fitted(resample(made, ANALYSIS_RATE_HZ, rate_hz), sample_count)
    if rate_hz > ANALYSIS_RATE_HZ:
        output += _high_band(score, samples, rate_hz, sample_count)
    return limited(output * np.float32(gain), rate_hz)


def limited(samples: np.ndarray, rate_hz: int) -> np.ndarray:
    """Turned down smoothly around any peak above CEILING."""
    if np.abs(samples).max(initial=0) <= CEILING:
        return samples
    width = 2 * round(LIMITER_S * rate_hz) + 1
    allowed = CEILING / np.maximum(np.abs(samples), CEILING)
    return samples * uniform_filter1d(minimum_filter1d(allowed, width), width)


def _loudness(low: np.ndarray, rate_hz: int) -> float:
    """Mean A-weighted power: at equal plain power, a voice with a strong fundamental is quieter."""
    bins_hz = np.fft.rfftfreq(mfcc.FFT_SIZE, 1 / ANALYSIS_RATE_HZ)
    squares = bins_hz**2
    poles = (squares + 20.6**2) ** 2 * (squares + 107.7**2) * (squares + 737.9**2)
    weights = squares**4 / (poles * (squares + 12_194.0**2) ** 2) * 12_194.0**4
    return float(mfcc.power_spectra(low).mean(axis=0) @ (weights * (bins_hz < rate_hz / 2)))


def _high_band(score: Score, samples: np.ndarray, rate_hz: int, sample_count: int) -> np.ndarray:
    """The input's own sound above the low band, at the target's level in each band.

    Bands that the target's recordings lacked take the gain of the highest one known.
    """
    heard = spectra.short_time_spectra(samples, rate_hz, score.origins)
    bins_hz = np.fft.rfftfreq(spectra.fft_size(rate_hz), 1 / rate_hz)
    seam = (SEAM_HZ[0] < cepstra.BINS_HZ) & (SEAM_HZ[1] > cepstra.BINS_HZ)
    wanted = 0.5 * np.log(np.exp(2 * cepstra.log_amplitudes(score.cepstra)[:, seam]).mean(axis=1))
    seam_gain = wanted[:, None] - spectra.band_amplitudes(heard, rate_hz, np.array(SEAM_HZ))

    count = min(score.high_band.shape[1], spectra.high_band_count(rate_hz))
    edges_hz = spectra.HIGH_BAND_EDGES_HZ[: count + 1]
    own_gains = score.high_band[:, :count] - spectra.band_amplitudes(heard, rate_hz, edges_hz)
    gains = np.minimum(np.hstack([seam_gain, own_gains]), MOST_HIGH_BAND_GAIN)
    gains *= score.depth[:, None]
    centres_hz = np.append(CROSSOVER_HZ[0], (edges_hz[:-1] + edges_hz[1:]) / 2)
    shapes = np.array(
        [np.interp(bins_hz, centres_hz, row) for row in np.eye(count + 1)], np.float32
    )
    heard *= np.exp(gains @ shapes) * np.interp(bins_hz, CROSSOVER_HZ, [0, 1]).astype(np.float32)
    return spectra.overlap_add(heard, rate_hz, sample_count)
