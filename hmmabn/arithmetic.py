"""Arithmetic on probabilities too small for a float: logarithms, and wide numbers.

A wide number is a pair of floats worth `mantissa * exp(STEP * level)`. The level is a whole
number, -inf for zero, and the mantissa stays within exp(±STEP / 2). It has the range of a
logarithm, yet a sum takes no exp and no log.
"""

import numba
import numpy as np
from numpy.typing import ArrayLike

kernel = numba.njit(cache=True, nogil=True, error_model="numpy")

STEP = 128.0
_LOWEST_LEVEL = -6  # exp(STEP * -6) is zero as a float
_POWERS = np.exp(STEP * np.arange(_LOWEST_LEVEL + 1, 6))
_UP, _DOWN = np.exp(STEP), np.exp(-STEP)
_LARGEST, _SMALLEST = np.exp(STEP / 2), np.exp(-STEP / 2)


def log(values: ArrayLike) -> np.ndarray:
    """The logarithm, silently -inf at zero."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def log_sum_exp(logs: np.ndarray, axis: int = -1) -> np.ndarray:
    """SciPy has this too, but is slow to import and several times slower to call."""
    top = np.maximum(logs.max(axis, keepdims=True), np.finfo(logs.dtype).min)
    return log(np.exp(logs - top).sum(axis)) + top.squeeze(axis)


def normalise(counts: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    """Distributions along the last axis; a row without counts takes the fallback's."""
    totals = counts.sum(axis=-1, keepdims=True)
    return np.divide(counts, totals, out=np.array(fallback, np.float64), where=totals > 0)


@kernel
def log_add(a: float, b: float) -> float:
    larger, smaller = (a, b) if a > b else (b, a)
    gap = smaller - larger
    return larger + np.log(1.0 + np.exp(gap)) if gap > -37.0 else larger


def widen(logs: np.ndarray) -> np.ndarray:
    """Wide numbers from logarithms, (..., n) to (..., 2, n): mantissas, then levels."""
    wide = np.empty((*logs.shape[:-1], 2, logs.shape[-1]))
    mantissas, levels = wide[..., 0, :], wide[..., 1, :]
    np.rint(logs / STEP, out=levels)
    np.exp(logs - STEP * np.maximum(levels, -1e306), out=mantissas)
    return wide


def narrow(wide: np.ndarray) -> np.ndarray:
    """Logarithms from wide numbers."""
    return log(wide[..., 0, :]) + STEP * wide[..., 1, :]


@kernel
def power(level: float) -> float:
    """exp(STEP * level) for a level under six; zero for the NaN of -inf less -inf."""
    if level == 0.0:
        return 1.0
    return _POWERS[np.uint32(level - _LOWEST_LEVEL - 1)] if level > _LOWEST_LEVEL else 0.0


@kernel
def carry(mantissa: float, level: float) -> tuple[float, float]:
    """Bring a mantissa back into its range."""
    while mantissa < _SMALLEST:
        if mantissa == 0.0:
            return 0.0, -np.inf
        mantissa, level = mantissa * _UP, level - 1.0
    while mantissa > _LARGEST:
        mantissa, level = mantissa * _DOWN, level + 1.0
    return mantissa, level
