"""Bounds from interval emissions, against every corner of the intervals."""

from itertools import product

import numpy as np
from scipy.special import softmax

from hmmabn import compare_models, inference, log_likelihood_bounds, state_bounds
from tests.hmmabn.reference import (
    close,
    forced_chain,
    random_graph,
    random_hmm,
    random_logs,
    seeded,
)


def corners_and_samples(random, low, high):
    for picks in product([False, True], repeat=low.size):
        yield np.where(np.reshape(picks, low.shape), high, low)
    yield from (random.uniform(low, high) for _ in range(10))


@seeded(10)
def test_bounds_within_one_graph(random):
    graph, table = random_hmm(random, 2, 2, zeros=0.1).graph, random.normal(size=(3, 2))
    width = random.uniform(0, 0.5, table.shape)
    low, high = table - width, table + width
    runs = [inference.posteriors(graph, each) for each in corners_and_samples(random, low, high)]
    scores = [run.log_likelihood for run in runs]
    close(log_likelihood_bounds(graph, low, high), [min(scores), max(scores)])
    for frame in range(3):
        values = [run.states[frame, 1] for run in runs]
        lower, upper = state_bounds(graph, low, high, frame, [1])
        wider = state_bounds(graph, low - 0.1, high + 0.1, frame, [1])
        ordered = [wider.lower, lower, min(values), max(values), upper, wider.upper]
        assert (np.diff(ordered) >= -1e-9).all()
        exact = inference.posteriors(graph, table).states[frame, 1]
        close(state_bounds(graph, table, table, frame, [1]), exact)
    close([lower, upper], [min(values), max(values)])


def test_bounds_on_a_long_alignment():
    graph = forced_chain(range(30))
    table = np.random.default_rng(0).normal(-80, 2, (600, 30))
    run = inference.posteriors(graph, table)
    bounds = log_likelihood_bounds(graph, table - 0.1, table + 0.1)
    close(bounds, run.log_likelihood + np.array([-60, 60]), 1e-8)
    state = run.states[300].argmax()
    close(state_bounds(graph, table, table, 300, [state]), run.states[300, state])


@seeded(30)
def test_segments_score_as_each_model_alone(random):
    models = [random_graph(random, size, 4, 0.2) for size in random.integers(1, 5, size=4)]
    table, log_priors = (
        random_logs(random, (30, 4), random.choice([3, 900]), 0.1),
        random.normal(size=4),
    )
    starts = random.integers(20, size=6)
    ends = starts + random.integers(1, 11, size=6)
    found = compare_models(models, table, starts, ends, log_priors=log_priors)
    for k, (start, end) in enumerate(zip(starts, ends, strict=True)):
        scores = [inference.log_likelihood(model, table[start:end]) for model in models]
        close(found.log_likelihoods[k], scores)
        expected = softmax(scores + log_priors) if max(scores) > -np.inf else np.zeros(4)
        close([found.lower[k], found.posteriors[k], found.upper[k]], [expected] * 3)


@seeded(4)
def test_competitors_bounds_are_attained_and_nest(random):
    models, table = [forced_chain([k]) for k in range(3)], random.normal(size=(2, 3))
    log_priors = random.normal(size=3)
    for width in (0.3, random.uniform(0, 0.5, table.shape)):
        values = [
            softmax(each.sum(axis=0) + log_priors)
            for each in corners_and_samples(random, table - width, table + width)
        ]
        found = compare_models(models, table, [0], [2], width, log_priors)
        close(found.lower[0], np.min(values, axis=0))
        close(found.upper[0], np.max(values, axis=0))
        wider = compare_models(models, table, [0], [2], width + 0.1, log_priors)
        assert (wider.lower < found.lower).all()
        assert (wider.upper > found.upper).all()


def test_a_far_rival_still_lowers_the_bound():
    """It trails by 50 nats, too little to change a float sum, and may gain 50."""
    found = compare_models([forced_chain([0]), forced_chain([1])], [[0.0, -50.0]], [0], [1], 25.0)
    close(found.lower, [[0.5, 0]])
    close(found.upper, [[1, 0.5]])


def test_a_segment_too_short_for_any_model_and_no_segment_at_all():
    models = [forced_chain([0, 1, 0]), forced_chain([1, 0, 1])]
    found = compare_models(models, np.zeros((5, 2)), [0, 2], [2, 5], 0.1)
    close(found.posteriors, [[0, 0], [0.5, 0.5]])
    assert compare_models(models, np.zeros((5, 2)), [], []).upper.shape == (0, 2)
