"""Inference on graphs, by the HMM recursions and by the network, against slow references."""

from itertools import pairwise
from unittest import mock

import numpy as np
import pytest

from hmmabn import ChainNetwork, Graph, ImpossibleEvidenceError, inference, scaled
from tests.hmmabn.reference import (
    Enumeration,
    close,
    forced_chain,
    random_graph,
    random_logs,
    score_paths,
    seeded,
    textbook,
)


def engines(graph, table):
    """The log-likelihoods, and the calls for posteriors and for best paths."""
    network = ChainNetwork(graph, len(table))
    return (
        [inference.log_likelihood(graph, table), network.log_likelihood(table)],
        [lambda: inference.posteriors(graph, table), lambda: network.posteriors(table)],
        [lambda: inference.viterbi(graph, table), lambda: network.decode(table)],
    )


def check(graph, table, total, best, expectations, tolerance=1e-9):
    scores, smoothers, decoders = engines(graph, table)
    close(scores, total, tolerance)
    if total == -np.inf:
        for call in smoothers + decoders:
            with pytest.raises(ImpossibleEvidenceError):
                call()
        return
    states, arc_counts = expectations()
    for smoother in smoothers:
        found = smoother()
        close(found.log_likelihood, total, tolerance)
        close(found.states, states, tolerance)
        close(found.arc_counts, arc_counts, tolerance)
    for decoder in decoders:
        score, path = decoder()
        close([score, *score_paths(graph, table, path)], best, tolerance)
        assert score <= total + tolerance


@seeded(200)
def test_against_enumeration(random):
    graph = random_graph(random, random.integers(1, 7), 3, random.choice([0.1, 0.5, 1]))
    table = random_logs(random, (random.integers(1, 5), 3), random.choice([3, 3000]), 0.15)
    every = Enumeration(graph, table)
    check(graph, table, every.log_likelihood, every.scores.max(), every.posteriors)


@pytest.mark.parametrize("arc_share", [0.0, 0.02, 0.1, 0.4, 1.0])
@seeded(25)
def test_every_fast_path_is_exact_over_a_huge_range(arc_share, random):
    """Banded, irregular and dense graphs, with weights and emissions far below any float."""
    graph = random_graph(random, random.integers(5, 24), 9, arc_share, random.choice([3, 200, 900]))
    table = random_logs(random, (30, 9), random.choice([5, 150, 600, 3000]), 0.1)
    table += random.normal(0, 300, (30, 1))
    alphas, betas, best, total = textbook(graph, table)
    close(inference.forward(graph, table), alphas)
    close(inference.backward(graph, table), betas)

    def expectations():
        onwards = (table[:, graph.densities] + betas)[1:, graph.targets]
        arcs = alphas[:-1, graph.sources] + graph.log_weights + onwards
        return np.exp(alphas + betas - total), np.exp(arcs - total).sum(axis=0)

    check(graph, table, total, best, expectations)


@seeded(40)
def test_one_scale_is_exact_where_any_state_may_follow_any_other(random):
    """Arcs and emissions at the limits of that path, in sequences joined end to end."""
    count, spread = random.integers(1, 20), random.choice([3, 99])
    sources, targets = np.divmod(np.arange(count**2), count)
    weights, final = (random_logs(random, size, spread, zeros=0) for size in (count**2, count))
    start, densities = random_logs(random, count, 900), random.integers(9, size=count)
    graph = Graph(sources, targets, weights, start, final, densities)
    assert graph.is_complete
    table = random_logs(random, (150, 9), random.choice([5, 600, 3000]), 0.1)
    table += random.normal(0, 300, (150, 1))
    edges = [0, 1, 64, 150]
    with mock.patch.object(scaled, "_BLOCK_ENTRIES", 0):  # blocks of 64 frames
        scores, states, arc_counts = inference.batch_posteriors(graph, edges, table)
    close(inference.batch_log_likelihoods(graph, edges, table), scores)
    for score, (first, end) in zip(scores, pairwise(edges), strict=True):
        alphas, betas, _, total = textbook(graph, table[first:end])
        close(score, total)
        total = total if total > -np.inf else np.inf  # an impossible sequence counts for nothing
        close(states[first:end], np.exp(alphas + betas - total))
        onwards = (table[first:end, densities] + betas)[1:, targets]
        arc_counts -= np.exp(alphas[:-1, sources] + weights + onwards - total).sum(axis=0)
    close(arc_counts, 0, 1e-9 * len(table))  # the textbook rounds in every frame, and they add up


