"""One round of training for emissions that many graphs share: accumulate, add up, update.

    statistics = sum(viterbi_statistics(graph, mixtures, frames) for graph, frames in utterances)
    mixtures = mixtures.update(statistics.moments)

Accumulation is pure and releases the GIL, so any parallel map can run it. Both kinds raise
ImpossibleEvidenceError where no path fits, as when there are too few frames.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hmmabn.emissions import Emissions
from hmmabn.graph import Graph
from hmmabn.inference import posteriors, viterbi


@dataclass(frozen=True)
class Statistics:
    """What a round learns from some sequences. They add up, also with the built-in `sum`."""

    log_likelihood: float  # of the best paths, for Viterbi re-estimation
    frame_count: int
    moments: Any  # what the emissions' `update` takes
    stays: np.ndarray  # (densities,) self-loops taken
    moves: np.ndarray  # (densities,) other arcs taken out of the density's states

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.log_likelihood + other.log_likelihood,
            self.frame_count + other.frame_count,
            self.moments + other.moments,
            self.stays + other.stays,
            self.moves + other.moves,
        )

    def __radd__(self, zero: int) -> "Statistics":
        return self if zero == 0 else NotImplemented


def path_statistics(
    graph: Graph,
    emissions: Emissions,
    frames: np.ndarray,
    states: np.ndarray,
    log_likelihood: float = 0.0,
) -> Statistics:
    """The statistics of a path that is already known, such as a flat start's or a beam's."""
    labels = graph.densities[states]
    stayed = states[1:] == states[:-1]
    stays, moves = (np.bincount(labels[:-1], taken, len(emissions)) for taken in (stayed, ~stayed))
    moments = emissions.accumulate_labels(frames, labels)
    return Statistics(log_likelihood, len(frames), moments, stays, moves)


def viterbi_statistics(graph: Graph, emissions: Emissions, frames: np.ndarray) -> Statistics:
    """Viterbi re-estimation: the best path takes all the weight."""
    score, states = viterbi(*own_table(graph, emissions, frames))
    return path_statistics(graph, emissions, frames, states, score)


def baum_welch_statistics(graph: Graph, emissions: Emissions, frames: np.ndarray) -> Statistics:
    """Baum-Welch: every path counts by its posterior probability."""
    score, states, arc_counts = posteriors(*own_table(graph, emissions, frames))
    cells = np.arange(len(frames))[:, None] * len(emissions) + graph.densities
    occupancy = np.bincount(cells.ravel(), states.ravel(), len(frames) * len(emissions))
    stayed = graph.sources == graph.targets
    stays, moves = (
        np.bincount(graph.densities[graph.sources], arc_counts * taken, len(emissions))
        for taken in (stayed, ~stayed)
    )
    moments = emissions.accumulate(frames, occupancy.reshape(len(frames), -1))
    return Statistics(score, len(frames), moments, stays, moves)


def own_table(graph: Graph, emissions: Emissions, frames: np.ndarray) -> tuple[Graph, np.ndarray]:
    """The table of only the densities that a graph uses, and the same graph reading from it."""
    used, columns = np.unique(graph.densities, return_inverse=True)
    return graph.with_densities(columns), emissions.log_likelihoods(frames, used)
