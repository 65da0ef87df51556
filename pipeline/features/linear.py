"""Affine maps of frames, two ways to fit them, and a ramp."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Affine:
    weights: np.ndarray  # (inputs, outputs)
    bias: np.ndarray  # (outputs,)

    @classmethod
    def about(cls, centre: np.ndarray, weights: np.ndarray) -> "Affine":
        """The map that takes `centre` to zero."""
        return cls(weights.astype(np.float32), (-centre @ weights).astype(np.float32))

    @classmethod
    def of(cls, matrix: np.ndarray) -> "Affine":
        return cls(matrix[:-1], matrix[-1])

    @property
    def matrix(self) -> np.ndarray:
        """The weights, with the bias as one more row."""
        return np.vstack([self.weights, self.bias])

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        return frames @ self.weights + self.bias


def regression(
    inputs: np.ndarray, outputs: np.ndarray, ridge: float = 1e-3, counts: np.ndarray | None = None
) -> Affine:
    """`counts` says how much each row counts, if they are not all alike."""
    centre, mean = (np.average(each, 0, counts) for each in (inputs, outputs))
    weighted = centred = inputs - centre
    if counts is not None:
        weighted = centred * (counts / counts.mean())[:, None]
    covariance = weighted.T @ centred / len(inputs) + ridge * np.eye(len(centre))
    fit = Affine.about(centre, np.linalg.solve(covariance, weighted.T @ outputs / len(inputs)))
    return Affine(fit.weights, fit.bias + mean.astype(np.float32))


def principal_axes(centred: np.ndarray, count: int) -> np.ndarray:
    """(dimensions, count) the directions of greatest variance, the greatest first."""
    scatter = (centred.T @ centred).astype(float)
    return np.linalg.eigh(scatter)[1][:, ::-1][:, :count].astype(np.float32)


def ramp(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    """From 0 at the first limit to 1 at the second. Unlike np.interp, it keeps single precision."""
    return ((values - limits[0]) / (limits[1] - limits[0])).clip(0, 1)
