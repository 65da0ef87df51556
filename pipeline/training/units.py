"""Acoustic units: the states of one HMM that both speakers share, learnt without text."""

from functools import partial

import numpy as np

from hmmabn.graph import Graph
from hmmabn.inference import viterbi
from hmmabn.mixture import Mixtures, Prior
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
ROUNDS = 3
PRIOR_FRAMES = 10
ACOUSTIC_WEIGHT = 0.5  # neighbouring keys share their context, so each says less than it seems to


def discover_units(keys: list[np.ndarray], random: np.random.Generator) -> list[np.ndarray]:
    """Each speaker's (frames,) units, by Viterbi re-estimation from k-means clusters."""
    frames = np.ascontiguousarray(np.concatenate(keys)[:, :DIMENSIONS])
    seeds = frames[spread(np.arange(len(frames)), SEEDING_FRAMES)]
    labels = cluster(seeds, min(UNITS, len(frames) // FRAMES_PER_UNIT), 8, random)
    count, prior = labels.max() + 1, Prior(frames.mean(axis=0), frames.var(axis=0), PRIOR_FRAMES)
    mixtures = Mixtures.single(*(np.tile(x, (count, 1)) for x in (prior.means, prior.variances)))
    moments, moves = mixtures.accumulate_labels(seeds, labels), 1 + 2 * count * np.eye(count)
    chunks = np.array_split(frames, len(frames) // CHUNK_FRAMES + 1)
    for _ in range(ROUNDS):
        mixtures = mixtures.update(moments, prior=prior)
        graph = Graph.from_matrix(np.full(count, 1 / count), moves / moves.sum(1, keepdims=True))
        labels = np.concatenate(parallel_map(partial(_decode, graph, mixtures), chunks))
        moments, moves = mixtures.accumulate_labels(frames, labels), np.full_like(moves, 0.1)
        np.add.at(moves, (labels[:-1], labels[1:]), 1)
    return np.split(labels.astype(np.int64), [len(keys[0])])


def unit_states(units: np.ndarray, speaker: SpeakerFrames) -> States:
    none = np.zeros_like(units)
    return States(np.where(speaker.trusted, units, UNKNOWN), none, none, none)


def unit_alignments(units: np.ndarray, speaker: SpeakerFrames) -> tuple[Alignment, ...]:
    def alignment(labels: np.ndarray) -> Alignment:
        starts = np.flatnonzero(np.diff(labels, prepend=-1))
        names, edges = tuple(f"u{unit}" for unit in labels[starts]), np.append(starts, len(labels))
        return Alignment(names, edges, (), np.full(len(starts), -1), np.zeros_like(labels))

    return tuple(map(alignment, speaker.by_utterance(units)))


def _decode(graph: Graph, mixtures: Mixtures, frames: np.ndarray) -> np.ndarray:
    return viterbi(graph, ACOUSTIC_WEIGHT * mixtures.log_likelihoods(frames)).states
