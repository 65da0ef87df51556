"""The joint-density mixture, against the textbook's formulas."""

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from hmmabn import FullMixtures
from pipeline.errors import InputError
from pipeline.training import gmm


def pairs(count, key_width, seed=0):
    """Two clusters far apart, each with a linear map of its own."""
    random = np.random.default_rng(seed)
    sides = random.integers(2, size=count)
    keys = random.normal(size=(count, key_width)) + 6 * sides[:, None]
    maps = random.normal(0, 0.3, (2, key_width, 3))
    values = np.einsum("tk,tkv->tv", keys, maps[sides]) + random.normal(0, 0.1, (count, 3))
    return keys, values, sides


def test_the_prediction_is_the_conditional_mean_under_shrunk_covariances():
    keys, values, sides = pairs(2_000, 5)
    fitted = gmm.fit_gmm(keys, values, np.random.default_rng(0), components=2)

    groups = [np.hstack([keys, values])[sides == side] for side in (0, 1)]
    scatters = [len(group) * np.cov(group.T, bias=True) for group in groups]
    queries = np.linspace(2.5, 3.5, 20)[:, None] * np.ones(5)  # where both clusters have a say
    logs, predictions = [], []
    for group, scatter in zip(groups, scatters, strict=True):
        mean = group.mean(axis=0)
        covariance = scatter + gmm.PRIOR_PAIRS * sum(scatters) / len(keys)
        covariance /= len(group) + gmm.PRIOR_PAIRS
        marginal = multivariate_normal(mean[:5], covariance[:5, :5])
        logs.append(np.log(len(group)) + marginal.logpdf(queries))
        slopes = np.linalg.solve(covariance[:5, :5], covariance[:5, 5:])
        predictions.append(mean[5:] + (queries - mean[:5]) @ slopes)
    expected = np.einsum("ct,ctv->tv", softmax(logs, axis=0), predictions)
    np.testing.assert_allclose(fitted(queries), expected, atol=1e-3)


def test_a_round_on_full_covariances_equals_scikit_learns():

    frames, means = pairs(500, 4)[0], [[2] * 4, [3] * 4]
    ours = FullMixtures([[0.5, 0.5]], [means], [[np.eye(4)] * 2])
    ours = ours.update(ours.accumulate(frames, np.ones((500, 1))))
    start = {"weights_init": [0.5, 0.5], "means_init": means, "precisions_init": [np.eye(4)] * 2}
    theirs = GaussianMixture(2, tol=1e9, max_iter=1, reg_covar=0, **start)
    with pytest.warns(UserWarning, match="converge"):
        theirs.fit(frames)
    np.testing.assert_allclose(ours.covariances[0], theirs.covariances_, atol=1e-9)
    np.testing.assert_allclose(ours.responsibilities(frames)[1].T, theirs.predict_proba(frames))


@pytest.mark.parametrize(("components", "key_width"), [(1, 3), (7, 50)])
def test_the_components_and_the_key_width_are_those_asked_for(components, key_width):
    keys, values, _ = pairs(1_000, 60)
    fitted = gmm.fit_gmm(keys, values, np.random.default_rng(0), components, key_width)
    assert fitted.slopes.shape == (components, key_width, 3)
    assert fitted(keys).shape == values.shape


def test_pairs_that_are_all_alike_give_their_value():
    fitted = gmm.fit_gmm(np.ones((400, 4)), np.full((400, 2), 7.0), np.random.default_rng(0), 4)
    np.testing.assert_allclose(fitted(np.ones((1, 4))), 7, atol=1e-3)


def test_too_many_components_are_refused():
    keys, values, _ = pairs(1_000, 4)
    with pytest.raises(InputError, match=r"clusters is 21.* at most 20"):
        gmm.fit_gmm(keys, values, np.random.default_rng(0), 21)
