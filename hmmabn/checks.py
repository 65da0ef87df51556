"""The package's errors, and the checks on arrays that its modules share."""

import numpy as np
from numpy.typing import ArrayLike

SUM_TOLERANCE = 1e-6  # admits distributions that were normalised in single precision
NO_PATH = "the observations are impossible: every path through the model has probability zero"


class InconsistentError(ValueError):
    """No distribution has the probabilities that a pattern or a network states."""


class ImpossibleEvidenceError(ValueError):
    """The evidence has probability zero, so no posterior and no best path exist."""


def check_shape(name: str, array: np.ndarray, shape: tuple[int | str, ...]) -> None:
    """Require a shape, in which a string names an axis of any length."""
    if array.ndim != len(shape) or any(
        isinstance(wanted, int) and wanted != found
        for wanted, found in zip(shape, array.shape, strict=True)
    ):
        expected = ", ".join(map(str, shape)) + "," * (len(shape) == 1)
        raise ValueError(f"{name} has shape {array.shape}; expected ({expected})")


def as_finite(name: str, values: ArrayLike, shape: tuple[int | str, ...]) -> np.ndarray:
    try:
        array = np.array(values, dtype=np.float64, order="C")
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array of numbers") from error
    check_shape(name, array, shape)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} contains NaN or infinity")
    array.flags.writeable = False  # what was derived from it would go stale
    return array


def as_distributions(name: str, values: ArrayLike, shape: tuple[int | str, ...]) -> np.ndarray:
    """A copy in which the last axis holds probabilities that sum to one."""
    array = as_finite(name, values, shape)
    if (array < 0).any():
        raise ValueError(f"{name} contains a negative probability, {array.min():g}")
    sums = array.sum(axis=-1).ravel()
    wrong = np.flatnonzero(np.abs(sums - 1) > SUM_TOLERANCE)
    if wrong.size:
        where = f"row {wrong[0]} of {name}" if array.ndim > 1 else name
        raise ValueError(f"{where} must sum to one, but sums to {sums[wrong[0]]:.9g}")
    if np.abs(sums - 1).max(initial=0) > 1e-13:
        return as_finite(name, array / array.sum(axis=-1, keepdims=True), shape)
    return array


def as_floats(values: ArrayLike) -> np.ndarray:
    """Contiguous float32 or float64 values, copied only if they are neither."""
    array = np.asarray(values)
    return np.ascontiguousarray(array, np.float32 if array.dtype == np.float32 else np.float64)


def as_logs(name: str, values: ArrayLike, shape: tuple[int | str, ...]) -> np.ndarray:
    """Logarithms of weights: -inf is legal and means zero."""
    array = as_floats(values)
    check_shape(name, array, shape)
    if not array.max(initial=-np.inf) < np.inf:
        raise ValueError(f"{name} contains NaN or +inf")
    return array


def as_indices(
    name: str, values: ArrayLike, shape: tuple[int | str, ...], limit: int
) -> np.ndarray:
    """Integers below a limit. They are unsigned, which spares kernels a test at each look-up."""
    array = np.asarray(values)
    check_shape(name, array, shape)
    if array.size:
        if array.dtype.kind == "f" and np.isnan(array).any():
            raise ValueError(f"{name} contains NaN")
        if array.dtype.kind not in "iub":
            raise ValueError(f"{name} must be integers, not {array.dtype}")
        if array.min() < 0 or array.max() >= limit:
            raise ValueError(
                f"{name} must lie in 0..{limit - 1}, but range from {array.min()} to {array.max()}"
            )
    return array.astype(np.uint32, order="C")


def as_frames(values: ArrayLike, dimensions: int | str) -> np.ndarray:
    frames = as_floats(values)
    check_not_empty(frames)
    check_shape("observations", frames, ("frames", dimensions))
    if not np.isfinite(frames).all():
        raise ValueError("observations contain NaN or infinity")
    return frames


def check_not_empty(sequence: np.ndarray) -> None:
    if sequence.ndim and not len(sequence):
        raise ValueError("the sequence is empty; at least one observation is needed")
