"""Gaussian mixtures, and their training across graphs that share them."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from hmmabn import Categorical, FullMixtures, Mixtures, Prior, training
from tests.hmmabn.reference import Enumeration, close, distributions, forced_chain, seeded


def random_mixtures(random, components, offset=0.0):
    shape = 4, components, 3
    means, variances = offset + random.normal(0, 2, shape), random.uniform(0.3, 2, shape)
    return Mixtures(distributions(random, 4, components), means, variances)


def as_full(mixtures):
    return FullMixtures(mixtures.weights, mixtures.means, mixtures.variances[..., None] * np.eye(3))


def component_logs(mixtures, frames):
    logs = norm.logpdf(frames[:, None, None], mixtures.means, np.sqrt(mixtures.variances))
    with np.errstate(divide="ignore"):
        return logs.sum(axis=-1) + np.log(mixtures.weights)


@seeded(20)
def test_tables_match_scipy_even_far_from_the_origin(random):
    mixtures = random_mixtures(random, random.integers(1, 4), offset=1e4)
    frames = (1e4 + random.normal(0, 3, (20, 3))).astype(np.float32).astype(np.float64)
    expected = logsumexp(component_logs(mixtures, frames), axis=-1)
    for model in (mixtures, as_full(mixtures)):
        close(model.log_likelihoods(frames), expected)
        close(model.log_likelihoods(frames, [3, 1]), expected[:, [3, 1]])
    single = mixtures.log_likelihoods(frames.astype(np.float32))
    assert single.dtype == np.float32
    close(single, expected, 1e-4)


@pytest.mark.parametrize("components", [1, 3])
def test_moments_match_plain_sums(components):
    random = np.random.default_rng(components)
    mixtures, frames = random_mixtures(random, components), random.normal(0, 2, (15_000, 3))
    labels, logs = random.integers(4, size=len(frames)), component_logs(mixtures, frames)
    close(mixtures.log_likelihoods(frames), logsumexp(logs, axis=-1))
    soft, hard = distributions(random, len(frames), 4), np.eye(4)[labels]
    halves = np.split(frames, 2), np.split(labels, 2)
    for occupancy, moments in [
        (soft, mixtures.accumulate(frames, soft)),
        (hard, sum(map(mixtures.accumulate_labels, *halves))),
    ]:
        shares = occupancy[..., None] * softmax(logs, axis=-1)
        close(moments.counts, shares.sum(axis=0), 1e-8)
        close(moments.sums, np.einsum("tdc,tf->dcf", shares, frames), 1e-8)
        close(moments.squares, np.einsum("tdc,tf->dcf", shares, frames**2), 1e-8)


def test_floors_priors_and_unseen_densities():
    mixtures = Mixtures.single(np.full((3, 1), 9.0), np.full((3, 1), 9.0))
    moments = mixtures.accumulate_labels([[1.0], [3.0], [5.0]], [0, 0, 1])
    plain = mixtures.update(moments, variance_floor=0.25)
    close(plain.means.ravel(), [2, 5, 9])
    close(plain.variances.ravel(), [1, 0.25, 9])
    shrunk = mixtures.update(moments, prior=Prior(np.zeros(1), np.ones(1), frames=2))
    pooled = [[-1, 1, 1, 3], [-1, 1, 5], [-1, 1]]  # the prior is worth the frames -1 and 1
    close(shrunk.means.ravel(), [np.mean(each) for each in pooled])
    close(shrunk.variances.ravel(), [np.var(each) for each in pooled])


@pytest.mark.parametrize("kind", [lambda mixtures: mixtures, as_full])
@pytest.mark.parametrize("unit", [1e-9, 1e6])
def test_the_default_floor_follows_the_units_and_survives_constants(kind, unit):
    mixtures = kind(Mixtures.single(np.zeros((2, 3)), np.ones((2, 3))))
    frames = unit * np.array([[1, 7, 0], [3, 7, 0], [5, 7, 0]])
    found = mixtures.update(mixtures.accumulate_labels(frames, [0, 0, 1]))
    spread = found.variances if isinstance(found, Mixtures) else found.covariances
    close(spread.flat[0] / unit**2, 1)
    assert found.log_likelihoods(frames).argmax(axis=1).tolist() == [0, 0, 1]


def test_splitting_keeps_the_mean_and_lets_training_find_two_modes():
    random = np.random.default_rng(0)
    frames = random.normal(np.where(random.random((2000, 1)) < 0.3, -4, 4))
    mixtures = Mixtures.single([[frames.mean()], [7]], [[frames.var()], [1]])
    assert np.count_nonzero(mixtures.split([2, 1]).split([1, 3]).weights, axis=1).tolist() == [2, 3]
    mixtures = mixtures.split([2, 1])
    close((mixtures.weights * mixtures.means[..., 0]).sum(axis=1), [frames.mean(), 7])
    for _ in range(60):
        mixtures = mixtures.update(mixtures.accumulate_labels(frames, np.zeros(2000, int)))
    close(mixtures.weights, [[0.3, 0.7], [1, 0]], 0.03)
    close(mixtures.means[0, :, 0], [-4, 4], 0.15)


def test_splitting_many_times_gives_distinct_components():
    means = Mixtures.single([[0]], [[1]]).split(8).means.ravel()
    assert np.diff(np.sort(means)).min() > 0.05


def test_samples_give_their_model_back():
    random = np.random.default_rng(0)
    means, labels = [[[-9, 0], [9, 0]], [[0, 5], [0, -9]]], np.arange(40_000) % 2
    weights = [[0.3, 0.7], [1, 0]]
    for model, spread in [
        (Mixtures(weights, means, np.tile([0.5, 2], (2, 2, 1))), "variances"),
        (FullMixtures(weights, means, np.tile([[1, 0.8], [0.8, 2]], (2, 2, 1, 1))), "covariances"),
    ]:
        found = model.update(model.accumulate_labels(model.sample(labels, random), labels))
        for name in ("weights", "means", spread):
            close(getattr(found, name), getattr(model, name), 0.1)


@seeded(10)
def test_tied_statistics_match_enumeration(random):
    graph, mixtures = forced_chain([3, 0, 3]), random_mixtures(random, 2)
    frames = random.normal(size=(6, 3))
    every = Enumeration(graph, mixtures.log_likelihoods(frames))
    densities = graph.densities[every.paths]
    for accumulate, weights in [
        (training.baum_welch_statistics, softmax(every.scores)),
        (training.viterbi_statistics, np.eye(len(every.paths))[every.scores.argmax()]),
    ]:
        found = accumulate(graph, mixtures, frames)
        indicators = weights[:, None, None] * np.eye(4)[densities]
        close(found.moments.sums, mixtures.accumulate(frames, indicators.sum(axis=0)).sums)


@pytest.mark.parametrize(
    "accumulate", [training.viterbi_statistics, training.baum_welch_statistics]
)
@pytest.mark.parametrize(
    ("truth", "flat", "name"),
    [
        (
            Mixtures.single([[-3], [0], [3]], np.ones((3, 1))),
            Mixtures.single(np.zeros((3, 1)), np.ones((3, 1))),
            "means",
        ),
        (
            Categorical(0.05 + 0.85 * np.eye(3)),
            Categorical(np.full((3, 3), 1 / 3)),
            "probabilities",
        ),
    ],
)
def test_a_flat_start_learns_densities_tied_across_utterances(accumulate, truth, flat, name):
    random = np.random.default_rng(0)
    texts = [random.permutation(3) for _ in range(30)]
    paths = [np.repeat(range(3), random.integers(8, 20, size=3)) for _ in texts]
    utterances = [
        (forced_chain(text), truth.sample(text[path], random))
        for text, path in zip(texts, paths, strict=True)
    ]
    moments = sum(
        flat.accumulate_labels(frames, graph.densities[np.arange(len(frames)) * 3 // len(frames)])
        for graph, frames in utterances
    )
    model, history = flat.update(moments), []
    for _ in range(5):
        total = sum(accumulate(graph, model, frames) for graph, frames in utterances)
        model = model.update(total.moments)
        history.append(total.log_likelihood)
    assert (np.diff(history) >= -1e-9).all()
    close(getattr(model, name), getattr(truth, name), 0.15)
