"""Affine maps of frames, and three ways to fit them."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg


@dataclass(frozen=True)
class Affine:
    weights: np.ndarray  # (inputs, outputs)
    bias: np.ndarray  # (outputs,)

    @classmethod
    def about(cls, centre: np.ndarray, weights: np.ndarray) -> "Affine":
        """The map that takes `centre` to zero."""
        return cls(weights.astype(np.float32), (-centre @ weights).astype(np.float32))

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        return frames @ self.weights + self.bias


def regression(inputs: np.ndarray, outputs: np.ndarray, ridge: float = 1e-3) -> Affine:
    centred = inputs - inputs.mean(axis=0)
    weights = np.linalg.solve(_covariance(centred, ridge), centred.T @ outputs / len(inputs))
    fit = Affine.about(inputs.mean(axis=0), weights)
    return Affine(fit.weights, fit.bias + outputs.mean(axis=0, dtype=np.float32))


def principal_axes(centred: np.ndarray, count: int) -> np.ndarray:
    """(dimensions, count) the directions of greatest variance, the greatest first."""
    size = centred.shape[1]
    wanted = max(size - count, 0), size - 1
    axes = scipy.linalg.eigh(_covariance(centred, 0), subset_by_index=wanted)[1]
    return axes[:, ::-1].astype(np.float32)


def moments(rows: np.ndarray) -> np.ndarray:
    """Sums of products of the columns and a last column of ones. They add up over blocks."""
    extended = np.pad(rows, ((0, 0), (0, 1)), constant_values=1)
    return (extended.T @ extended).astype(np.float64)


def canonical_correlation(
    joint: np.ndarray, count: int, ridge: float, emphasis: float
) -> tuple[Affine, Affine]:
    """Maps under which the two halves of a row agree, from the rows' `moments`.

    Each direction is scaled by its correlation to the power of `emphasis`.
    """
    centre, width = joint[-1, :-1] / joint[-1, -1], len(joint) // 2
    covariance = joint[:-1, :-1] / joint[-1, -1] - np.outer(centre, centre)
    covariance += ridge * np.eye(2 * width)
    first, second = slice(width), slice(width, None)
    a, b = (scipy.linalg.inv(scipy.linalg.cholesky(covariance[h, h])) for h in (first, second))
    left, correlations, right = np.linalg.svd(a.T @ covariance[first, second] @ b)
    scale = correlations[:count] ** emphasis
    return (
        Affine.about(centre[first], a @ left[:, :count] * scale),
        Affine.about(centre[second], b @ right.T[:, :count] * scale),
    )


def _covariance(centred: np.ndarray, ridge: float) -> np.ndarray:
    return centred.T @ centred / len(centred) + ridge * np.eye(centred.shape[1])
