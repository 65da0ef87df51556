"""MFCCs, written out because importing librosa takes longer than converting a clip."""

from functools import cache

import numpy as np
import scipy.fft

from pipeline.clock import ANALYSIS_RATE_HZ, HOP

COEFFICIENTS = 20
BANDS = 40
WINDOW = 400
FFT_SIZE = 512
FLOOR = 1e-12
AUDIBLE_RANGE_DB = 30
USABLE_SHARE = 0.925  # of the band below half the rate: resamplers roll off above it
BINS_HZ = np.fft.rfftfreq(FFT_SIZE, 1 / ANALYSIS_RATE_HZ)
_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
_POWER_SCALE = 2 / (FFT_SIZE * (_HANN @ _HANN))


def corners_hz(bands: int = BANDS) -> np.ndarray:
    """(bands + 2,) evenly spaced on the HTK mel scale."""
    return 700 * np.expm1(np.linspace(np.log1p(60 / 700), np.log1p(7400 / 700), bands + 2))


def power_spectra(samples: np.ndarray) -> np.ndarray:
    """(frames, bins) from samples at the analysis rate. A row sums to the frame's mean square."""
    padded = np.pad(samples.astype(np.float32, copy=False), WINDOW // 2)
    return window_spectra(np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP])


def window_spectra(windows: np.ndarray) -> np.ndarray:
    """The same from each frame's (frames, WINDOW) samples."""
    spectra = scipy.fft.rfft((windows - windows.mean(axis=1, keepdims=True)) * _HANN, FFT_SIZE)
    return (spectra.real**2 + spectra.imag**2) * _POWER_SCALE


@cache
def mel_bank(bands: int = BANDS) -> np.ndarray:
    """(bins, bands) triangles."""
    corners = corners_hz(bands)
    triangles = [np.interp(BINS_HZ, corners[k : k + 3], [0, 1, 0]) for k in range(bands)]
    return np.stack(triangles, axis=1).astype(np.float32)


def mfcc(power: np.ndarray) -> np.ndarray:
    return scipy.fft.dct(np.log(power @ mel_bank() + FLOOR), norm="ortho")[:, :COEFFICIENTS]


def log_bands(cepstra: np.ndarray) -> np.ndarray:
    """(frames, BANDS) the smooth log mel spectrum that MFCCs describe."""
    return scipy.fft.idct(cepstra.astype(np.float32, copy=False), n=BANDS, norm="ortho")


def level_db(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power.sum(axis=1) + FLOOR)


def bands_heard(rate_hz: int) -> int:
    """How many of the mel bands a recording at this rate fills."""
    return int(np.count_nonzero(corners_hz()[2:] <= USABLE_SHARE * rate_hz / 2 + 1))


def audible(level_db: np.ndarray) -> np.ndarray:
    """Which frames are loud enough to be speech; never none."""
    noise_db, speech_db = np.percentile(level_db, [5, 99])
    return level_db >= max(speech_db - AUDIBLE_RANGE_DB, noise_db + 0.3 * (speech_db - noise_db))


def speech_level_db(levels_db: np.ndarray) -> float:
    """The level of the frames that are not pauses."""
    return float(10 * np.log10(np.mean(10 ** (levels_db[audible(levels_db)] / 10))))


def a_weights(hz: np.ndarray) -> np.ndarray:
    """The ear's weight for power: at equal plain power, a strong fundamental is quieter."""
    squares = hz**2
    poles = (squares + 20.6**2) ** 2 * (squares + 107.7**2) * (squares + 737.9**2)
    return 1.585 * squares**4 / (poles * (squares + 12_194.0**2) ** 2) * 12_194.0**4
