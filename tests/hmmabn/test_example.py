"""Every number of the four-step example, and the two examples of underflow."""

import numpy as np
import pytest

import hmmabn
from hmmabn import inference
from tests.hmmabn.reference import close

OBSERVED = [1, 0, 0, 1]
PATTERNS = [
    (3, [1, 0.62, 0.6, 0.54], [0.32, 0.08, 0.06, 0.54]),
    (10, [1, 0.6, 0.58, 0.42], [0.24, 0.18, 0.16, 0.42]),
    (12, [1, 0.606, 0.58, 0.522], [0.336, 0.084, 0.058, 0.522]),
    (40, [1, 0.58, 0.574, 0.406], [0.252, 0.174, 0.168, 0.406]),
    (48, [1, 0.6018, 0.574, 0.5166], [0.3408, 0.0852, 0.0574, 0.5166]),
    (160, [1, 0.574, 0.5722, 0.4018], [0.2556, 0.1722, 0.1704, 0.4018]),
    (192, [1, 0.60054, 0.5722, 0.51498], [0.34224, 0.08556, 0.05722, 0.51498]),
]
CONDITIONALS = [0.5204011604, 0.4733057729, 0.3383454891, 0.60054]
POSTERIORS = [0.7915899895, 0.1339427544, 0.1322163944, 0.7715570208]


def test_patterns_and_join_tree(example):
    network = hmmabn.to_network(example, 4).expand()
    indices, conjuncts, quanta = zip(*PATTERNS, strict=True)
    assert network.global_indices == indices
    close([pattern.conjuncts for pattern in network.patterns], conjuncts)
    close([pattern.quanta for pattern in network.patterns], quanta)
    separators = [1, 3, 3, 5, 5, 7]
    assert network.edges == tuple((k, k + 1, (separators[k],)) for k in range(6))


def test_conditionals(example):
    network = hmmabn.to_network(example, 4)
    close(hmmabn.published_conditionals(network.expand(), OBSERVED), CONDITIONALS)
    close(np.exp(network.log_conditionals(OBSERVED)), CONDITIONALS)


def test_likelihood_and_best_path(example):
    for model in (example, hmmabn.to_network(example, 4)):
        close(model.log_likelihood(OBSERVED), -2.9947827245)
        close(np.exp(model.log_likelihood(OBSERVED)), 0.0500475, 1e-15)
        score, states = model.decode(OBSERVED)
        assert states.tolist() == [1, 0, 0, 1]
        close(np.exp(score), 0.02239488, 1e-15)


def test_the_papers_misprint(example):
    betas = np.exp(inference.backward(example.graph, example.densities.log_likelihoods(OBSERVED)))
    close(betas[0].sum(), 0.203745)
    close(betas[0] @ (example.start * example.emissions[:, OBSERVED[0]]), 0.0500475)


def test_posteriors(example):
    network = hmmabn.to_network(example, 4)
    informed = network.expand().posterior(network.coding.observed(OBSERVED))
    close(example.posteriors(OBSERVED)[:, 1], POSTERIORS)
    close(network.posteriors(OBSERVED).states[:, 1], POSTERIORS)
    close([informed.probability(hmmabn.atom(2 * t + 1)) for t in range(4)], POSTERIORS)


@pytest.mark.parametrize("method", ["baum-welch", "network"])
def test_one_em_step(example, method):
    model = example.reestimate([OBSERVED], method).model
    close(model.start[1], 0.7915899895)
    close(model.transitions[:, 1], [0.3881783616, 0.2682832839])
    close(model.emissions[:, 1], [0.2012503935, 0.8545026772])


def test_interval_emissions(example):
    low, high = (np.log(example.emissions.T[OBSERVED] + error) for error in (-0.05, 0.05))
    bounds = hmmabn.log_likelihood_bounds(example.graph, low, high)
    close(np.exp(bounds), [0.0315128325, 0.0758075175])
    close(hmmabn.state_bounds(example.graph, low, high, 3, [1]), [0.7049705969, 0.8370678541])


@pytest.mark.parametrize(("length", "expected"), [(100, -69.616348), (1500, -1054.092871)])
def test_decaying_priors_do_not_underflow(length, expected):
    hmm = hmmabn.DiscreteHMM([1, 0], [[0.5, 0.5], [0, 1]], [[0.99, 0.01], [0.01, 0.99]])
    for model in (hmm, hmmabn.to_network(hmm, length)):
        close(model.log_likelihood([0] * length), expected, 1e-6)


def test_a_million_steps(example):
    length = 1_000_000
    observed = example.sample(length, seed=0)[0]
    network = hmmabn.to_network(example, length)
    theirs = hmmabn.to_hmmlearn(example, implementation="scaling")
    expected = theirs.score(observed[:, None])
    assert example.log_likelihood(observed) == pytest.approx(expected, rel=1e-11)
    assert network.log_likelihood(observed) == pytest.approx(expected, rel=1e-11)
    close(example.posteriors(observed), theirs.predict_proba(observed[:, None]))
    assert network.pattern(-1).global_index == 3 * 4 ** (length - 1)
    assert network.pattern(-2).global_index == 10 * 4 ** (length - 2)
    close(network.pattern(-1).probability(network.coding.state_is(length - 1, 1)), 4 / 7)


def test_a_million_steps_left_to_right():
    """Staying throughout is likeliest, and leaving k frames early adds a geometric series."""
    hmm = hmmabn.DiscreteHMM([1, 0], [[0.5, 0.5], [0, 1]], [[0.99, 0.01], [0.01, 0.99]])
    length, ratio = 1_000_000, 0.01 / 0.495
    expected = length * np.log(0.495) + np.log(2) + np.log1p(0.5 * ratio / (1 - ratio))
    for model in (hmm, hmmabn.to_network(hmm, length)):
        assert model.log_likelihood(np.zeros(length, int)) == pytest.approx(expected, rel=1e-10)
