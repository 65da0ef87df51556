"""The sparse state graph on which every algorithm runs."""

from copy import copy
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hmmabn.arithmetic import log
from hmmabn.checks import as_distributions, as_indices, as_logs, check_not_empty

_MAX_DENSITIES = 2**32
_FEW_STATES = 4  # too few to fill a SIMD register
_MAX_DENSE_LOG_WEIGHT = 32.0  # keeps a matrix product within a wide number's mantissa
_LEAST_COMPLETE_LOG_WEIGHT = -100.0


class Graph:
    """Emitting states joined by weighted arcs.

    A path scores its first state's `log_start`, its arcs' `log_weights`, its last state's
    `log_final` and, at each frame, the log-likelihood of its state's density. Weights need not
    sum to one, and -inf forbids.

    Args:
        sources, targets, log_weights: (arcs,) in any order, self-loops included. The attributes
            of the same names are sorted by source, then target.
        log_start: (states,)
        log_final: (states,) By default a path may end anywhere.
        densities: (states,) the column of a table of log-likelihoods that each state reads.
            States that share a column are tied. By default each has its own.
    """

    def __init__(
        self,
        sources: ArrayLike,
        targets: ArrayLike,
        log_weights: ArrayLike,
        log_start: ArrayLike,
        log_final: ArrayLike | None = None,
        densities: ArrayLike | None = None,
    ) -> None:
        self.log_start = as_logs("log_start", log_start, ("states",)).astype(np.float64)
        self.state_count = count = len(self.log_start)
        if not count:
            raise ValueError("log_start is empty; a graph needs at least one state")
        log_final = np.zeros(count) if log_final is None else log_final
        densities = np.arange(count) if densities is None else densities
        self.log_final = as_logs("log_final", log_final, (count,)).astype(np.float64)
        self.densities = as_indices("densities", densities, (count,), _MAX_DENSITIES)

        sources = as_indices("sources", sources, ("arcs",), count)
        targets = as_indices("targets", targets, sources.shape, count)
        log_weights = as_logs("log_weights", log_weights, sources.shape)
        keys = sources.astype(np.int64) * count + targets
        order = np.argsort(keys, kind="stable")
        repeated = keys[order][1:][np.diff(keys[order]) == 0]
        if repeated.size:
            raise ValueError("the arc {} -> {} is given twice".format(*divmod(repeated[0], count)))
        self.sources, self.targets = sources[order], targets[order]
        self._weigh(log_weights[order])
        # The arcs out of state i are first_arcs[i]:first_arcs[i + 1].
        self.first_arcs = np.searchsorted(self.sources, np.arange(count + 1)).astype(np.uint32)

    @classmethod
    def from_matrix(cls, start: ArrayLike, transitions: ArrayLike) -> "Graph":
        """The graph of a Markov chain given in probabilities; zeros make no arc."""
        start = as_distributions("start", start, ("states",))
        transitions = as_distributions("transitions", transitions, start.shape * 2)
        sources, targets = np.nonzero(transitions)
        return cls(sources, targets, np.log(transitions[sources, targets]), log(start))

    def to_matrix(self, by_arc: ArrayLike, elsewhere: float = 0.0) -> np.ndarray:
        """Spread a value for each arc over a (sources, targets) matrix."""
        matrix = np.full((self.state_count, self.state_count), elsewhere)
        matrix[self.sources, self.targets] = by_arc
        return matrix

    def arc_numbers(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The place of each of these arcs, which must exist, among the graph's."""
        keys = self.sources.astype(np.int64) * self.state_count + self.targets
        return np.searchsorted(keys, sources * self.state_count + targets)

    def with_densities(self, densities: ArrayLike) -> "Graph":
        """The same states and arcs, reading other columns."""
        graph = copy(self)
        graph.densities = as_indices("densities", densities, (self.state_count,), _MAX_DENSITIES)
        return graph

    def with_weights(self, log_weights: ArrayLike) -> "Graph":
        """The same arcs with other weights, in the order of `sources`. Quicker than building."""
        graph = copy(self)
        graph._weigh(as_logs("log_weights", log_weights, self.sources.shape))
        return graph

    def _weigh(self, log_weights: np.ndarray) -> None:
        self.log_weights = log_weights.astype(np.float64)
        self.log_weights.flags.writeable = False  # the cached layouts would go stale
        for layout in ("bands", "irregular", "is_dense", "is_complete", "transposed_logs"):
            vars(self).pop(layout, None)

    def reversed(self) -> "Graph":
        """The graph whose paths are this one's, read from the end."""
        arcs = self.targets, self.sources, self.log_weights
        return Graph(*arcs, self.log_final, self.log_start, self.densities)

    @cached_property
    def bands(self) -> np.ndarray:
        """(2, states) the log weights of i -> i and i -> i + 1: most of a left-to-right graph."""
        steps = self.targets - self.sources  # unsigned, so a step back is huge
        bands, near = np.full((2, self.state_count), -np.inf), steps < 2
        bands[steps[near], self.sources[near]] = self.log_weights[near]
        return bands

    @cached_property
    def irregular(self) -> np.ndarray:
        """The states with an arc outside the bands; all states, where bands would gain nothing."""
        far = self.sources[self.targets - self.sources > 1]
        states = np.flatnonzero(np.bincount(far)).astype(np.uint32)
        if self.is_dense or self.state_count <= _FEW_STATES or 2 * len(states) > self.state_count:
            return np.arange(self.state_count, dtype=np.uint32)
        return states

    @cached_property
    def is_dense(self) -> bool:
        """Whether a pass over the whole matrix is quicker than one over the arcs, and safe."""
        arcs_a_state = len(self.sources) / self.state_count
        is_full = arcs_a_state > max(_FEW_STATES, self.state_count / 8)
        return is_full and bool(self.log_weights.max() < _MAX_DENSE_LOG_WEIGHT)

    @cached_property
    def is_complete(self) -> bool:
        """Whether any state may follow any other, and end a path, at no tiny chance."""
        if len(self.sources) < self.state_count**2:
            return False
        weights = np.append(self.log_weights, self.log_final)
        return bool(weights.min() > _LEAST_COMPLETE_LOG_WEIGHT and weights.max() <= 0)

    @cached_property
    def transposed_logs(self) -> np.ndarray:
        """(targets, sources) log weights; empty unless the graph is dense."""
        if not self.is_dense:
            return np.empty((0, 0))
        return self.to_matrix(self.log_weights, -np.inf).T.copy()

    def check_table(
        self, table: ArrayLike, rows: ArrayLike | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """A valid table of log-likelihoods for this graph, and the row that each frame reads."""
        check_not_empty(np.asarray(table if rows is None else rows))
        table = as_logs("the table of log-likelihoods", table, ("frames", "densities"))
        if table.shape[1] <= self.densities.max():
            raise ValueError(
                f"the table of log-likelihoods has shape {table.shape}, "
                f"but the graph reads column {self.densities.max()}"
            )
        if rows is None:
            return table, np.arange(len(table), dtype=np.uint32)
        return table, as_indices("observations", rows, ("frames",), len(table))
