"""Voiced sound as a sum of harmonics, each with the envelope's amplitude and minimum phase.

This reproduces an envelope more closely than WORLD's pulses do.
"""

import numpy as np

from hmmabn.arithmetic import fast_kernel
from pipeline.clock import ANALYSIS_RATE_HZ, HOP
from pipeline.features.pitch import WIDEST

HIGHEST_HZ = 7_900
_MOST_HARMONICS = int(HIGHEST_HZ / WIDEST.floor_hz)


class Harmonics:
    """Gives the HOP samples that lead up to each frame's centre."""

    def __init__(self) -> None:
        self._pitch_and_phase = np.zeros(2)
        self._roots = np.zeros(_MOST_HARMONICS, np.complex64)  # of the last frame's weights

    def __call__(self, f0_hz: np.ndarray, amplitudes: np.ndarray, phases: np.ndarray) -> np.ndarray:
        """From each frame's pitch or 0, and the (voiced frames, bins) log response."""
        samples = np.zeros((len(f0_hz), HOP), np.float32)
        _play(f0_hz, amplitudes, phases, self._pitch_and_phase, self._roots, samples)
        return samples.ravel()


@fast_kernel
def _play(
    f0_hz: np.ndarray,
    log_amplitudes: np.ndarray,
    phases: np.ndarray,
    state: np.ndarray,
    roots: np.ndarray,
    samples: np.ndarray,
) -> None:
    """The sound is a polynomial in exp(i phase) whose weights glide, summed by Horner's rule.

    Each passes through the geometric mean of two frames'. A straight line would sound before an
    onset, and would cut the corner where a moving formant turns the phase.
    """
    x, y, real, imaginary, leaving, arriving = np.empty((6, HOP), np.float32)
    for n in range(HOP):
        leaving[n], arriving[n] = max(1 - 2 * n / HOP, 0), max(2 * n / HOP - 1, 0)
    bins_per_hz, voiced = 2 * (phases.shape[1] - 1) / ANALYSIS_RATE_HZ, 0
    for frame in range(len(f0_hz)):
        was_hz, now_hz = state[0], f0_hz[frame]
        if was_hz == 0 and now_hz == 0:
            continue
        first_hz, last_hz = was_hz or now_hz, now_hz or was_hz
        phase = state[1] if was_hz else 0.0  # so that rounding cannot add up for long
        step = 2 * np.pi * first_hz / ANALYSIS_RATE_HZ
        bend = 2 * np.pi * (last_hz - first_hz) / ANALYSIS_RATE_HZ / HOP
        point, turn, swerve = np.exp(1j * phase), np.exp(1j * step), np.exp(1j * bend)
        for n in range(HOP):
            x[n], y[n], real[n], imaginary[n] = point.real, point.imag, 0, 0
            point, turn = point * turn, turn * swerve
        state[0], state[1] = now_hz, (phase + HOP * (step + bend * (HOP - 1) / 2)) % (2 * np.pi)

        gain, half = np.float32((4 * now_hz / ANALYSIS_RATE_HZ) ** 0.25), np.float32(0.5)
        for harmonic in range(min(int(HIGHEST_HZ / min(first_hz, last_hz)), len(roots)), 0, -1):
            was, now = roots[harmonic - 1], np.complex64(0)
            if now_hz and harmonic * now_hz <= HIGHEST_HZ:
                place = harmonic * now_hz * bins_per_hz
                k, share = int(place), np.float32(place - int(place))
                level, angle = log_amplitudes[voiced], phases[voiced]
                size = gain * np.exp(half * (level[k] + share * (level[k + 1] - level[k])))
                turned = half * (angle[k] + share * (angle[k + 1] - angle[k]))
                now = np.complex64(complex(size * np.cos(turned), size * np.sin(turned)))
            roots[harmonic - 1], middle = now, was * now
            before, after = was * was - middle, now * now - middle
            for n in range(HOP):
                a = real[n] + middle.real + leaving[n] * before.real + arriving[n] * after.real
                b = imaginary[n] + middle.imag + leaving[n] * before.imag + arriving[n] * after.imag
                real[n], imaginary[n] = a * x[n] - b * y[n], a * y[n] + b * x[n]
        for n in range(HOP):
            samples[frame, n] = real[n]
        voiced += now_hz > 0
