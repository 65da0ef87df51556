"""Fitting a Gaussian mixture to joint vectors."""

from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from hmmabn.full_mixture import FullMixtures, full_moments
from hmmabn.mixture import Moments
from hmmabn.training import Method, Statistics, train
from pipeline.conversion.gmm import JointGmm
from pipeline.errors import InputError
from pipeline.parallel import parallel_map
from pipeline.training.clustering import cluster, spread

COMPONENTS, PAIRS_PER_COMPONENT = 32, 400  # the default, which few pairs lower
MOST_COMPONENTS, FEWEST_PAIRS_PER_COMPONENT = 512, 50  # what a user may ask for
KEY_WIDTH = 40  # of an encoder's key, that a mixture reads
CLUSTERED_WIDTH = 24  # of each side of a joint vector
MOST_PAIRS = 30_000
CHUNK_PAIRS = 8_000
ROUNDS = 10
VARIANCE_FLOOR = 1e-3
PRIOR_PAIRS = 60  # each covariance is shrunk towards the pooled one


@dataclass(frozen=True)
class _Clusters:
    """One mixture, as `hmmabn.training.train` takes it. It has no path, so no choice of method."""

    mixture: FullMixtures

    def statistics(self, vectors: np.ndarray, method: Method) -> Statistics:
        scores, shares = self.mixture.responsibilities(vectors)
        return Statistics(scores.astype(np.float64), full_moments(vectors, shares[None]))

    def update(self, statistics: Statistics) -> "_Clusters":
        return _Clusters(self.mixture.update(statistics.moments, VARIANCE_FLOOR))


def fit_gmm(
    keys: np.ndarray,
    values: np.ndarray,
    random: np.random.Generator,
    components: int | None = None,
    key_width: int = KEY_WIDTH,
    clustered_width: int = CLUSTERED_WIDTH,
) -> JointGmm:
    """From the source's key and the target's value of each pair.

    The first `clustered_width` columns of both decide the clusters. Each cluster then predicts the
    whole value from the first `key_width` columns of the key.
    """
    keys = keys[:, :key_width]
    heads = np.hstack([keys[:, :clustered_width], values[:, :clustered_width]], dtype=np.float32)
    sample = heads[spread(np.arange(len(heads)), MOST_PAIRS)]
    mixture = _fit_mixture(sample, _component_count(components, len(heads)), random)
    chunks = list(zip(_chunks(heads), _chunks(np.hstack([keys, values])), strict=True))
    first, *rest = parallel_map(partial(_joint_moments, mixture), chunks)
    return _regression(sum(rest, first), keys.shape[1])


def _component_count(wanted: int | None, pair_count: int) -> int:
    if wanted is None:
        return int(np.clip(pair_count // PAIRS_PER_COMPONENT, 1, COMPONENTS))
    most = int(np.clip(pair_count // FEWEST_PAIRS_PER_COMPONENT, 1, MOST_COMPONENTS))
    if wanted > most:
        raise InputError(
            f"The setting clusters is {wanted}, but a mixture on {pair_count:,} joint vectors can "
            f"have at most {most} components. Lower it, or leave it out."
        )
    return wanted


def _fit_mixture(vectors: np.ndarray, count: int, random: np.random.Generator) -> FullMixtures:
    """Expectation-maximisation from the cells around random vectors."""
    members = cluster(vectors, count, 1, random) == np.arange(count)[:, None]
    shape = 1, count, vectors.shape[1]
    blank = FullMixtures(
        np.full(shape[:2], 1 / count), np.zeros(shape), np.tile(np.eye(shape[2]), (1, count, 1, 1))
    )
    start = blank.update(full_moments(vectors, members[None].astype(np.float32)), VARIANCE_FLOOR)
    rounds = train(_Clusters(start), _chunks(vectors), map_batches=parallel_map)
    *_, last = islice(rounds, ROUNDS)
    return last.model.mixture


def _chunks(vectors: np.ndarray) -> list[np.ndarray]:
    return np.array_split(vectors, len(vectors) // CHUNK_PAIRS + 1)


def _joint_moments(mixture: FullMixtures, chunk: tuple[np.ndarray, np.ndarray]) -> Moments:
    heads, joint = chunk
    return full_moments(joint, mixture.responsibilities(heads)[1][None])


def _regression(moments: Moments, key_width: int) -> JointGmm:
    """Each component's Gaussian over the key, and the value's regression on the whitened key."""
    counts = moments.counts[0] + 1e-9
    means = moments.sums[0] / counts[:, None]
    scatters = moments.squares[0] - means[:, :, None] * moments.sums[0][:, None]
    pooled = scatters.sum(axis=0) / counts.sum() + 1e-6 * np.eye(means.shape[1])
    covariances = (scatters + PRIOR_PAIRS * pooled) / (counts + PRIOR_PAIRS)[:, None, None]
    key, value = slice(key_width), slice(key_width, None)
    marginal = FullMixtures([counts / counts.sum()], [means[:, key]], [covariances[:, key, key]])
    whiteners = marginal.whiteners[0]
    slopes = whiteners.mT @ covariances[:, key, value]
    parts = marginal.log_scales[0], means[:, key], whiteners, means[:, value], slopes
    return JointGmm(*(part.astype(np.float32) for part in parts))
