"""Boundaries finer than a frame: where each is expected, given all paths near the best one.

The models that found the path have diagonal Gaussians, which cannot see that cepstra move together
in a transition. So Gaussians with full covariances are fitted to the path, and have their say too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from hmmabn.full_mixture import FullMixtures
from hmmabn.graph import Graph
from hmmabn.inference import posteriors, viterbi
from pipeline.parallel import parallel_map
from pipeline.phones.records import Alignment
from pipeline.phones.transcript_graph import phone_numbers

REACH_FRAMES = 4  # by which a boundary may move
ACOUSTIC_SCALE = 0.15
HALF_SAY_FRAMES = 3000  # fitted to so many, the full Gaussians count as much as the first models
POOLED_COVARIANCE_FRAMES = 300  # the weight of all states' covariance in that of one
FADE_NATS = 6.0  # against a frame of pause, whose outer states learn the fading of speech
MOST_CHUNKS = 30
VARIANCE_FLOOR = 1e-3


@dataclass(frozen=True)
class Draft:
    """A piece's best path along the chain of its segments' states, and the states near it."""

    observations: np.ndarray
    densities: np.ndarray  # (segments, states)
    path: np.ndarray  # (frames,) into the flattened chain
    near_frames: np.ndarray  # (cells,) each cell is a state that a frame could be in instead
    near_states: np.ndarray
    nats: np.ndarray  # (cells,) by the models that found the path

    @classmethod
    def of(
        cls,
        observations: np.ndarray,
        alignment: Alignment,
        table: np.ndarray,
        phones: Sequence[str],
        fixed_edges: np.ndarray,
    ) -> "Draft":
        """No state may cross the `fixed_edges`, which include the first and the last."""
        states, frames = table.shape[1] // len(phones), np.arange(len(table))
        densities = states * phone_numbers(alignment.phones, phones)[:, None] + np.arange(states)
        segments = np.arange(len(densities)).repeat(np.diff(alignment.edges))
        path = states * segments + alignment.positions
        stretches = np.searchsorted(fixed_edges, frames, side="right")
        firsts = path[np.maximum(frames - REACH_FRAMES, fixed_edges[stretches - 1])]
        lasts = path[np.minimum(frames + REACH_FRAMES, fixed_edges[stretches] - 1)]
        near_frames, steps = np.nonzero(
            np.arange(2 * REACH_FRAMES + 1) <= (lasts - firsts)[:, None]
        )
        near_states = firsts[near_frames] + steps
        nats = table[near_frames, densities.ravel()[near_states]]
        cells = near_frames.astype(np.int32), near_states.astype(np.int32)
        return cls(observations, densities, path, *cells, nats)

    def best_path(self, nats: np.ndarray) -> np.ndarray:
        return viterbi(*self._trellis(nats)).states

    def expected_starts(self, nats: np.ndarray) -> np.ndarray:
        """(segments,) in frames. A segment starts after the expected lengths of all before it."""
        occupancy = posteriors(*self._trellis(ACOUSTIC_SCALE * nats)).states.sum(axis=0)
        lengths = occupancy.reshape(self.densities.shape).sum(axis=1)
        return (np.cumsum(lengths) - lengths).round(2)  # which leaves a fixed edge whole

    def _trellis(self, nats: np.ndarray) -> tuple[Graph, np.ndarray]:
        """The cells force the ends, and every path takes as many arcs of each kind."""
        states = np.arange(self.densities.size)
        table = np.full((len(self.path), len(states)), -np.inf, np.float32)
        table[self.near_frames, self.near_states] = nats
        graph = Graph(
            np.append(states, states[:-1]),
            np.append(states, states[1:]),
            np.zeros(2 * len(states) - 1),
            log_start=np.where(states == 0, 0, -np.inf),
            log_final=np.where(states == states[-1], 0, -np.inf),
        )
        return graph, table


@dataclass(frozen=True)
class _FullModels:
    gaussians: FullMixtures
    says: np.ndarray  # (densities,) their share in a cell's score, by the frames behind them

    @classmethod
    def fit(cls, drafts: Sequence[Draft], density_count: int) -> "_FullModels":
        frames = np.concatenate([draft.observations for draft in drafts])
        labels = np.concatenate([draft.densities.ravel()[draft.path] for draft in drafts])
        counts, width = np.bincount(labels, minlength=density_count), frames.shape[1]
        means, scatters = np.zeros((density_count, width)), np.zeros((density_count, width, width))
        for density, members in _groups(labels):
            own = frames[members].astype(float)
            means[density] = own.mean(axis=0)
            scatters[density] = (own - means[density]).T @ (own - means[density])
        states = drafts[0].densities.shape[1]
        diagonal = np.diag(frames.var(axis=0) + VARIANCE_FLOOR)
        pooled = _shrunk(scatters[states:].sum(axis=0), counts[states:].sum(), diagonal)
        covariances = _shrunk(scatters, counts[:, None, None], pooled)
        gaussians = FullMixtures(np.ones((density_count, 1)), means[:, None], covariances[:, None])
        return cls(gaussians, (counts > 0) * len(frames) / (len(frames) + HALF_SAY_FRAMES))

    def rescored(self, drafts: Sequence[Draft]) -> list[np.ndarray]:
        """The nats of each draft's cells. They are worked together, one density at a time."""
        frames = np.concatenate([draft.observations[draft.near_frames] for draft in drafts])
        labels = np.concatenate([draft.densities.ravel()[draft.near_states] for draft in drafts])
        nats = np.where(labels < drafts[0].densities.shape[1], -FADE_NATS, 0.0)
        for density, members in _groups(labels):
            nats[members] += self.gaussians.responsibilities(frames[members], density)[0]
        first = np.concatenate([draft.nats for draft in drafts])
        nats = first + self.says[labels] * (nats - first)
        return np.split(nats, np.cumsum([len(draft.nats) for draft in drafts])[:-1])


def fine_starts(chunks: Sequence[Sequence[Draft]], density_count: int) -> list[np.ndarray]:
    """For each draft in turn, the (segments,) fractional frames at which its segments start."""
    sample = chunks[:: len(chunks) // (MOST_CHUNKS + 1) + 1]
    models = _FullModels.fit(list(chain(*sample)), density_count)
    redrafted = parallel_map(partial(_redraft, models), sample)
    models = _FullModels.fit(list(chain(*redrafted)), density_count)
    return list(chain(*parallel_map(partial(_starts, models), chunks, "Placing boundaries")))


def _redraft(models: _FullModels, drafts: Sequence[Draft]) -> list[Draft]:
    pairs = zip(drafts, models.rescored(drafts), strict=True)
    return [replace(draft, path=draft.best_path(nats)) for draft, nats in pairs]


def _starts(models: _FullModels, drafts: Sequence[Draft]) -> list[np.ndarray]:
    return list(map(Draft.expected_starts, drafts, models.rescored(drafts)))


def _shrunk(scatter: np.ndarray, count: np.ndarray, towards: np.ndarray) -> np.ndarray:
    return (scatter + POOLED_COVARIANCE_FRAMES * towards) / (count + POOLED_COVARIANCE_FRAMES)


def _groups(labels: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Each label, with the places where it stands."""
    order = labels.argsort(kind="stable")
    firsts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    return list(zip(labels[order[firsts]].tolist(), np.split(order, firsts[1:]), strict=True))
