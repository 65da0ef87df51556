"""Voiced sound as a sum of harmonics, each with the envelope's amplitude and minimum phase.

This reproduces an envelope more closely than WORLD's pulses do.
"""

import numba
import numpy as np

from pipeline.clock import ANALYSIS_RATE_HZ, HOP

HIGHEST_HZ = 7_900


def harmonics(f0_hz: np.ndarray, response: np.ndarray, sample_count: int) -> np.ndarray:
    """Samples from (frames,) pitch without gaps and a (frames, bins) complex log response.

    A frame whose response is -inf is silent.
    """
    places = np.arange(-HOP, len(f0_hz) * HOP) / HOP
    pitch_hz = np.interp(places, np.arange(len(f0_hz)), f0_hz)
    angles = (2 * np.pi * (np.cumsum(pitch_hz) / ANALYSIS_RATE_HZ % 1)).astype(np.float32)
    samples = np.zeros(len(angles), np.float32)
    _add_frames(f0_hz, response, np.cos(angles), np.sin(angles), samples)
    return samples[HOP : HOP + sample_count]


@numba.njit(cache=True, nogil=True, fastmath={"contract"})
def _add_frames(
    f0_hz: np.ndarray,
    response: np.ndarray,
    cosines: np.ndarray,
    sines: np.ndarray,
    samples: np.ndarray,
) -> None:
    """Each frame is a polynomial in exp(i phase), summed by Horner's rule and faded in and out."""
    real, imaginary = np.empty(2 * HOP, np.float32), np.empty(2 * HOP, np.float32)
    bins_per_hz = 2 * (response.shape[1] - 1) / ANALYSIS_RATE_HZ
    for frame in range(len(f0_hz)):
        if response[frame, 0].real == -np.inf:
            continue
        x, y, out = cosines[frame * HOP :], sines[frame * HOP :], samples[frame * HOP :]
        for n in range(2 * HOP):
            real[n] = imaginary[n] = 0
        for harmonic in range(int(HIGHEST_HZ / f0_hz[frame]), 0, -1):
            place = harmonic * f0_hz[frame] * bins_per_hz
            below, above = response[frame, int(place)], response[frame, int(place) + 1]
            weight = np.complex64(np.exp(below + (place - int(place)) * (above - below)))
            for n in range(2 * HOP):
                a, b = real[n] + weight.real, imaginary[n] + weight.imag
                real[n], imaginary[n] = a * x[n] - b * y[n], a * y[n] + b * x[n]
        gain = 2 * np.sqrt(f0_hz[frame] / ANALYSIS_RATE_HZ)
        for n in range(2 * HOP):
            out[n] += gain * real[n] * (1 - abs(n - HOP) / HOP)
