"""Bounds that follow when each log-likelihood is known only to lie between two tables.

The entries vary independently, each state's on its own. The bounds are as good as the tables:
they are not confidence intervals.
"""

import operator
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from hmmabn.arithmetic import kernel, log, log_add, log_sum_exp
from hmmabn.chain import ChainNetwork
from hmmabn.checks import ImpossibleEvidenceError, as_indices, check_shape
from hmmabn.graph import Graph
from hmmabn.inference import backward
from hmmabn.intervals import Bounds

_HALVINGS = 44  # to within 1e-13


def log_likelihood_bounds(graph: Graph, low: ArrayLike, high: ArrayLike) -> Bounds:
    """Exact bounds on the log-likelihood, which grows with every entry of the table."""
    low, high = _check(graph, low, high)
    network = ChainNetwork(graph, len(low))
    return Bounds(network.log_likelihood(low), network.log_likelihood(high))


def state_bounds(
    graph: Graph, low: ArrayLike, high: ArrayLike, frame: int, states: Sequence[int]
) -> Bounds:
    """Bounds on the posterior probability that the path is in one of `states` at a frame.

    They are exact at the last frame, if no states are tied. Earlier they are outer bounds, and
    widen quickly with the frames that follow. The observations must be possible under `low`.
    """
    tables = _check(graph, low, high)
    if not -len(tables[0]) <= operator.index(frame) < len(tables[0]):
        raise ValueError(f"there is no frame {frame} among {len(tables[0])}")
    frame %= len(tables[0])
    if ChainNetwork(graph, len(tables[0])).log_likelihood(tables[0]) == -np.inf:
        raise ImpossibleEvidenceError("the observations are impossible under the lower table")
    inside = np.zeros(graph.state_count)
    inside[as_indices("states", states, ("n",), graph.state_count)] = 1.0
    weights = np.stack([table[: frame + 1, graph.densities] for table in tables], 1, dtype=float)
    weights[frame] += [backward(graph, table[frame:])[0] for table in tables]
    weights = np.ascontiguousarray(weights)
    return Bounds(_lower(graph, weights, inside), 1 - _lower(graph, weights, 1 - inside))


def _check(graph: Graph, low: ArrayLike, high: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    low, high = graph.check_table(low)[0], graph.check_table(high)[0]
    check_shape("the upper table", high, low.shape)
    if (low > high).any():
        raise ValueError("the lower table exceeds the upper one")
    return low, high


def _lower(graph: Graph, weights: np.ndarray, inside: np.ndarray) -> float:
    """The largest level that the posterior stays above however the entries are chosen."""
    passed, failed = 0.0, 1.0
    for _ in range(_HALVINGS):
        level = (passed + failed) / 2
        signed = log(np.maximum([inside - level, level - inside], 0.0))
        _sweep_worst_case(graph.first_arcs, graph.targets, graph.log_weights, weights, signed)
        gain, loss = log_sum_exp(signed + graph.log_start)
        passed, failed = (level, failed) if gain >= loss else (passed, level)
    return passed


@kernel
def _sweep_worst_case(
    first_arcs: np.ndarray,
    targets: np.ndarray,
    log_weights: np.ndarray,
    weights: np.ndarray,
    signed: np.ndarray,
) -> None:
    """Carry a signed value for each state back to frame 0, making it as small as possible.

    `signed` (2, states) holds the logs of its positive and negative parts, so the positive part
    meets the lower of `weights` (frames, 2, states) and the negative part the upper.
    """
    count = signed.shape[1]
    ahead = np.empty((2, count))
    for t in range(len(weights) - 1, -1, -1):
        for j in range(count):
            for part in range(2):
                signed[part, j] = ahead[part, j] = signed[part, j] + weights[t, part, j]
        for i in range(count if t else 0):
            gain = loss = -np.inf
            for arc in range(first_arcs[i], first_arcs[i + 1]):
                gain = log_add(gain, log_weights[arc] + ahead[0, targets[arc]])
                loss = log_add(loss, log_weights[arc] + ahead[1, targets[arc]])
            signed[0, i] = gain + np.log(-np.expm1(loss - gain)) if gain > loss else -np.inf
            signed[1, i] = loss + np.log(-np.expm1(gain - loss)) if loss > gain else -np.inf
