"""Arithmetic on probabilities too small for a float: logarithms, and wide numbers.

A wide number is a pair of floats worth `mantissa * exp(STEP * level)`. The level is a whole
number, -inf for zero, and the mantissa stays within exp(±STEP / 2). It has the range of a
logarithm, yet a sum takes no exp and no log.
"""

import atexit
import math
import shutil
import tempfile
from collections.abc import Callable

import numba
import numpy as np
from numpy.typing import ArrayLike


def _compiler(fastmath: bool) -> Callable[[Callable], Callable]:
    """Numba's decorator with a cache, also in a read-only install that has no home to keep one."""
    decorator = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=fastmath)

    def compile_(function: Callable) -> Callable:
        try:
            return decorator(function)
        except RuntimeError:
            vars(numba.config)["CACHE_DIR"] = folder = tempfile.mkdtemp(prefix="hmmabn-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            return decorator(function)

    return compile_


kernel = _compiler(fastmath=False)
fast_kernel = _compiler(fastmath=True)  # for finite numbers only
inlined: Callable[[Callable], Callable] = numba.njit(inline="always")

STEP = 128.0
_LOWEST_LEVEL = -6  # exp(STEP * -6) is zero as a float
_POWERS = np.exp(STEP * np.arange(_LOWEST_LEVEL + 1, 6))
_UP, _DOWN = np.exp(STEP), np.exp(-STEP)
LARGEST, SMALLEST = np.exp(STEP / 2), np.exp(-STEP / 2)
_NEGLIGIBLE_GAP = 37.0  # a term this many nats below another adds nothing to it
_EXP_SERIES = tuple(1 / math.factorial(power) for power in reversed(range(9)))
_ARTANH_SERIES = tuple(1 / (2 * power + 1) for power in reversed(range(15)))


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
def decay(gap: float) -> float:
    """exp(-gap) to within 2e-14, for a gap of at least zero; zero for NaN.

    A series and six squarings let a loop run in SIMD, which a call to exp would prevent.
    """
    value = 0.0
    for coefficient in _EXP_SERIES:
        value = value * (gap / -64.0) + coefficient
    for _ in range(6):
        value *= value
    return value if gap < _NEGLIGIBLE_GAP else 0.0


@kernel
def log_add_in_simd(a: float, b: float) -> float:
    """`log_add` without a branch or a call, by log(1 + x) = 2 artanh(x / (2 + x))."""
    x = decay(abs(a - b))
    z, series = x / (2.0 + x), 0.0
    for coefficient in _ARTANH_SERIES:
        series = series * (z * z) + coefficient
    return (a if a > b else b) + 2.0 * z * series


@kernel
def log_add(a: float, b: float) -> float:
    larger, gap = a if a > b else b, abs(a - b)
    return larger + np.log(1.0 + np.exp(-gap)) if gap < _NEGLIGIBLE_GAP else larger


def widen(logs: np.ndarray) -> np.ndarray:
    """Wide numbers from logarithms: a new first axis holds mantissas, then levels."""
    mantissas, levels = wide = np.empty((2, *logs.shape))
    mantissas[...] = logs
    _split(mantissas.ravel(), levels.ravel())
    np.exp(mantissas, out=mantissas)
    return wide


@kernel
def _split(logs: np.ndarray, levels: np.ndarray) -> None:
    """Take whole steps out of `logs`, into `levels`."""
    for k in range(len(logs)):
        levels[k] = level = np.rint(logs[k] / STEP)
        logs[k] = logs[k] - STEP * level if level > -np.inf else 0.0


def narrow(wide: np.ndarray) -> np.ndarray:
    """Logarithms from wide numbers."""
    return log(wide[0]) + STEP * wide[1]


@kernel
def power(level: float) -> float:
    """exp(STEP * level) for a level under six; zero for the NaN of -inf less -inf."""
    return _POWERS[np.uint32(level - _LOWEST_LEVEL - 1)] if level > _LOWEST_LEVEL else 0.0


@kernel
def shrink(level: float) -> float:
    """`power` for a level of at most zero, by comparisons alone, so that loops run in SIMD."""
    factor = 1.0 if level > -1.0 else _DOWN
    factor = factor if level > -2.0 else _DOWN**2
    factor = factor if level > -3.0 else _DOWN**3
    factor = factor if level > -4.0 else _DOWN**4
    return factor if level > -5.0 else 0.0


@kernel
def carry(mantissa: float, level: float) -> tuple[float, float]:
    """Bring a mantissa within exp(±2.5 STEP) back into its range."""
    for _ in range(2):
        small, large = mantissa < SMALLEST, mantissa > LARGEST
        mantissa *= _UP if small else _DOWN if large else 1.0
        level += -1.0 if small else 1.0 if large else 0.0
    return mantissa, level
