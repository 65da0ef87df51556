"""What a voice's harmonics and breath are like, from windows of two pitch periods.

Such a window is deaf to a harmonic's neighbours. CheapTrick's envelope blurs them together, which
misses the first few by a decibel or more, and those carry much of a speaker's identity.
"""

import numpy as np
import scipy.fft

from hmmabn.arithmetic import fast_kernel
from pipeline.clock import ANALYSIS_RATE_HZ, HOP
from pipeline.features import cepstra
from pipeline.features.cheaptrick import hann_windowed

BREATH_HZ = np.array([0, 500, 1_000, 2_000, 3_000, 4_000, 6_000, 8_000])  # the bands' centres
BREATH_SHAPES = np.array(
    [np.interp(cepstra.BINS_HZ, BREATH_HZ, row) for row in np.eye(len(BREATH_HZ))], np.float32
)
LEAST_BREATH_DB = -40
# Gliding pitch and formants also keep periods from repeating, and synthesis has those already.
BREATH_SHARES_DB = np.array([-6, -12, -10, -8, -5, -3, -2, -2])
EXACT_HZ = (800, 2_000)  # over which the envelope takes over: higher harmonics are unsteady
MOST_CORRECTION_NEPERS = 1.0
SHARPENING = 0.12  # of a harmonic's second difference from frame to frame
_EXACT_BINS = int(np.searchsorted(cepstra.BINS_HZ, EXACT_HZ[1]))
_EXACT_SHARES = np.interp(cepstra.BINS_HZ[:_EXACT_BINS], EXACT_HZ, (1, 0)).astype(np.float32)


def exact_harmonics(
    envelopes: np.ndarray, low: np.ndarray, centres: np.ndarray, f0_hz: np.ndarray
) -> np.ndarray:
    """The cepstra of voiced frames, bent so that they pass through each low harmonic."""
    # A harmonic's peak stands a third higher than the mean over its width.
    measured = np.log(
        0.75 * np.abs(_spectra(low, centres, f0_hz)[:, : 2 * _EXACT_BINS]) ** 2 + 1e-20
    )
    misses = measured / 2 - cepstra.log_amplitudes(envelopes)[:, : 2 * _EXACT_BINS]
    corrections = _through_harmonics(misses, f0_hz / cepstra.BINS_HZ[1], _EXACT_BINS)
    return envelopes + cepstra.from_log_amplitudes(corrections * _EXACT_SHARES)


def sharpening(low: np.ndarray, centres: np.ndarray, f0_hz: np.ndarray) -> np.ndarray:
    """Cepstra to add to voiced frames that will be played one by one.

    The window blurs each onset, and the synthesiser's glide blurs it again. A voice's averaged
    frames have the postfilter to undo that.
    """
    before, own, after = (np.abs(_spectra(low, centres + k * HOP, f0_hz)) for k in (-1, 0, 1))
    gains = 1 + SHARPENING * (2 * own - before - after) / (own + np.float32(1e-10))
    nepers = np.log(np.maximum(gains, np.float32(1e-3)))
    return cepstra.from_log_amplitudes(
        _through_harmonics(nepers, f0_hz / cepstra.BINS_HZ[1], len(cepstra.BINS_HZ))
    )


def breath_db(low: np.ndarray, centres: np.ndarray, f0_hz: np.ndarray) -> np.ndarray:
    """(frames, bands) its share of the power, by how far one period differs from the next."""
    periods = ANALYSIS_RATE_HZ / f0_hz
    before, after = (_spectra(low, centres + side * periods / 2, f0_hz) for side in (-1, 1))
    steps = np.floor(centres + periods / 2) - np.floor(centres - periods / 2)
    turns = np.outer(2 * np.pi * (periods - steps) / ANALYSIS_RATE_HZ, cepstra.BINS_HZ).astype("f")
    shared = (before.conj() * after * (np.cos(turns) + 1j * np.sin(turns))) @ BREATH_SHAPES.T
    first, second = (np.abs(each) ** 2 @ BREATH_SHAPES.T for each in (before, after))
    coherence = np.abs(shared) / (np.sqrt(first) * np.sqrt(second) + np.float32(1e-30))
    return 10 * np.log10(np.maximum(1 - coherence, 10 ** (LEAST_BREATH_DB / 10))) + BREATH_SHARES_DB


def _spectra(low: np.ndarray, centres: np.ndarray, f0_hz: np.ndarray) -> np.ndarray:
    """Their phases count from the whole sample before each centre."""
    return scipy.fft.rfft(hann_windowed(low, centres.astype(float), ANALYSIS_RATE_HZ / f0_hz))


@fast_kernel
def _through_harmonics(misses: np.ndarray, spacings: np.ndarray, count: int) -> np.ndarray:
    """Straight lines from each harmonic's value to the next one's, and level under the first.

    Numba takes seconds to compile `np.interp`, or an assignment to a slice.
    """
    lines, top = np.empty((len(misses), count), np.float32), misses.shape[1] - 1
    for frame in range(len(misses)):
        spacing, below = spacings[frame], 0.0
        for harmonic in range(1, int(count / spacing) + 2):
            place = min(harmonic * spacing, top)
            k = min(int(place), top - 1)
            value = misses[frame, k] + (place - k) * (misses[frame, k + 1] - misses[frame, k])
            value = min(max(value, -MOST_CORRECTION_NEPERS), MOST_CORRECTION_NEPERS)
            slope = (value - below) / spacing if harmonic > 1 else 0.0
            for k in range(int(np.ceil((harmonic - 1) * spacing)), min(int(place) + 1, count)):
                lines[frame, k] = value + slope * (k - harmonic * spacing)
            below = value
    return lines
