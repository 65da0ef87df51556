"""Filtering each column of a stream of frames over time."""

import numpy as np

from hmmabn.arithmetic import fast_kernel


@fast_kernel
def filtered(window: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """(frames, columns) from a Context's window and each column's (before + 1 + after,) taps."""
    sums = np.zeros((len(window) - len(taps) + 1, window.shape[1]), np.float32)
    for frame in range(len(sums)):
        for tap in range(len(taps)):
            for column in range(window.shape[1]):
                sums[frame, column] += taps[tap, column] * window[frame + tap, column]
    return sums


def minimum_phase(taps: np.ndarray, count: int) -> np.ndarray:
    """So many taps that need no later frame, and have the same gain at each speed."""
    size = 8 * len(taps)
    cepstrum = np.fft.irfft(np.log(np.abs(np.fft.rfft(taps, size, axis=0)) + 1e-6), axis=0)
    cepstrum[1 : size // 2] *= 2
    cepstrum[size // 2 + 1 :] = 0
    causal = np.fft.irfft(np.exp(np.fft.rfft(cepstrum, axis=0)), axis=0)[:count]
    causal[0] += taps.sum(axis=0) - causal.sum(axis=0)  # what is steady keeps its exact gain
    return causal[::-1]
