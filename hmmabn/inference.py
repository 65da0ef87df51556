"""Likelihoods, posteriors and best paths over a graph and a table of log-likelihoods.

`table` is (frames, densities), float32 or float64; sums are always taken in float64. Where frames
repeat, as discrete symbols do, the table may hold each distinct row once, and `rows` (frames,)
says which row each frame reads.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hmmabn import max_product
from hmmabn.arithmetic import log_sum_exp, narrow, normalise
from hmmabn.checks import NO_PATH, ImpossibleEvidenceError, as_indices
from hmmabn.graph import Graph
from hmmabn.scaled import ScaledSweep
from hmmabn.sum_product import WideSweep


class Path(NamedTuple):
    log_probability: float  # of the path and the observations together
    states: np.ndarray  # (frames,)


class Posteriors(NamedTuple):
    log_likelihood: float
    states: np.ndarray  # (frames, states) P(state at that frame | all observations)
    arc_counts: np.ndarray  # (arcs,) how often each of the graph's arcs is expected to be taken


def log_likelihood(graph: Graph, table: ArrayLike, rows: ArrayLike | None = None) -> float:
    """The log of the sum over all paths; -inf if there is none."""
    return float(batch_log_likelihoods(graph, None, table, rows)[0])


def batch_log_likelihoods(
    graph: Graph, edges: ArrayLike | None, table: ArrayLike, rows: ArrayLike | None = None
) -> np.ndarray:
    """`log_likelihood` for sequences joined end to end; `edges` runs from 0 to the frame count."""
    table, rows = graph.check_table(table, rows)
    edges = _check_edges(edges, len(rows))
    return log_sum_exp(_sweep(graph, table, rows, edges, keep_all=False)[1])


def backward(graph: Graph, table: ArrayLike, rows: ArrayLike | None = None) -> np.ndarray:
    """(frames, states) log P(later observations, and ending | state)."""
    table, rows = graph.check_table(table, rows)
    return narrow(WideSweep(graph, table, rows, np.array([0, len(rows)]), keep_all=True).betas)


def forward(graph: Graph, table: ArrayLike, rows: ArrayLike | None = None) -> np.ndarray:
    """(frames, states) log P(observations up to and including the frame, state)."""
    table, rows = graph.check_table(table, rows)
    return (
        backward(graph.reversed(), table, rows[::-1])[::-1] + table[np.ix_(rows, graph.densities)]
    )


def posteriors(graph: Graph, table: ArrayLike, rows: ArrayLike | None = None) -> Posteriors:
    """Where the path is expected to be. Raises ImpossibleEvidenceError if there is no path."""
    (score,), states, arc_counts = batch_posteriors(graph, None, table, rows)
    if score == -np.inf:
        raise ImpossibleEvidenceError(NO_PATH)
    return Posteriors(float(score), states, arc_counts)


def batch_posteriors(
    graph: Graph, edges: ArrayLike | None, table: ArrayLike, rows: ArrayLike | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`posteriors` for sequences joined end to end, with a log-likelihood for each.

    An impossible sequence scores -inf and has posteriors of zero.
    """
    table, rows = graph.check_table(table, rows)
    edges = _check_edges(edges, len(rows))
    sweep, first = _sweep(graph, table, rows, edges, keep_all=True)
    scores = log_sum_exp(first)
    first = np.exp(first - np.where(scores > -np.inf, scores, 0.0)[:, None])
    return scores, *sweep.spread(normalise(first, first))  # a large score has lost digits


def viterbi(graph: Graph, table: ArrayLike, rows: ArrayLike | None = None) -> Path:
    """The best path; ties go to the lowest state. Takes 8 bytes for each frame and state.

    Raises ImpossibleEvidenceError if there is no path.
    """
    (score,), states = batch_viterbi(graph, None, table, rows)
    if score == -np.inf:
        raise ImpossibleEvidenceError(NO_PATH)
    return Path(float(score), states)


def batch_viterbi(
    graph: Graph, edges: ArrayLike | None, table: ArrayLike, rows: ArrayLike | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """`viterbi` for sequences joined end to end. An impossible one scores -inf."""
    table, rows = graph.check_table(table, rows)
    edges = _check_edges(edges, len(rows))
    evidence, states = (graph.densities, table, rows, edges), np.empty(len(rows), np.int64)
    if graph.state_count == 2:
        logs, scores = graph.to_matrix(graph.log_weights, -np.inf), np.empty(len(edges) - 1)
        max_product.decode_binary(logs, graph.log_start, graph.log_final, *evidence, scores, states)
        return scores, states
    firsts, lasts, best = edges[:-1], edges[1:] - 1, np.empty((len(rows), graph.state_count))
    best[lasts] = graph.log_final + table[rows[lasts]][:, graph.densities]
    arcs = graph.first_arcs, graph.targets, graph.log_weights
    if graph.is_dense:
        padding = np.full((-graph.state_count % max_product.DENSE_ROWS, graph.state_count), -np.inf)
        max_product.sweep_dense(np.vstack([graph.transposed_logs, padding]), *evidence, best)
    else:
        max_product.sweep_sparse(*arcs, graph.bands, graph.irregular, *evidence, best)
    scores = graph.log_start + best[firsts]
    states[firsts] = scores.argmax(axis=1)
    max_product.trace(*arcs, *evidence, best, states)
    return scores.max(axis=1), states


def _check_edges(edges: ArrayLike | None, frame_count: int) -> np.ndarray:
    if edges is None:
        return np.array([0, frame_count])
    edges = as_indices("edges", edges, ("sequences + 1",), frame_count + 1).astype(np.int64)
    if len(edges) < 2 or edges[0] or edges[-1] < frame_count or (np.diff(edges) < 1).any():
        raise ValueError(f"edges must rise from 0 to {frame_count}, leaving no sequence empty")
    return edges


def _sweep(
    graph: Graph, table: np.ndarray, rows: np.ndarray, edges: np.ndarray, keep_all: bool
) -> tuple[ScaledSweep | WideSweep, np.ndarray]:
    """The backward pass, and (sequences, states) log P(all observations, first state)."""
    sweep = (ScaledSweep if graph.is_complete else WideSweep)(graph, table, rows, edges, keep_all)
    return sweep, graph.log_start + table[rows[edges[:-1]]][:, graph.densities] + sweep.first_logs
