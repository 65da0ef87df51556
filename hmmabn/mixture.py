"""Mixtures of diagonal Gaussians, one for each density of a graph."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hmmabn.arithmetic import fast_kernel, kernel, log, log_sum_exp, normalise
from hmmabn.checks import as_distributions, as_finite, as_frames, as_indices, check_shape
from hmmabn.emissions import draw

_FLOOR_SHARE = 1e-9  # of the variance of all the frames
_BLOCK_BYTES = 2**19  # of powers and scores held at once; they should stay in the cache
_FEWEST_GEMM_ROWS = 4  # for fewer, BLAS takes longer to pack a matrix than to multiply it
_NEGLIGIBLE = -60.0  # nats below the best component
_SPLIT_DEVIATIONS = 0.2


@dataclass(frozen=True)
class Moments:
    """Weighted sums of frames. They add up over sequences, also with the built-in `sum`."""

    counts: np.ndarray  # (densities, components)
    sums: np.ndarray  # (densities, components, dimensions)
    squares: np.ndarray  # shaped as the variances

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(
            self.counts + other.counts, self.sums + other.sums, self.squares + other.squares
        )

    def __radd__(self, zero: int) -> "Moments":
        return self if zero == 0 else NotImplemented


@dataclass(frozen=True)
class Prior:
    """A Gaussian that each density is drawn towards, as if it had seen `frames` frames of it."""

    means: np.ndarray  # (densities, dimensions), or (dimensions,) for all alike
    variances: np.ndarray  # likewise
    frames: float


class Mixtures:
    """Diagonal Gaussian mixtures. A density with fewer components pads with weights of zero.

    Args:
        weights: (densities, components)
        means, variances: (densities, components, dimensions)
    """

    def __init__(self, weights: ArrayLike, means: ArrayLike, variances: ArrayLike) -> None:
        self.weights = as_distributions("weights", weights, ("densities", "components"))
        self.means = as_finite("means", means, (*self.weights.shape, "dimensions"))
        self.variances = as_finite("variances", variances, self.means.shape)
        if (self.variances <= 0).any():
            raise ValueError("variances must be positive")

    @classmethod
    def single(cls, means: ArrayLike, variances: ArrayLike) -> "Mixtures":
        """One Gaussian for each density, from (densities, dimensions) arrays."""
        means = as_finite("means", means, ("densities", "dimensions"))
        variances = as_finite("variances", variances, means.shape)
        return cls(np.ones((len(means), 1)), means[:, None], variances[:, None])

    def __len__(self) -> int:
        return len(self.weights)

    def check(self, frames: ArrayLike) -> np.ndarray:
        return as_frames(frames, self.means.shape[-1])

    def log_likelihoods(self, frames: ArrayLike, densities: ArrayLike | None = None) -> np.ndarray:
        """The (frames, densities) table, for all densities or those listed, in their order.

        Frames in float32 give a table in float32, at about twice the speed.
        """
        frames = self.check(frames)
        coefficients = self._single_columns if frames.dtype == np.float32 else self._coefficients.mT
        if densities is not None:
            coefficients = coefficients[..., as_indices("densities", densities, ("n",), len(self))]
        components, width, count = coefficients.shape
        table = np.empty((len(frames), count), frames.dtype)
        size = max(64, _BLOCK_BYTES // frames.itemsize // (components * count + width))
        for start in range(0, len(frames), size):
            block = slice(start, start + size)
            powers = _powers(frames[block], self._centre)
            if components == 1:
                np.matmul(powers, coefficients[0], out=table[block])
            else:
                table[block] = _mix(powers @ coefficients)
        return table

    def accumulate_labels(
        self, frames: ArrayLike, labels: ArrayLike, shares: ArrayLike = 1.0
    ) -> Moments:
        """The moments of frames that each give a share to one density: `labels` is (frames,)."""
        frames = self.check(frames).astype(np.float64, copy=False)
        labels = as_indices("labels", labels, (len(frames),), len(self))
        responsibilities = np.ones((len(frames), 1))
        if self.weights.shape[1] > 1:
            scores = np.empty((len(frames), self.weights.shape[1]))
            _score_labelled(_powers(frames, self._centre), labels, self._coefficients, scores)
            responsibilities = np.exp(scores - log_sum_exp(scores)[:, None])
        responsibilities *= np.reshape(shares, (-1, 1))
        counts, (sums, squares) = np.zeros(self.weights.shape), np.zeros((2, *self.means.shape))
        _add_labelled(frames, labels, responsibilities, counts, sums, squares)
        return Moments(counts, sums, squares)

    def accumulate(self, frames: ArrayLike, occupancy: ArrayLike) -> Moments:
        """The moments of frames shared among densities: `occupancy` is (frames, densities)."""
        frames = self.check(frames).astype(np.float64, copy=False)
        occupancy = np.asarray(occupancy)
        check_shape("occupancy", occupancy, (len(frames), len(self)))
        components, count, width = self._coefficients.shape
        totals = np.zeros((components * count, width))
        size = max(64, _BLOCK_BYTES // frames.itemsize // sum(totals.shape))
        for start in range(0, len(frames), size):
            block, shares = frames[start : start + size], occupancy[start : start + size]
            if components > 1:
                scores = _powers(block, self._centre) @ self._coefficients.reshape(-1, width).T
                scores = scores.reshape(-1, components, count)
                shares = shares[:, None] * np.exp(scores - log_sum_exp(scores, axis=1)[:, None])
            shares, powers = shares.reshape(len(block), -1), _powers(block, np.zeros(width // 2))
            if len(totals) < _FEWEST_GEMM_ROWS:
                totals += [column @ powers for column in np.ascontiguousarray(shares.T)]
            else:
                totals += shares.T @ powers
        totals = totals.reshape(components, count, width).swapaxes(0, 1)
        return Moments(totals[..., -1], totals[..., width // 2 : -1], totals[..., : width // 2])

    def update(
        self,
        moments: Moments,
        variance_floor: ArrayLike | None = None,
        prior: Prior | None = None,
    ) -> "Mixtures":
        """The likeliest mixtures given the moments. What has seen no frame stays as it is.

        `variance_floor` is a number or (dimensions,); by default it only prevents a collapse.
        A prior's frames are shared among a density's components by their weights, so a density
        that has seen none becomes the prior.
        """
        floor = default_floor(moments) if variance_floor is None else variance_floor
        weights = normalise(moments.counts, self.weights)
        counts, sums, squares = moments.counts[..., None], moments.sums, moments.squares
        if prior is not None:
            extra = prior.frames * weights[..., None]
            centre, spread = prior.means[..., None, :], prior.variances[..., None, :]
            counts, sums = counts + extra, sums + extra * centre
            squares = squares + extra * (spread + centre**2)
        seen = counts > 0
        counts = np.where(seen, counts, 1.0)
        means = np.where(seen, sums / counts, self.means)
        variances = np.maximum(squares / counts - means**2, floor)
        return Mixtures(weights, means, np.where(seen, variances, self.variances))

    def split(self, components: ArrayLike) -> "Mixtures":
        """Halve each density's heaviest component until it has `components` of them.

        `components` is a number or (densities,). A density that has enough is left alone.
        """
        wanted = np.broadcast_to(components, len(self))
        padding = (0, 0), (0, max(0, wanted.max() - self.weights.shape[1])), (0, 0)
        weights, means = np.pad(self.weights, padding[:2]), np.pad(self.means, padding)
        variances = np.pad(self.variances, padding, constant_values=1.0)
        # Each further halving moves half as far, or two components would meet and never part.
        steps = np.full(weights.shape, _SPLIT_DEVIATIONS)
        while (short := np.flatnonzero(np.count_nonzero(weights, axis=1) < wanted)).size:
            old, new = (short, weights[short].argmax(1)), (short, weights[short].argmin(1))
            shift = steps[old][:, None] * np.sqrt(variances[old])
            weights[old] = weights[new] = weights[old] / 2
            means[old], means[new] = means[old] - shift, means[old] + shift
            variances[new] = variances[old]
            steps[old] = steps[new] = steps[old] / 2
        return Mixtures(weights, means, variances)

    def sample(self, densities: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """One frame from each of the listed densities."""
        chosen = densities, draw(self.weights, densities, random)
        return random.normal(self.means[chosen], np.sqrt(self.variances[chosen]))

    @cached_property
    def _centre(self) -> np.ndarray:
        """Squares are taken about this point, so that an offset in the data costs no digits."""
        return np.einsum("dc,dcf->f", self.weights, self.means) / len(self)

    @cached_property
    def _coefficients(self) -> np.ndarray:
        """(components, densities, 2 dimensions + 1): a log density is linear in `_powers`."""
        means, precisions = self.means - self._centre, 1 / self.variances
        constants = log(self.weights) - 0.5 * np.sum(
            np.log(2 * np.pi * self.variances) + means**2 * precisions, axis=-1
        )
        # BLAS may turn -inf into NaN, and exp makes zero of this all the same.
        constants = np.maximum(constants, -1e30)
        parts = -0.5 * precisions, means * precisions, constants[..., None]
        return np.ascontiguousarray(np.concatenate(parts, axis=-1).swapaxes(0, 1))

    @cached_property
    def _single_columns(self) -> np.ndarray:
        """The coefficients in float32, laid out as the matrix product wants them."""
        return np.ascontiguousarray(self._coefficients.mT, np.float32)


def default_floor(moments: Moments) -> np.ndarray:
    """(dimensions,) a variance floor that follows the units of the data."""
    count = moments.counts.sum() or 1.0
    mean, square = (each.sum(axis=(0, 1)) / count for each in (moments.sums, moments.squares))
    variance = square - mean**2
    is_constant = variance <= 1e-13 * square
    return _FLOOR_SHARE * np.where(is_constant, np.maximum(square, 1.0), variance)


def _mix(scores: np.ndarray) -> np.ndarray:
    """`log_sum_exp` over the first axis, in place, and clear of exp's slow path for underflow."""
    top = scores.max(axis=0)
    scores -= top
    np.maximum(scores, _NEGLIGIBLE, out=scores)
    total = np.exp(scores, out=scores).sum(axis=0)
    return np.add(np.log(total, out=total), top, out=total)