def test_a_long_forced_alignment_against_the_evidence():
    """Every frame prefers the first state, so the paths that can finish trail by 40,000 nats."""
    graph = forced_chain(np.minimum(np.arange(400), 1))
    table = np.tile([0.0, -100.0], (1000, 1))
    expected = -100 * 399 + 999 * np.log(0.5)
    scores, smoothers, decoders = engines(graph, table)
    close(scores, expected, 1e-8)
    for smoother, decoder in zip(smoothers, decoders, strict=True):
        assert decoder().states.tolist() == [0] * 600 + list(range(400))
        close(smoother().states[np.arange(1000), decoder().states], 1, 1e-8)


@seeded(20)
def test_single_precision_tables_are_summed_in_double(random):
    graph = forced_chain(random.integers(4, size=12))
    table = random.normal(-60, 20, (200, 4)).astype(np.float32)
    exact = table.astype(np.float64)
    close(engines(graph, table)[0], inference.log_likelihood(graph, exact))
    close(inference.posteriors(graph, table).states, inference.posteriors(graph, exact).states)
    close(inference.viterbi(graph, table)[0], inference.viterbi(graph, exact)[0])


@seeded(20)
def test_a_constant_on_one_frame_shifts_only_the_likelihood(random):
    graph, table = forced_chain([0, 1, 2, 0, 1]), random.normal(size=(12, 3))
    shifted, constant = table.copy(), random.normal(0, 1000)
    shifted[random.integers(12)] += constant
    for before, after in zip(engines(graph, table)[1], engines(graph, shifted)[1], strict=True):
        close(after().log_likelihood, before().log_likelihood + constant)
        close(after().states, before().states)


@pytest.mark.parametrize("states", [2, 3, 8])
def test_ties_take_the_lowest_state(states):
    graph = Graph.from_matrix(np.full(states, 1 / states), np.full((states, states), 1 / states))
    table = np.zeros((5, states))
    assert not inference.viterbi(graph, table).states.any()
    assert not ChainNetwork(graph, 5).decode(table).states.any()


@seeded(40)
def test_a_batch_equals_its_sequences(random):
    graph = random_graph(random, random.choice([2, 3, 9]), 3, random.choice([0, 1]))
    edges = np.cumsum([0, *random.integers(1, random.choice([2, 8]), size=5)])
    table = random_logs(random, (edges[-1], 3), 5)
    scores, states, arc_counts = inference.batch_posteriors(graph, edges, table)
    bests, paths = inference.batch_viterbi(graph, edges, table)
    close(inference.batch_log_likelihoods(graph, edges, table), scores)
    for k, (start, end) in enumerate(pairwise(edges)):
        close(scores[k], inference.log_likelihood(graph, table[start:end]))
        close(bests[k], score_paths(graph, table[start:end], paths[start:end]))
        if scores[k] == -np.inf:
            assert not states[start:end].any()
            continue
        alone = inference.posteriors(graph, table[start:end])
        close(states[start:end], alone.states)
        close(bests[k], inference.viterbi(graph, table[start:end]).log_probability)
        arc_counts -= alone.arc_counts
    close(arc_counts, 0)


def test_a_reweighted_graph_forgets_its_old_weights():
    graph, other = forced_chain(range(8)), forced_chain(range(8), stay=0.9)
    table = np.random.default_rng(0).normal(size=(20, 8))
    before = inference.viterbi(graph, table).log_probability
    after = inference.viterbi(graph.with_weights(other.log_weights), table).log_probability
    assert after == inference.viterbi(other, table).log_probability
    assert after != before == inference.viterbi(graph, table).log_probability
