"""Mixtures of Gaussians with full covariances, one for each density of a graph."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from hmmabn.arithmetic import log, log_sum_exp, normalise
from hmmabn.checks import as_distributions, as_finite, as_frames, as_indices, check_shape
from hmmabn.emissions import draw
from hmmabn.mixture import Moments, default_floor

_BLOCK_ENTRIES = 2**17  # whitened values held at once; they should stay in the cache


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
        self.whiteners = np.linalg.inv(self._roots).mT
        spreads = np.sqrt(2 * np.pi) * np.linalg.diagonal(self._roots)
        self.log_scales = log(self.weights) - np.log(spreads).sum(axis=-1)

    def __len__(self) -> int:
        return len(self.weights)

    def check(self, frames: ArrayLike) -> np.ndarray:
        return as_frames(frames, self.means.shape[-1])

    def log_likelihoods(self, frames: ArrayLike, densities: ArrayLike | None = None) -> np.ndarray:
        """The (frames, densities) table, for all densities or those listed."""
        frames = self.check(frames)
        densities = np.arange(len(self)) if densities is None else densities
        listed = as_indices("densities", densities, ("n",), len(self))
        return np.stack([self.responsibilities(frames, density)[0] for density in listed], axis=1)

    def responsibilities(
        self, frames: ArrayLike, density: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Under one density: (frames,) log-likelihoods, and (components, frames) posteriors.

        Frames in float32 are worked in float32, at about twice the speed.
        """
        frames = self.check(frames)
        log_scales, means, whiteners = (
            each[density].astype(frames.dtype)
            for each in (self.log_scales, self.means, self.whiteners)
        )
        size = max(64, _BLOCK_ENTRIES // means.size)
        blocks = np.split(frames, range(size, len(frames), size))
        parts = [posteriors(whiten(block, means, whiteners), log_scales) for block in blocks]
        scores, shares = zip(*parts, strict=True)
        return np.concatenate(scores), np.concatenate(shares, axis=1)

    def accumulate(self, frames: ArrayLike, occupancy: ArrayLike) -> Moments:
        """The moments of frames shared among densities: `occupancy` is (frames, densities)."""
        frames, occupancy = self.check(frames), np.asarray(occupancy)
        check_shape("occupancy", occupancy, (len(frames), len(self)))
        shares = [self.responsibilities(frames, d)[1] * occupancy[:, d] for d in range(len(self))]
        return full_moments(frames, np.stack(shares))

    def accumulate_labels(
        self, frames: ArrayLike, labels: ArrayLike, shares: ArrayLike = 1.0
    ) -> Moments:
        """The moments of frames that each give a share to one density."""
        labels = as_indices("labels", labels, ("frames",), len(self))
        return self.accumulate(frames, np.eye(len(self))[labels] * np.reshape(shares, (-1, 1)))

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


def whiten(frames: np.ndarray, means: np.ndarray, whiteners: np.ndarray) -> np.ndarray:
    """(components, frames, dimensions) the frames as each component sees them: standard normal."""
    return (frames - means[:, None]) @ whiteners


def posteriors(white: np.ndarray, log_scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(frames,) log-likelihoods of whitened frames, and (components, frames) posteriors.

    A component's `log_scales` is the log of its weight over its normalising constant.
    """
    scores = log_scales[:, None] - 0.5 * np.einsum("ctf,ctf->ct", white, white)
    total = log_sum_exp(scores, axis=0)
    return total, np.exp(scores - total)


def full_moments(frames: np.ndarray, shares: np.ndarray) -> Moments:
    """From the (densities, components, frames) share of each frame, nearly all negligible."""
    width = frames.shape[1]
    counts = np.zeros(shares.shape[:2])
    sums, squares = np.zeros((*counts.shape, width)), np.zeros((*counts.shape, width, width))
    for component in np.ndindex(counts.shape):
        own = shares[component]
        kept = np.flatnonzero(own > np.finfo(own.dtype).eps * own.max())
        roots = np.sqrt(own[kept], dtype=np.float64)
        scaled = roots[:, None] * frames[kept]
        counts[component], sums[component] = roots @ roots, roots @ scaled
        squares[component] = scaled.T @ scaled
    return Moments(counts, sums, squares)
