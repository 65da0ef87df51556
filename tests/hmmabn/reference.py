"""Slow, plain implementations to test against, and seeded random models."""

from itertools import product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

import hmmabn


def seeded(examples):
    """Run a test on this many generators, the same ones every time."""
    generators = st.integers(0, 2**32).map(np.random.default_rng)
    options = settings(max_examples=examples, derandomize=True, deadline=None, database=None)
    return lambda test: options(given(random=generators)(test))


def close(actual, expected, tolerance=1e-9):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, equal_nan=False)


def distributions(random, rows, width, zeros=0.3):
    weights = random.uniform(0.05, 1, (rows, width)) * (random.random((rows, width)) >= zeros)
    weights[np.arange(rows), random.integers(width, size=rows)] += 0.1
    return weights / weights.sum(axis=1, keepdims=True)


def random_hmm(random, states, symbols, zeros=0.3):
    start, *transitions = distributions(random, states + 1, states, zeros)
    return hmmabn.DiscreteHMM(start, transitions, distributions(random, states, symbols, zeros))


def random_logs(random, shape, spread, zeros=0.2):
    return np.where(random.random(shape) < zeros, -np.inf, -spread * random.random(shape))


def random_graph(random, states, densities, arc_share, spread=3.0):
    """Unnormalised, with tied states, final weights, and arcs in no order."""
    allowed = (random.random((states, states)) < arc_share) | np.eye(states, k=1, dtype=bool)
    allowed |= np.diag(random.random(states) < 0.8)
    sources, targets = random.permutation(np.argwhere(allowed)).T
    return hmmabn.Graph(
        sources,
        targets,
        random_logs(random, len(sources), spread, zeros=0.05) + 0.5,
        *random_logs(random, (2, states), spread),
        random.integers(densities, size=states),
    )


def forced_chain(densities, stay=0.5):
    """Left to right, from the first state to the last."""
    states = np.arange(len(densities))
    start = np.where(states == 0, 0.0, -np.inf)
    weights = np.log(np.repeat([stay, 1 - stay], [len(states), len(states) - 1]))
    arcs = np.r_[states, states[:-1]], np.r_[states, states[1:]]
    return hmmabn.Graph(*arcs, weights, start, start[::-1], densities)


def score_paths(graph, table, paths):
    paths, logs = np.atleast_2d(paths), graph.to_matrix(graph.log_weights, -np.inf)
    return (
        graph.log_start[paths[:, 0]]
        + logs[paths[:, :-1], paths[:, 1:]].sum(axis=1)
        + table[np.arange(len(table)), graph.densities[paths]].sum(axis=1, dtype=float)
        + graph.log_final[paths[:, -1]]
    )


class Enumeration:
    """Every path, one by one."""

    def __init__(self, graph, table):
        self.graph = graph
        self.paths = np.array(list(product(range(graph.state_count), repeat=len(table))))
        self.scores = score_paths(graph, table, self.paths)
        self.log_likelihood = logsumexp(self.scores)

    def posteriors(self):
        weights, count = np.exp(self.scores - self.log_likelihood), self.graph.state_count
        taken = np.zeros((count, count))
        np.add.at(taken, (self.paths[:, :-1], self.paths[:, 1:]), weights[:, None])
        states = [np.bincount(column, weights, count) for column in self.paths.T]
        return np.array(states), taken[self.graph.sources, self.graph.targets]


def textbook(graph, table):
    """Log alphas and betas, the Viterbi score and the log-likelihood, over the full matrix."""
    logs, emitted = graph.to_matrix(graph.log_weights, -np.inf), table[:, graph.densities]
    alphas, betas = [graph.log_start + emitted[0]], [graph.log_final]
    best = alphas[0]
    for row, row_from_end in zip(emitted[1:], emitted[:0:-1], strict=True):
        alphas.append(np.logaddexp.reduce(alphas[-1][:, None] + logs) + row)
        betas.append(np.logaddexp.reduce(logs + betas[-1] + row_from_end, axis=1))
        best = (best[:, None] + logs).max(axis=0) + row
    total = logsumexp(alphas[-1] + graph.log_final)
    return np.array(alphas), np.array(betas[::-1]), (best + graph.log_final).max(), total
