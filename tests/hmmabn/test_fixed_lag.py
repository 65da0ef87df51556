import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmabn.fixed_lag import FixedLagViterbi
from hmmabn.graph import Graph
from hmmabn.inference import viterbi


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(2, 6), st.integers(1, 25), st.integers(0, 30), st.integers(1, 9))
def test_each_state_is_on_the_best_path_to_a_lag_later(states, frames, lag, block):
    random = np.random.default_rng([states, frames])
    moves = random.random((states, states)) * (random.random((states, states)) < 0.6)
    moves += np.eye(states)
    graph = Graph.from_matrix(random.dirichlet(np.ones(states)), moves / moves.sum(1)[:, None])
    table, decoder = random.normal(size=(frames, states)), FixedLagViterbi(graph, lag)
    parts = np.split(table, np.arange(block, frames, block))
    ours = np.concatenate([decoder(part, last=part is parts[-1]) for part in parts])
    assert ours.tolist() == [viterbi(graph, table[: t + lag + 1]).states[t] for t in range(frames)]
