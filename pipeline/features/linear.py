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


def canonical_correlation(
    first: np.ndarray, second: np.ndarray, count: int, ridge: float, emphasis: float
) -> tuple[Affine, Affine]:
    """Maps under which paired rows agree. Directions are scaled by correlation ** emphasis."""
    centres = first.mean(axis=0), second.mean(axis=0)
    first, second = first - centres[0], second - centres[1]
    a, b = (scipy.linalg.inv(scipy.linalg.cholesky(_covariance(x, ridge))) for x in (first, second))
    left, correlations, right = np.linalg.svd(a.T @ (first.T @ second / len(first)) @ b, False)
    scale = correlations[:count] ** emphasis
    return (
        Affine.about(centres[0], a @ left[:, :count] * scale),
        Affine.about(centres[1], b @ right.T[:, :count] * scale),
    )


def _covariance(centred: np.ndarray, ridge: float) -> np.ndarray:
    return centred.T @ centred / len(centred) + ridge * np.eye(centred.shape[1])
