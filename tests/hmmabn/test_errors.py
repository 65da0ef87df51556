"""Bad input raises an error that names the cause."""

import numpy as np
import pytest

import hmmabn
from hmmabn import (
    DiscreteHMM,
    Graph,
    IntervalPattern,
    Mixtures,
    Network,
    Pattern,
    atom,
    inference,
)

HALF, SQUARE = [0.5, 0.5], [[0.5, 0.5], [0.5, 0.5]]
COINS = DiscreteHMM(HALF, SQUARE, SQUARE)
GRAPH, NETWORK = COINS.graph, hmmabn.to_network(COINS, 2)
GAUSSIAN = hmmabn.HMM(HALF, SQUARE, Mixtures.single(np.eye(2), np.ones((2, 2))))
TABLE = np.zeros((3, 2))

CASES = [
    (
        r"transitions has shape \(1, 2\); expected \(2, 2\)",
        lambda: DiscreteHMM(HALF, [HALF], SQUARE),
    ),
    ("emissions have the wrong shape: 1 rows for 2", lambda: DiscreteHMM(HALF, SQUARE, [HALF])),
    (r"emissions has shape \(2,\)", lambda: DiscreteHMM(HALF, SQUARE, HALF)),
    ("transitions is not a rectangular", lambda: DiscreteHMM(HALF, [HALF, [1]], SQUARE)),
    (
        "row 1 of transitions must sum to one.* 0.9",
        lambda: DiscreteHMM(HALF, [HALF, [0.5, 0.4]], SQUARE),
    ),
    ("start must sum to one", lambda: DiscreteHMM([1, 1], SQUARE, SQUARE)),
    ("start contains a negative", lambda: DiscreteHMM([1.5, -0.5], SQUARE, SQUARE)),
    ("emissions contains NaN", lambda: DiscreteHMM(HALF, SQUARE, [HALF, [np.nan, 1]])),
    ("sequence is empty", lambda: COINS.log_likelihood([])),
    ("sequence is empty", lambda: GAUSSIAN.decode([])),
    ("sequence is empty", lambda: NETWORK.log_likelihood([])),
    ("sequence is empty", lambda: hmmabn.to_network(COINS, 0)),
    ("sequence is empty", lambda: inference.viterbi(GRAPH, TABLE[:0])),
    ("sequence 1 is empty", lambda: COINS.log_likelihoods([[0], []])),
    ("put a single one in a list", lambda: COINS.log_likelihoods([0, 1])),
    ("no sequences", lambda: COINS.fit([])),
    ("method must be one of", lambda: COINS.fit([[0]], method="gibbs")),
    ("observations contains NaN", lambda: COINS.decode([0, np.nan])),
    ("observations must be integers", lambda: COINS.decode([0.5])),
    (r"must lie in 0\.\.1", lambda: COINS.decode([0, 2])),
    (r"must lie in 0\.\.1", lambda: COINS.decode([-1])),
    ("observations contain NaN", lambda: GAUSSIAN.posteriors([[0, np.nan]])),
    (r"expected \(frames, 2\)", lambda: GAUSSIAN.log_likelihood(np.zeros((4, 3)))),
    ("has 2 frames, but the sequence has 3", lambda: NETWORK.log_likelihood([0, 1, 0])),
    ("log-likelihoods contains NaN", lambda: inference.forward(GRAPH, TABLE + np.nan)),
    ("graph reads column 1", lambda: inference.viterbi(GRAPH, TABLE[:, :1])),
    ("edges must rise", lambda: inference.batch_viterbi(GRAPH, [0, 2, 2, 3], TABLE)),
    ("arc 0 -> 1 is given twice", lambda: Graph([0, 0], [1, 1], [0, 0], [0, 0])),
    ("targets must lie in", lambda: Graph([0], [2], [0], [0, 0])),
    ("variances must be positive", lambda: Mixtures.single([[0]], [[0]])),
    ("positive definite", lambda: hmmabn.FullMixtures([[1]], [[[0, 0]]], [[[[1, 2], [2, 1]]]])),
    ("segment 0 is empty", lambda: hmmabn.compare_models([GRAPH], TABLE, [1], [1])),
    ("ends must lie in", lambda: hmmabn.compare_models([GRAPH], TABLE, [1], [4])),
    ("uncertainty", lambda: hmmabn.compare_models([GRAPH], TABLE, [0], [1], -1)),
    ("lower table exceeds", lambda: hmmabn.log_likelihood_bounds(GRAPH, TABLE + 1, TABLE)),
    ("no frame 3", lambda: hmmabn.state_bounds(GRAPH, TABLE, TABLE, 3, [0])),
    ("inconsistent: quantum 1 .* -0.05", lambda: Pattern([0, 1], [1, 0.3, 0.4, 0.35])),
    ("inconsistent: .*empty conjunct", lambda: Pattern([0], [0.9, 0.3])),
    ("inconsistent", lambda: IntervalPattern([0, 1], [1, 0, 0, 0.5], [1, 0.4, 1, 1])),
    ("inconsistent", lambda: IntervalPattern([0], [1, 0.6], [1, 0.4])),
    ("inconsistent.*differ by 0.1", lambda: Network([Pattern([0], [1, p]) for p in (0.3, 0.4)])),
    ("conjuncts contains NaN", lambda: Pattern([0], [1, np.nan])),
    (r"conjuncts has shape \(2,\); expected \(4,\)", lambda: Pattern([0, 1], [1, 0.5])),
    ("distinct", lambda: Pattern([0, 0], [1, 1, 1, 1])),
    ("lacks atom 5", lambda: Pattern([0], [1, 1]).probability(atom(5))),
    (r"holds all the atoms \[9\]", lambda: NETWORK.expand().probability(atom(0) | atom(9))),
    ("holds all the atoms", lambda: NETWORK.expand().posterior(hmmabn.Likelihood([0, 2], [1] * 4))),
    ("true or false", lambda: hmmabn.Deterministic({0: 0.5})),
    ("read-only", lambda: COINS.transitions.fill(0)),
]


@pytest.mark.parametrize(("message", "call"), CASES)
def test_bad_input_is_named(message, call):
    with pytest.raises(ValueError, match=message):
        call()


def test_pythons_own_connectives_are_refused():
    with pytest.raises(TypeError, match="with &"):
        _ = atom(0) and atom(1)