def _powers(frames: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """(frames, 2 dimensions + 1): each frame's squares and values about a centre, and a one."""
    powers = np.empty((len(frames), 2 * len(centre) + 1), frames.dtype)
    _fill_powers(frames, centre, powers)
    return powers


@kernel
def _fill_powers(frames: np.ndarray, centre: np.ndarray, powers: np.ndarray) -> None:
    size = np.uint64(len(centre))
    for t in range(len(frames)):
        for k in range(size):
            value = frames[t, k] - centre[k]
            powers[t, k], powers[t, size + k] = value * value, value
        powers[t, size + size] = 1.0


@fast_kernel
def _score_labelled(
    powers: np.ndarray, labels: np.ndarray, coefficients: np.ndarray, scores: np.ndarray
) -> None:
    for t in range(len(labels)):
        for component in range(len(coefficients)):
            score = 0.0
            for k in range(powers.shape[1]):
                score += powers[t, k] * coefficients[component, labels[t], k]
            scores[t, component] = score


@kernel
def _add_labelled(
    frames: np.ndarray,
    labels: np.ndarray,
    responsibilities: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
) -> None:
    for t in range(len(labels)):
        density = labels[t]
        for component in range(counts.shape[1]):
            share = responsibilities[t, component]
            if share == 0.0:  # as is that of every component that only pads
                continue
            counts[density, component] += share
            for k in range(frames.shape[1]):
                sums[density, component, k] += share * frames[t, k]
                squares[density, component, k] += share * frames[t, k] * frames[t, k]
