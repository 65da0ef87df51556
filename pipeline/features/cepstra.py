"""Mel-cepstra of log amplitude: to and from spectra is one matrix product each way."""

import math

import numpy as np

from pipeline.clock import ANALYSIS_RATE_HZ

COEFFICIENTS = 60  # fewer blur the first harmonics, which carry much of a speaker's identity
SOURCE_COEFFICIENTS = 25  # that the published method reads of its source
FFT_SIZE = 1024
WARP = 0.42
NEPERS_PER_DB = math.log(10) / 20
BINS_HZ = np.fft.rfftfreq(FFT_SIZE, 1 / ANALYSIS_RATE_HZ)
_LEVEL_BINS = slice(None, None, 4)  # enough to sum an envelope's power
LEVEL_HZ = BINS_HZ[_LEVEL_BINS]

_ANGLES = np.linspace(0, np.pi, len(BINS_HZ))
_WARPED = _ANGLES + 2 * np.arctan2(WARP * np.sin(_ANGLES), 1 - WARP * np.cos(_ANGLES))
_TURNS = np.outer(np.arange(COEFFICIENTS), _WARPED)
_COSINES, _SINES = np.cos(_TURNS).astype(np.float32), np.sin(_TURNS).astype(np.float32)
_WEIGHTED = np.cos(_TURNS) * np.gradient(_WARPED) * np.r_[0.5, np.ones(len(BINS_HZ) - 2), 0.5]
_FIT = np.linalg.solve(_WEIGHTED @ np.cos(_TURNS).T, _WEIGHTED).T.astype(np.float32)
_TO_LOG_POWER = 2 * _COSINES[:, _LEVEL_BINS]
_UNWEIGHTED = np.ones(len(LEVEL_HZ), np.float32)


def from_power(power: np.ndarray) -> np.ndarray:
    """(frames, COEFFICIENTS) from a (frames, bins) power spectrum."""
    return from_log_amplitudes(0.5 * np.log(power.astype(np.float32) + 1e-14))


def from_log_amplitudes(spectra: np.ndarray) -> np.ndarray:
    """They may stop short of the highest bins, which are then 0."""
    return spectra @ _FIT[: spectra.shape[-1]]


def log_amplitudes(cepstra: np.ndarray) -> np.ndarray:
    return cepstra @ _COSINES


def minimum_phases(cepstra: np.ndarray) -> np.ndarray:
    return -cepstra @ _SINES


def level_db(cepstra: np.ndarray, weights: np.ndarray = _UNWEIGHTED) -> np.ndarray:
    """The level of a sound with each frame's envelope.

    `weights` has a row for each of LEVEL_HZ, and may have a column for each of several levels.
    """
    power = np.exp(cepstra @ _TO_LOG_POWER) @ weights / len(LEVEL_HZ)
    return 10 * np.log10(power + np.float32(1e-30))


def amplified(cepstra: np.ndarray, gain_db: np.ndarray | float) -> np.ndarray:
    louder = cepstra.copy()
    louder[:, 0] += gain_db * NEPERS_PER_DB
    return louder


def sampling(points: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Frequencies evenly spaced on the warped scale, and maps to log amplitudes there and back."""
    warped = (np.arange(points) + 0.5) * np.pi / points
    cosines = np.cos(np.outer(np.arange(COEFFICIENTS), warped)).astype(np.float32)
    return np.interp(warped, _WARPED, BINS_HZ), cosines, cosines.T / np.sum(cosines**2, axis=1)
