"""Fitting a Gaussian mixture to joint vectors."""

import warnings

import numpy as np

from pipeline.conversion.gmm import KEY_WIDTH, JointGmm
from pipeline.training.clustering import spread

COMPONENTS = 32
PAIRS_PER_COMPONENT = 400  # at the least
CLUSTERED_WIDTH = 24  # of each side of a joint vector
MOST_PAIRS = 30_000
ITERATIONS = 10
PRIOR_PAIRS = 60  # each covariance is shrunk towards the pooled one


def fit_gmm(keys: np.ndarray, values: np.ndarray, random: np.random.Generator) -> JointGmm:
    """From the source's key and the target's value of each pair."""
    joint = np.hstack([keys[:, :KEY_WIDTH], values], dtype=np.float64)
    shares = _responsibilities(keys, values, random)
    counts = shares.sum(axis=0) + 1e-9
    means = shares.T @ joint / counts[:, None]
    scatters = np.stack(
        [
            (share[:, None] * (joint - mean)[:, :KEY_WIDTH]).T @ (joint - mean)
            for share, mean in zip(shares.T, means, strict=True)
        ]
    )
    pooled = scatters.sum(axis=0) / len(joint) + 1e-6 * np.eye(*scatters.shape[1:])
    covariances = (scatters + PRIOR_PAIRS * pooled) / (counts + PRIOR_PAIRS)[:, None, None]
    inverse_roots = np.linalg.inv(np.linalg.cholesky(covariances[..., :KEY_WIDTH]))
    parts = (
        np.log(counts) + np.linalg.slogdet(inverse_roots)[1],
        means[:, :KEY_WIDTH],
        inverse_roots.mT,
        means[:, KEY_WIDTH:],
        inverse_roots @ covariances[..., KEY_WIDTH:],
    )
    return JointGmm(*(part.astype(np.float32) for part in parts))


def _responsibilities(
    keys: np.ndarray, values: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """(pairs, components)"""
    from sklearn.exceptions import ConvergenceWarning  # the default must not wait for this import
    from sklearn.mixture import GaussianMixture

    joint = np.hstack([keys[:, :CLUSTERED_WIDTH], values[:, :CLUSTERED_WIDTH]], dtype=np.float64)
    mixture = GaussianMixture(
        int(np.clip(len(joint) // PAIRS_PER_COMPONENT, 1, COMPONENTS)),
        reg_covar=1e-3,
        max_iter=ITERATIONS,
        init_params="k-means++",
        random_state=int(random.integers(2**32)),
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture.fit(joint[spread(np.arange(len(joint)), MOST_PAIRS)])
    return mixture.predict_proba(joint)
