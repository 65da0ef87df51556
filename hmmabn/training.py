"""The training loop, and the expectation step that every model shares.

A model says how to gather `Statistics` from one batch of its data and how to update itself from
their sum. `train` does the rest. Gathering is pure and releases the GIL, so any parallel map can
run it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise, repeat
from operator import add
from typing import Any, Generic, Literal, NamedTuple, Protocol, Self, TypeVar, get_args

import numpy as np

from hmmabn import inference
from hmmabn.chain import ChainNetwork
from hmmabn.checks import NO_PATH, ImpossibleEvidenceError
from hmmabn.emissions import Emissions
from hmmabn.graph import Graph

Method = Literal["baum-welch", "viterbi", "network"]


@dataclass(frozen=True)
class Statistics:
    """What a round learns from some sequences. They add up, also with the built-in `sum`."""

    scores: np.ndarray  # (sequences,) log-likelihoods; of the best paths, for Viterbi
    moments: Any  # what the emissions' `update` takes
    # Only sequences that share one graph can add these up.
    starts: np.ndarray | float = 0.0  # (states,)
    arcs: np.ndarray | float = 0.0  # (arcs,)

    @property
    def log_likelihood(self) -> float:
        """Of the sequences that are possible."""
        return float(self.scores[self.scores > -np.inf].sum())

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            np.concatenate([self.scores, other.scores]),
            self.moments + other.moments,
            self.starts + other.starts,
            self.arcs + other.arcs,
        )

    def __radd__(self, zero: int) -> "Statistics":
        return self if zero == 0 else NotImplemented


class Trainable(Protocol):
    def statistics(self, batch: Any, /, method: Method) -> Statistics: ...
    def update(self, statistics: Statistics, /) -> Self: ...


Model = TypeVar("Model", bound=Trainable)


class Round(NamedTuple, Generic[Model]):
    model: Model  # after the round
    log_likelihood: float  # before it
    statistics: Statistics | None  # what gave the model; None if it is the one that came in


def train(
    model: Model,
    batches: Sequence[Any],
    method: Method = "baum-welch",
    map_batches: Callable[[Any, Sequence[Any]], Iterable[Statistics]] = map,
) -> Iterator[Round[Model]]:
    """Rounds of expectation and maximisation without end: take as many as you want.

    A maximum-likelihood update cannot lower the likelihood, but one with a prior or other smoothing
    can. The next round then takes that update back, and the model stays as it was from there on.
    """
    statistics, best = None, Round(model, -np.inf, None)
    while True:
        found = reduce(add, map_batches(partial(model.statistics, method=method), batches))
        if found.scores.max() == -np.inf:
            raise ImpossibleEvidenceError("every sequence is impossible under the model")
        if found.log_likelihood < best.log_likelihood:
            yield from repeat(best)
        best = Round(model, found.log_likelihood, statistics)
        model, statistics = model.update(found), found
        yield Round(model, found.log_likelihood, statistics)


class AllPaths(NamedTuple):
    """Baum-Welch's expectations. An impossible sequence counts for nothing."""

    scores: np.ndarray  # (sequences,) -inf where impossible
    occupancy: np.ndarray  # (frames, densities) each frame's shares
    starts: np.ndarray  # (states,)
    arcs: np.ndarray  # (arcs,)

    def statistics(self, emissions: Emissions, observations: np.ndarray) -> Statistics:
        moments = emissions.accumulate(observations, self.occupancy)
        return Statistics(self.scores, moments, self.starts, self.arcs)


class BestPaths(NamedTuple):
    """Viterbi's expectations: each sequence's best path takes all the weight."""

    scores: np.ndarray
    states: np.ndarray  # (frames,) meaningless where a sequence is impossible
    graph: Graph
    edges: np.ndarray

    @property
    def occupancy(self) -> np.ndarray:
        """(frames,) each frame's one density."""
        return self.graph.densities[self.states]

    def statistics(self, emissions: Emissions, observations: np.ndarray) -> Statistics:
        graph, states, firsts = self.graph, self.states, self.edges[:-1]
        counted = np.repeat(self.scores > -np.inf, np.diff(self.edges))
        moments = emissions.accumulate_labels(observations, self.occupancy, counted)
        starts = np.bincount(states[firsts], counted[firsts], graph.state_count)
        counted[firsts] = False  # no arc leads to a first frame
        entered = np.flatnonzero(counted)
        taken = graph.arc_numbers(states[entered - 1], states[entered])
        arcs = np.bincount(taken, minlength=len(graph.sources))
        return Statistics(self.scores, moments, starts, arcs)


def expect(
    graph: Graph,
    method: Method,
    table: np.ndarray,
    rows: np.ndarray | None = None,
    edges: np.ndarray | None = None,
) -> AllPaths | BestPaths:
    """The expectation step, for one sequence or for several that are joined at `edges`.

    "baum-welch" counts every path by its posterior probability, and "viterbi" only the best.
    "network" takes Baum-Welch's numbers from the ABN's posterior patterns.
    """
    if method not in get_args(Method):
        raise ValueError(f"the method must be one of {get_args(Method)}, not {method!r}")
    bounds = np.array([0, len(table if rows is None else rows)]) if edges is None else edges
    if method == "viterbi":
        return BestPaths(*inference.batch_viterbi(graph, edges, table, rows), graph, bounds)
    posteriors = _network_posteriors if method == "network" else inference.batch_posteriors
    scores, states, arcs = posteriors(graph, bounds, table, rows)
    occupancy = _by_density(graph, states, table.shape[1])
    return AllPaths(scores, occupancy, states[bounds[:-1]].sum(axis=0), arcs)


def viterbi_statistics(graph: Graph, emissions: Emissions, frames: np.ndarray) -> Statistics:
    """Of one utterance with a graph of its own. Raises ImpossibleEvidenceError."""
    return _tied_statistics(graph, emissions, frames, "viterbi")


def baum_welch_statistics(graph: Graph, emissions: Emissions, frames: np.ndarray) -> Statistics:
    """As `viterbi_statistics`, with every path counted by its posterior probability."""
    return _tied_statistics(graph, emissions, frames, "baum-welch")


def _tied_statistics(
    graph: Graph, emissions: Emissions, frames: np.ndarray, method: Method
) -> Statistics:
    used = np.unique(graph.densities)  # the others cost time, and no path reads them
    table = np.zeros((len(frames), len(emissions)))
    table[:, used] = emissions.log_likelihoods(frames, used)
    found = expect(graph, method, table).statistics(emissions, frames)
    if found.scores[0] == -np.inf:
        raise ImpossibleEvidenceError(NO_PATH)
    return Statistics(found.scores, found.moments)


def _network_posteriors(
    graph: Graph, edges: np.ndarray, table: np.ndarray, rows: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    table = table if rows is None else table[rows]
    scores, arcs = np.full(len(edges) - 1, -np.inf), np.zeros(len(graph.sources))
    states = np.zeros((len(table), graph.state_count))
    for k, (start, end) in enumerate(pairwise(edges)):
        network = ChainNetwork(graph, end - start)
        with suppress(ImpossibleEvidenceError):
            scores[k], states[start:end], taken = network.posteriors(table[start:end])
            arcs += taken
    return scores, states, arcs


def _by_density(graph: Graph, states: np.ndarray, count: int) -> np.ndarray:
    """(frames, densities) from (frames, states): tied states pool their shares."""
    if np.array_equal(graph.densities, np.arange(count)):
        return states
    cells = np.arange(len(states))[:, None] * count + graph.densities
    return np.bincount(cells.ravel(), states.ravel(), len(states) * count).reshape(-1, count)
