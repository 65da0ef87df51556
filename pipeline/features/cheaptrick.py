"""The spectral envelope by CheapTrick (Morise, 2015), straight to mel-cepstra.

WORLD's own takes one frame at a time in double precision, and is several times slower.
"""

from functools import cache

import numpy as np
import scipy.fft

from hmmabn.arithmetic import fast_kernel
from pipeline.clock import ANALYSIS_RATE_HZ
from pipeline.features import cepstra

LOWEST_HZ = 48  # the window of three periods must fit the FFT
RECOVERY = 0.15  # of the contrast between neighbouring harmonics, which smoothing takes away
_BLOCK_FRAMES = 128  # their spectra stay in the cache
_QUEFRENCIES = np.arange(len(cepstra.BINS_HZ), dtype=np.float32)  # samples


def envelopes(low: np.ndarray, centres: np.ndarray, f0_hz: np.ndarray) -> np.ndarray:
    """(frames, COEFFICIENTS) about each centre, which counts samples at the analysis rate."""
    periods, ones = ANALYSIS_RATE_HZ / np.maximum(f0_hz, LOWEST_HZ, dtype=float), np.ones_like(low)
    found = np.empty((len(centres), cepstra.COEFFICIENTS), np.float32)
    for start in range(0, len(centres), _BLOCK_FRAMES):
        block = slice(start, start + _BLOCK_FRAMES)
        where = centres[block].astype(float), 1.5 * periods[block]
        rows, windows = hann_windowed(low, *where), hann_windowed(ones, *where)
        rows -= windows * (rows.sum(axis=1) / (windows.sum(axis=1) + 1e-9))[:, None]
        power = _smoothed(np.abs(scipy.fft.rfft(rows)) ** 2, cepstra.FFT_SIZE / periods[block])
        turns = _QUEFRENCIES / periods[block, None].astype(np.float32)
        lifter = np.sinc(turns) * (1 + 2 * RECOVERY * (1 - np.cos(2 * np.pi * turns)))
        found[block] = (scipy.fft.dct(np.log(power + 1e-14), type=1) * lifter) @ _to_mel_cepstra()
    return found


@cache
def _to_mel_cepstra() -> np.ndarray:
    """Made in double precision, or the number of BLAS threads would show in every result."""
    log_amplitudes = 0.5 * scipy.fft.idct(np.eye(len(_QUEFRENCIES)), type=1)
    return cepstra.from_log_amplitudes(log_amplitudes).astype(np.float32)


@fast_kernel
def hann_windowed(low: np.ndarray, centres: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    """(frames, FFT_SIZE) under windows of unit energy, which reach so far from their centres."""
    rows = np.zeros((len(centres), cepstra.FFT_SIZE), np.float32)
    for frame in range(len(centres)):
        centre, reach = centres[frame], reaches[frame]
        first, stop = max(int(np.ceil(centre - reach)), 0), min(int(centre + reach) + 1, len(low))
        sweep, hann = np.exp(1j * np.pi / reach), np.exp(1j * np.pi * (first - centre) / reach)
        origin, scale = int(np.floor(centre)) - cepstra.FFT_SIZE // 2, (3 * reach) ** -0.5
        for n in range(first, stop):
            rows[frame, n - origin] = low[n] * (1 + hann.real) * scale
            hann *= sweep
    return rows


@fast_kernel
def _smoothed(power: np.ndarray, spacings: np.ndarray) -> np.ndarray:
    """Each bin's mean over two thirds of the harmonics' spacing, which is given in bins.

    What lies under the first harmonic is mirrored about half the pitch, so that it has no hole.
    """
    top, means = power.shape[1] - 1, np.empty_like(power)
    row, sums = np.empty(top + 1), np.zeros(3 * top + 2)
    for frame in range(len(power)):
        spacing = spacings[frame]
        whole, part = int(spacing), spacing % 1
        for k in range(top + 1):
            row[k] = power[frame, k]
        for k in range(whole + 1):
            row[k] += (1 - part) * power[frame, whole - k] + part * power[frame, whole - k + 1]
        margin = whole + 1
        for k in range(top + 2 * margin + 1):  # the spectrum is reflected at both ends
            sums[k + 1] = sums[k] + row[top - abs(top - abs(k - margin))]
        low, high = margin + 0.5 - spacing / 3, margin + 0.5 + spacing / 3
        below, above, left, right = sums[int(low) :], sums[int(high) :], low % 1, high % 1
        for k in range(top + 1):
            total = above[k] - below[k] + right * (above[k + 1] - above[k])
            means[frame, k] = max(total - left * (below[k + 1] - below[k]), 0) / (high - low)
    return means
