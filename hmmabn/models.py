"""Whole HMMs, given by their matrices: scoring, decoding, sampling and training."""

import operator
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from itertools import pairwise
from typing import Any, Generic, Literal, NamedTuple, Self, TypeVar, get_args

import numpy as np
from numpy.typing import ArrayLike

from hmmabn import inference
from hmmabn.arithmetic import normalise
from hmmabn.chain import ChainNetwork
from hmmabn.checks import NO_PATH, ImpossibleEvidenceError, as_distributions
from hmmabn.emissions import Categorical, Emissions, tabulate
from hmmabn.graph import Graph

Method = Literal["baum-welch", "viterbi", "network"]
Model = TypeVar("Model", bound="HMM")

_BATCH_CELLS = 2**16  # frames times states taken at once, unless one sequence has more


class Step(NamedTuple, Generic[Model]):
    """The outcome of a round of training."""

    model: Model
    log_likelihood: float  # of the possible sequences, before the round
    impossible: tuple[int, ...]  # the positions of the sequences that were left out


class _Counts(NamedTuple):
    scores: np.ndarray  # (sequences,)
    starts: np.ndarray  # (states,)
    arcs: np.ndarray  # (arcs,)
    emitted: Any  # what the densities' `update` takes


class HMM:
    """A hidden Markov model. It never changes: training returns a new one.

    Args:
        start: (states,) probabilities.
        transitions: (states, states) probabilities from row to column. Zeros cost no time.
        densities: one for each state: `Mixtures`, `FullMixtures` or `Categorical`.
    """

    def __init__(self, start: ArrayLike, transitions: ArrayLike, densities: Emissions) -> None:
        self.start = as_distributions("start", start, ("states",))
        self.transitions = as_distributions("transitions", transitions, self.start.shape * 2)
        if not isinstance(densities, Emissions):
            raise TypeError(
                "densities must be emissions such as Mixtures; DiscreteHMM takes a matrix"
            )
        if len(densities) != len(self.start):
            raise ValueError(
                f"the emissions have the wrong shape: {len(densities)} rows "
                f"for {len(self.start)} states"
            )
        self.densities = densities
        self.graph = Graph.from_matrix(self.start, self.transitions)

    def log_likelihood(self, observations: ArrayLike) -> float:
        """log P(observations); -inf if they are impossible."""
        return inference.log_likelihood(self.graph, *tabulate(self.densities, observations))

    def log_likelihoods(self, sequences: Iterable[ArrayLike]) -> np.ndarray:
        """(sequences,) the log-likelihood of each of many sequences, of any lengths."""
        scores = [
            inference.batch_log_likelihoods(self.graph, edges, *tabulate(self.densities, joined))
            for joined, edges in self._batches(sequences)
        ]
        return np.concatenate([[], *scores])

    def decode(self, observations: ArrayLike) -> inference.Path:
        """The most probable states, with their score. Raises ImpossibleEvidenceError."""
        return inference.viterbi(self.graph, *tabulate(self.densities, observations))

    def posteriors(self, observations: ArrayLike) -> np.ndarray:
        """(frames, states) P(state | all observations). Raises ImpossibleEvidenceError."""
        return inference.posteriors(self.graph, *tabulate(self.densities, observations)).states

    def decode_each(self, sequences: Iterable[ArrayLike]) -> list[inference.Path]:
        """`decode` for many sequences in one call."""
        paths: list[inference.Path] = []
        for joined, edges in self._batches(sequences):
            evidence = tabulate(self.densities, joined)
            scores, states = inference.batch_viterbi(self.graph, edges, *evidence)
            paths += map(inference.Path, scores.tolist(), _split(states, edges, scores, len(paths)))
        return paths

    def posteriors_each(self, sequences: Iterable[ArrayLike]) -> list[np.ndarray]:
        """`posteriors` for many sequences in one call."""
        found: list[np.ndarray] = []
        for joined, edges in self._batches(sequences):
            evidence = tabulate(self.densities, joined)
            scores, states, _ = inference.batch_posteriors(self.graph, edges, *evidence)
            found += _split(states, edges, scores, len(found))
        return found

    def sample(
        self, length: int, seed: int | np.random.Generator | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Random observations, and the states that produced them."""
        if length < 1:
            raise ValueError("the sequence is empty; a sample needs at least one frame")
        random = np.random.default_rng(seed)
        cumulative = np.vstack([self.transitions, self.start]).cumsum(axis=1)
        thresholds = (cumulative / cumulative[:, -1:]).tolist()
        path = [-1]  # the row that holds the start
        for uniform in random.random(length).tolist():
            path.append(bisect_right(thresholds[path[-1]], uniform))
        states = np.array(path[1:])
        return self.densities.sample(states, random), states

    def reestimate(
        self, sequences: Iterable[ArrayLike], method: Method = "baum-welch"
    ) -> Step[Self]:
        """One round of training. Zeros stay zero, and a row that nothing visits stays as it is.

        "network" takes Baum-Welch's expectations from the ABN's posterior patterns, and gives the
        same model. "viterbi" counts only each sequence's best path.
        """
        if method not in get_args(Method):
            raise ValueError(f"the method must be one of {get_args(Method)}, not {method!r}")
        scores, total = [], None
        for joined, edges in self._batches(sequences):
            found, *counts = self._count(joined, edges, method)
            scores.append(found)
            total = counts if total is None else list(map(operator.add, total, counts))
        if total is None:
            raise ValueError("there are no sequences to train on")
        every = np.concatenate(scores)
        possible = every > -np.inf
        if not possible.any():
            raise ImpossibleEvidenceError("every sequence is impossible under the model")
        starts, arcs, emitted = total
        model = copy(self)
        transitions = normalise(self.graph.to_matrix(arcs), self.transitions)
        HMM.__init__(model, starts / starts.sum(), transitions, self.densities.update(emitted))
        return Step(model, float(every[possible].sum()), tuple(np.flatnonzero(~possible).tolist()))

    def fit(
        self,
        sequences: Iterable[ArrayLike],
        rounds: int = 100,
        tolerance: float = 1e-2,
        method: Method = "baum-welch",
    ) -> Self:
        """Re-estimate until a round gains under `tolerance` nats. Warns of impossible sequences."""
        sequences, model, before = list(sequences), self, -np.inf
        for _ in range(rounds):
            model, score, impossible = model.reestimate(sequences, method)
            if impossible and before == -np.inf:
                warnings.warn(f"left out the impossible sequences {impossible}", stacklevel=2)
            if score - before < tolerance:
                break
            before = score
        return model

    def _batches(self, sequences: Iterable[ArrayLike]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Sequences joined end to end, with their edges, so that short ones share a call."""
        batch, edges = [], [0]
        for position, sequence in enumerate(map(np.asarray, sequences)):
            if not sequence.ndim:
                raise ValueError("expected a list of sequences; put a single one in a list")
            if not len(sequence):
                raise ValueError(f"sequence {position} is empty")
            batch.append(sequence)
            edges.append(edges[-1] + len(sequence))
            if edges[-1] * len(self.start) >= _BATCH_CELLS:
                yield np.concatenate(batch) if batch[1:] else sequence, np.array(edges)
                batch, edges = [], [0]
        if batch:
            yield np.concatenate(batch), np.array(edges)

    def _count(self, joined: np.ndarray, edges: np.ndarray, method: Method) -> _Counts:
        """The expectation step. An impossible sequence scores -inf and counts for nothing."""
        graph = self.graph
        if method == "baum-welch":
            evidence = tabulate(self.densities, joined)
            scores, states, arcs = inference.batch_posteriors(graph, edges, *evidence)
        else:
            scores, arcs = np.full(len(edges) - 1, -np.inf), np.zeros(len(graph.sources))
            states = np.zeros((len(joined), graph.state_count))
            infer = self._by_best_path if method == "viterbi" else self._by_network
            for k, (start, end) in enumerate(pairwise(edges)):
                with suppress(ImpossibleEvidenceError):
                    scores[k], states[start:end], taken = infer(joined[start:end])
                    arcs += taken
        emitted = self.densities.accumulate(joined, states)
        return _Counts(scores, states[edges[:-1]].sum(axis=0), arcs, emitted)

    def _by_network(self, observations: np.ndarray) -> inference.Posteriors:
        return ChainNetwork(self.graph, len(observations), self.densities).posteriors(observations)

    def _by_best_path(self, observations: np.ndarray) -> inference.Posteriors:
        score, path = self.decode(observations)
        taken = np.zeros(self.transitions.shape)
        np.add.at(taken, (path[:-1], path[1:]), 1.0)
        states = path[:, None] == np.arange(len(self.start))
        return inference.Posteriors(score, states, taken[self.graph.sources, self.graph.targets])


class DiscreteHMM(HMM):
    """An HMM over the symbols 0, 1, ...: `emissions` is (states, symbols) probabilities."""

    densities: Categorical

    def __init__(self, start: ArrayLike, transitions: ArrayLike, emissions: ArrayLike) -> None:
        super().__init__(start, transitions, Categorical(emissions))

    @property
    def emissions(self) -> np.ndarray:
        return self.densities.probabilities


def _split(
    joined: np.ndarray, edges: np.ndarray, scores: np.ndarray, done: int
) -> list[np.ndarray]:
    """A batch's results by sequence; `done` sequences came before the batch."""
    if scores.min() == -np.inf:
        raise ImpossibleEvidenceError(f"sequence {done + scores.argmin()}: {NO_PATH}")
    return [joined[start:end] for start, end in pairwise(edges.tolist())]
