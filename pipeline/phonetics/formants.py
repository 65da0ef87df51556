"""Formants by linear prediction, with the window, emphasis and order that Praat's have.

Praat resamples to twice the ceiling. We take the same band out of the power spectrum instead
(Makhoul's selective prediction), so one transform serves any ceiling.
"""

import functools

import numpy as np
import scipy.fft

from pipeline.clock import ANALYSIS_RATE_HZ
from pipeline.streaming import Tape

FORMANTS = 3
MAN_HZ, WOMAN_HZ = 5_000.0, 5_500.0  # the usual ceilings, each over five formants
_HIGHEST_MAN_HZ = 145  # of the median pitch; just above it lie both men and women

ORDER = 10
_HALF_WINDOW = round(0.025 * ANALYSIS_RATE_HZ)  # a Gaussian this long is like a Hann of half that
_FFT_SIZE = 1024
_EMPHASIS_FROM_HZ = 50
_MARGIN_HZ = 50  # a pole this near either end of the band only shapes the spectrum's slope
_LAGS = np.abs(np.subtract.outer(np.arange(ORDER), np.arange(ORDER)))


def usual_ceiling_hz(median_pitch_hz: float) -> float:
    """Pitch stands in for the length of the vocal tract."""
    return MAN_HZ if median_pitch_hz <= _HIGHEST_MAN_HZ else WOMAN_HZ


def power_spectra(tape: Tape, times_s: np.ndarray) -> np.ndarray:
    """(times, bins) about each of some rising times."""
    windows = tape.windows(np.rint(times_s * ANALYSIS_RATE_HZ).astype(int), _HALF_WINDOW)
    spectra = scipy.fft.rfft(windows * _window(), _FFT_SIZE)
    return np.square(spectra.real, dtype=float) + np.square(spectra.imag, dtype=float)


def autocorrelations(power: np.ndarray, ceiling_hz: float, rate_hz: int) -> np.ndarray:
    """(times, lags) of the emphasised band under the ceiling, or of what a recording has of it."""
    return power @ _cosines(_top_hz(ceiling_hz, rate_hz))


def formants_hz(lags: np.ndarray, ceiling_hz: float, rate_hz: int) -> np.ndarray:
    """(times, FORMANTS) from `autocorrelations`; NaN where there are fewer."""
    top_hz = _top_hz(ceiling_hz, rate_hz)
    order = 2 * round(ORDER / 2 * top_hz / ceiling_hz)
    lags = lags / np.maximum(lags[:, :1], 1e-30)
    toeplitz = lags[:, _LAGS[:order, :order]] + 1e-9 * np.eye(order)  # silence has a solution too
    companions = np.tile(np.eye(order, k=-1), (len(lags), 1, 1))
    companions[:, 0] = np.linalg.solve(toeplitz, lags[:, 1 : order + 1, None])[..., 0]
    poles_hz = np.angle(np.linalg.eigvals(companions)) / np.pi * top_hz
    poles_hz[(poles_hz < _MARGIN_HZ) | (poles_hz > top_hz - _MARGIN_HZ)] = np.nan
    return np.sort(poles_hz)[:, :FORMANTS]


def _top_hz(ceiling_hz: float, rate_hz: int) -> float:
    return min(ceiling_hz, rate_hz / 2)


@functools.cache
def _window() -> np.ndarray:
    places = np.linspace(-0.5, 0.5, 2 * _HALF_WINDOW)
    return (np.exp(-48 * places**2) - np.exp(-12)).astype(np.float32)


@functools.cache
def _cosines(top_hz: float) -> np.ndarray:
    bins_hz = np.fft.rfftfreq(_FFT_SIZE, 1 / ANALYSIS_RATE_HZ)
    angles = np.pi * bins_hz / top_hz
    pole = np.exp(-np.pi * _EMPHASIS_FROM_HZ / top_hz)
    emphasis = 1 + pole**2 - 2 * pole * np.cos(angles)
    in_band = np.clip((top_hz - bins_hz) / bins_hz[1] + 0.5, 0, 1)
    in_band[0] = 0.5
    return (emphasis * in_band)[:, None] * np.cos(np.outer(angles, np.arange(ORDER + 1)))
