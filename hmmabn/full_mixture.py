"""Mixtures of Gaussians with full covariances, one for each density of a graph."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from hmmabn.arithmetic import log, log_sum_exp, normalise
from hmmabn.checks import as_distributions, as_finite, as_frames, as_indices, check_shape
from hmmabn.emissions import draw
from hmmabn.mixture import Moments, default_floor


class FullMixtures:
    """As `Mixtures`, with (densities, components, dimensions, dimensions) covariances."""

    def __init__(self, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike) -> None:
        self.weights = as_distributions("weights", weights, ("densities", "components"))
        self.means = as_finite("means", means, (*self.weights.shape, "dimensions"))
        shape = *self.means.shape, self.means.shape[-1]
        self.covariances = as_finite("covariances", covariances, shape)
        if np.abs(self.covariances - self.covariances.mT).max() > 1e-6 * self.covariances.max():
            raise ValueError("covariances must be symmetric")
        try:
            self._roots = np.linalg.cholesky(self.covariances)
        except np.linalg.LinAlgError:
            raise ValueError("covariances must be positive definite") from None
        self._whiteners = np.linalg.inv(self._roots).mT
        spreads = np.sqrt(2 * np.pi) * np.linalg.diagonal(self._roots)
        self._constants = log(self.weights) - np.log(spreads).sum(axis=-1)

    def __len__(self) -> int:
        return len(self.weights)

    def check(self, frames: ArrayLike) -> np.ndarray:
        return as_frames(frames, self.means.shape[-1])

    def log_likelihoods(self, frames: ArrayLike, densities: ArrayLike | None = None) -> np.ndarray:
        """The (frames, densities) table, for all densities or those listed."""
        frames = self.check(frames)
        densities = np.arange(len(self)) if densities is None else densities
        listed = as_indices("densities", densities, ("n",), len(self))
        return np.stack([log_sum_exp(self._scores(frames, d), 0) for d in listed], axis=1)

    def accumulate(self, frames: ArrayLike, occupancy: ArrayLike) -> Moments:
        """The moments of frames shared among densities: `occupancy` is (frames, densities)."""
        frames, occupancy = self.check(frames), np.asarray(occupancy)
        check_shape("occupancy", occupancy, (len(frames), len(self)))
        parts = []
        for density in range(len(self)):
            scores = self._scores(frames, density)
            shares = occupancy[:, density] * np.exp(scores - log_sum_exp(scores, 0))
            parts.append((shares.sum(1), shares @ frames, (shares[:, None] * frames.T) @ frames))
        return Moments(*map(np.stack, zip(*parts, strict=True)))

    def accumulate_labels(self, frames: ArrayLike, labels: ArrayLike) -> Moments:
        """The moments of frames that each belong to one density."""
        labels = as_indices("labels", labels, ("frames",), len(self))
        return self.accumulate(frames, labels[:, None] == np.arange(len(self)))

    def update(self, moments: Moments, variance_floor: ArrayLike | None = None) -> "FullMixtures":
        """The likeliest mixtures whose variance in every direction is at least the floor's."""
        if variance_floor is None:
            diagonal = replace(moments, squares=np.linalg.diagonal(moments.squares))
            variance_floor = default_floor(diagonal)
        deviations = np.sqrt(variance_floor)
        units = np.outer(deviations, deviations)
        seen = moments.counts[..., None] > 0
        counts = np.where(seen, moments.counts[..., None], 1.0)
        means = np.where(seen, moments.sums / counts, self.means)
        scatter = moments.squares / counts[..., None] - means[..., None] * means[..., None, :]
        variances, axes = np.linalg.eigh(scatter / units)
        floored = (axes * np.maximum(variances, 1.0)[..., None, :]) @ axes.mT * units
        covariances = np.where(seen[..., None], (floored + floored.mT) / 2, self.covariances)
        return FullMixtures(normalise(moments.counts, self.weights), means, covariances)

    def sample(self, densities: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """One frame from each of the listed densities."""
        components = draw(self.weights, densities, random)
        frames = random.standard_normal((len(densities), self.means.shape[-1]))
        for chosen in np.ndindex(self.weights.shape):
            here = (densities == chosen[0]) & (components == chosen[1])
            frames[here] = self.means[chosen] + frames[here] @ self._roots[chosen].T
        return frames

    def _scores(self, frames: np.ndarray, density: int) -> np.ndarray:
        """(components, frames) weighted log densities."""
        white = (frames - self.means[density, :, None]) @ self._whiteners[density]
        return self._constants[density, :, None] - 0.5 * np.einsum("ctf,ctf->ct", white, white)
