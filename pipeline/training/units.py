"""Acoustic units: the states of one HMM that both speakers share, learnt without text."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from hmmabn.graph import Graph
from hmmabn.inference import viterbi
from hmmabn.mixture import Mixtures, Prior
from hmmabn.training import Method, Statistics, expect, train
from pipeline.parallel import parallel_map
from pipeline.phones.records import Alignment
from pipeline.training.clustering import cluster, spread
from pipeline.training.speaker_frames import SpeakerFrames
from pipeline.training.states import UNKNOWN, States

UNITS = 96
FRAMES_PER_UNIT = 150  # at the least, which gives a small corpus fewer units
DIMENSIONS = 24
SEEDING_FRAMES = 20_000
CHUNK_FRAMES = 8_000
ROUNDS = 2
PRIOR_FRAMES = 10
PRIOR_MOVES = 0.1  # between any two units
ACOUSTIC_WEIGHT = 0.5  # neighbouring keys share their context, so each says less than it seems to


@dataclass(frozen=True)
class _UnitModel:
    """An HMM in which any unit may follow any other, as `hmmabn.training.train` takes it."""

    mixtures: Mixtures
    graph: Graph
    prior: Prior

    def statistics(self, frames: np.ndarray, method: Method) -> Statistics:
        return expect(self.graph, method, self._table(frames)).statistics(self.mixtures, frames)

    def update(self, statistics: Statistics) -> "_UnitModel":
        mixtures = self.mixtures.update(statistics.moments, prior=self.prior)
        graph = _graph(self.graph.to_matrix(statistics.arcs) + PRIOR_MOVES)
        return replace(self, mixtures=mixtures, graph=graph)

    def decode(self, frames: np.ndarray) -> np.ndarray:
        return viterbi(self.graph, self._table(frames)).states

    def _table(self, frames: np.ndarray) -> np.ndarray:
        return ACOUSTIC_WEIGHT * self.mixtures.log_likelihoods(frames)


def discover_units(keys: list[np.ndarray], random: np.random.Generator) -> list[np.ndarray]:
    """Each speaker's (frames,) units, by Viterbi re-estimation from k-means clusters."""
    frames = np.ascontiguousarray(np.concatenate(keys)[:, :DIMENSIONS])
    chunks = np.array_split(frames, len(frames) // CHUNK_FRAMES + 1)
    *_, last = islice(train(_clustered(frames, random), chunks, "viterbi", parallel_map), ROUNDS)
    return np.split(np.concatenate(parallel_map(last.model.decode, chunks)), [len(keys[0])])


def unit_states(units: np.ndarray, speaker: SpeakerFrames) -> States:
    none = np.zeros_like(units)
    return States(np.where(speaker.trusted, units, UNKNOWN), none, none, none)


def unit_alignments(units: np.ndarray, speaker: SpeakerFrames) -> tuple[Alignment, ...]:
    def alignment(labels: np.ndarray) -> Alignment:
        starts = np.flatnonzero(np.diff(labels, prepend=-1))
        names, edges = tuple(f"u{unit}" for unit in labels[starts]), np.append(starts, len(labels))
        return Alignment(names, edges, (), np.full(len(starts), -1), np.zeros_like(labels))

    return tuple(map(alignment, speaker.by_utterance(units)))


def _clustered(frames: np.ndarray, random: np.random.Generator) -> _UnitModel:
    """A unit for each k-means cluster, which it leaves about one time in three."""
    seeds = frames[spread(np.arange(len(frames)), SEEDING_FRAMES)]
    labels = cluster(seeds, min(UNITS, len(frames) // FRAMES_PER_UNIT), 8, random)
    count, prior = labels.max() + 1, Prior(frames.mean(axis=0), frames.var(axis=0), PRIOR_FRAMES)
    flat = Mixtures.single(*(np.tile(x, (count, 1)) for x in (prior.means, prior.variances)))
    mixtures = flat.update(flat.accumulate_labels(seeds, labels), prior=prior)
    return _UnitModel(mixtures, _graph(1 + 2 * count * np.eye(count)), prior)


def _graph(moves: np.ndarray) -> Graph:
    start = np.full(len(moves), 1 / len(moves))
    return Graph.from_matrix(start, moves / moves.sum(axis=1, keepdims=True))
