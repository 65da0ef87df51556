"""MFCCs, written out because importing librosa takes longer than converting a clip."""

from functools import cache

import numpy as np
import scipy.fft

from pipeline.clock import ANALYSIS_RATE_HZ, HOP

COEFFICIENTS = 20
BANDS = 40
WINDOW = 400
FFT_SIZE = 512
FLOOR = 1e-10


def power_spectra(samples: np.ndarray) -> np.ndarray:
    """(frames, bins) from samples at the analysis rate. A row sums to the frame's mean square."""
    padded = np.pad(samples.astype(np.float32), WINDOW // 2)
    frames = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP]
    window = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
    spectra = scipy.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * window, FFT_SIZE)
    return (spectra.real**2 + spectra.imag**2) * (2 / (FFT_SIZE * (window @ window)))


@cache
def mel_bank() -> np.ndarray:
    """(bins, bands) triangles, evenly spaced on the HTK mel scale."""
    corners_hz = 700 * np.expm1(np.linspace(*np.log1p(np.array([60, 7400]) / 700), BANDS + 2))
    bins_hz = np.fft.rfftfreq(FFT_SIZE, 1 / ANALYSIS_RATE_HZ)
    triangles = [np.interp(bins_hz, corners_hz[k : k + 3], [0, 1, 0]) for k in range(BANDS)]
    return np.stack(triangles, axis=1).astype(np.float32)


def mfcc(power: np.ndarray) -> np.ndarray:
    return scipy.fft.dct(np.log(power @ mel_bank() + FLOOR), norm="ortho")[:, :COEFFICIENTS]


def level_db(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power.sum(axis=1) + FLOOR)
