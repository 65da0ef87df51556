"""Models to start training from, given only the data and a number of states.

The data come in any form that `HMM.fit` takes. Any state may start, or follow any other.
"""

import operator
from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from hmmabn.checks import as_frames
from hmmabn.emissions import as_symbols
from hmmabn.full_mixture import FullMixtures
from hmmabn.mixture import Mixtures, Prior
from hmmabn.models import HMM, DiscreteHMM
from hmmabn.sequences import training_sequences

Seed = int | np.random.Generator | None

_STAY = 0.5  # the share of a row that is kept for its own state; the rest is spread over all
_MOST_CLUSTERED = 10_000  # frames
_CLUSTERINGS = 5  # the tightest is taken
_MOST_SYMBOLS = 2**24


def gaussian_from_data(
    sequences: Iterable[ArrayLike],
    lengths: ArrayLike | None = None,
    *,
    states: int,
    components: int = 1,
    covariance: Literal["diag", "full"] = "diag",
    seed: Seed = 0,
) -> HMM:
    """Each state starts as a k-means cluster of the frames, split into so many components."""
    _check_counts(states=states, components=components)
    if covariance not in ("diag", "full"):
        raise ValueError(f"the covariance must be 'diag' or 'full', not {covariance!r}")
    parts = training_sequences(sequences, lengths, discrete=False)
    frames = np.concatenate([as_frames(part, "dimensions") for part in parts], dtype=np.float64)
    mean, variance = frames.mean(axis=0), frames.var(axis=0)
    variance[np.ptp(frames, axis=0) == 0] = 1.0
    labels = _clusters((frames - mean) / np.sqrt(variance), states, np.random.default_rng(seed))
    flat = Mixtures.single(np.tile(mean, (states, 1)), np.tile(variance, (states, 1)))
    moments = flat.accumulate_labels(frames, labels)
    mixtures = flat.update(moments, prior=Prior(mean, variance, frames=1)).split(components)
    if covariance == "diag":
        return HMM(*_chain(states), mixtures)
    covariances = mixtures.variances[..., None] * np.eye(len(mean))
    return HMM(*_chain(states), FullMixtures(mixtures.weights, mixtures.means, covariances))


def discrete_from_data(
    sequences: Iterable[ArrayLike],
    lengths: ArrayLike | None = None,
    *,
    states: int,
    symbols: int | None = None,
    seed: Seed = 0,
) -> DiscreteHMM:
    """Each state starts as the symbols' frequencies, disturbed at random so that they can part.

    By default the symbols run up to the highest one in the data.
    """
    limit = _MOST_SYMBOLS if symbols is None else symbols
    _check_counts(states=states, symbols=limit)
    parts = training_sequences(sequences, lengths, discrete=True)
    seen = np.concatenate([as_symbols(part, limit) for part in parts])
    frequencies = np.bincount(seen, minlength=symbols or 0) + 1
    weights = frequencies * np.random.default_rng(seed).exponential(size=(states, len(frequencies)))
    return DiscreteHMM(*_chain(states), weights / weights.sum(axis=1, keepdims=True))


def _check_counts(**counts: int) -> None:
    for name, count in counts.items():
        if operator.index(count) < 1:
            raise ValueError(f"{name} must be at least 1, not {count}")


def _chain(states: int) -> tuple[np.ndarray, np.ndarray]:
    return np.full(states, 1 / states), _STAY * np.eye(states) + (1 - _STAY) / states


def _clusters(frames: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """(frames,) each one's k-means cluster."""
    from sklearn.cluster import KMeans  # slow to import

    sample = frames[random.permutation(len(frames))[:_MOST_CLUSTERED]]
    if (distinct := len(np.unique(sample, axis=0))) < count:
        raise ValueError(f"{count} states need as many different frames, but there are {distinct}")
    k_means = KMeans(count, n_init=_CLUSTERINGS, random_state=int(random.integers(2**32)))
    return k_means.fit(sample).predict(frames)
