"""Viterbi decoding of a sequence that is still arriving."""

import numpy as np

from hmmabn.arithmetic import kernel
from hmmabn.graph import Graph


class FixedLagViterbi:
    """Gives each frame its state on the best path to `lag` frames later."""

    def __init__(self, graph: Graph, lag: int) -> None:
        self._graph, self._into, self.lag = graph, graph.reversed(), lag
        self._scores = graph.log_start.copy()
        self._origins = np.zeros((lag + 1, graph.state_count), np.uint32)  # a ring of frames
        self._seen = 0

    def __call__(self, table: np.ndarray, last: bool = False) -> np.ndarray:
        """The states that these (frames, densities) log-likelihoods settle; if last, all."""
        into, states = self._into, np.empty(len(table), np.int64)
        arcs = into.first_arcs, into.targets, into.log_weights
        _advance(*arcs, into.densities, table, self._seen, self._scores, self._origins, states)
        settled = states[max(self.lag - self._seen, 0) :]
        self._seen += len(table)
        if not last:
            return settled
        rest = [(self._scores + self._graph.log_final).argmax()]
        for frame in range(self._seen - 1, max(self._seen - self.lag, 0), -1):
            rest.append(self._origins[frame % len(self._origins), rest[-1]])
        return np.append(settled, rest[: self.lag][::-1]).astype(np.int64)


@kernel
def _advance(
    first_arcs: np.ndarray,
    sources: np.ndarray,
    log_weights: np.ndarray,
    densities: np.ndarray,
    table: np.ndarray,
    seen: int,
    scores: np.ndarray,
    origins: np.ndarray,
    states: np.ndarray,
) -> None:
    """The arcs are grouped by the state that they enter."""
    reached = scores.copy()
    for t in range(len(table)):
        frame = seen + t
        pointers, best, state = origins[frame % len(origins)], -np.inf, 0
        for j in range(len(scores)):
            top, origin = (-np.inf if frame else scores[j]), np.uint32(0)
            for arc in range(first_arcs[j], first_arcs[j + 1] if frame else first_arcs[j]):
                score = scores[sources[arc]] + log_weights[arc]
                top, origin = (score, sources[arc]) if score > top else (top, origin)
            reached[j], pointers[j] = top + table[t, densities[j]], origin
            best, state = (reached[j], j) if reached[j] > best else (best, state)
        for j in range(len(scores)):
            scores[j] = reached[j] - best  # so that hours of frames lose no precision
        for back in range(min(len(origins) - 1, frame)):
            state = origins[(frame - back) % len(origins), state]
        states[t] = state
