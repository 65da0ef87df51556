"""Whole HMMs, given by their matrices: scoring, decoding, sampling and training."""

import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from copy import copy
from itertools import islice, pairwise
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from hmmabn import inference
from hmmabn.arithmetic import normalise
from hmmabn.checks import NO_PATH, ImpossibleEvidenceError, as_distributions
from hmmabn.emissions import Categorical, Emissions, tabulate
from hmmabn.graph import Graph
from hmmabn.sequences import Batch, batches, cut, training_sequences
from hmmabn.training import Method, Round, Statistics, expect, train

Model = TypeVar("Model", bound="HMM")


class Step(NamedTuple, Generic[Model]):
    """The outcome of a round of training."""

    model: Model
    log_likelihood: float  # of the possible sequences, before the round
    impossible: tuple[int, ...]  # the positions of the sequences that were left out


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

    def log_likelihoods(
        self, sequences: Iterable[ArrayLike], lengths: ArrayLike | None = None
    ) -> np.ndarray:
        """(sequences,) the log-likelihood of each: listed, or joined with their lengths."""
        scores = [
            inference.batch_log_likelihoods(self.graph, edges, *tabulate(self.densities, joined))
            for joined, edges in batches(cut(sequences, lengths), len(self.start))
        ]
        return np.concatenate([[], *scores])

    def decode(self, observations: ArrayLike) -> inference.Path:
        """The most probable states, with their score. Raises ImpossibleEvidenceError."""
        return inference.viterbi(self.graph, *tabulate(self.densities, observations))

    def posteriors(self, observations: ArrayLike) -> np.ndarray:
        """(frames, states) P(state | all observations). Raises ImpossibleEvidenceError."""
        return inference.posteriors(self.graph, *tabulate(self.densities, observations)).states

    def decode_each(
        self, sequences: Iterable[ArrayLike], lengths: ArrayLike | None = None
    ) -> list[inference.Path]:
        """`decode` for many sequences in one call."""
        paths: list[inference.Path] = []
        for joined, edges in batches(cut(sequences, lengths), len(self.start)):
            evidence = tabulate(self.densities, joined)
            scores, states = inference.batch_viterbi(self.graph, edges, *evidence)
            paths += map(inference.Path, scores.tolist(), _split(states, edges, scores, len(paths)))
        return paths

    def posteriors_each(
        self, sequences: Iterable[ArrayLike], lengths: ArrayLike | None = None
    ) -> list[np.ndarray]:
        """`posteriors` for many sequences in one call."""
        found: list[np.ndarray] = []
        for joined, edges in batches(cut(sequences, lengths), len(self.start)):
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
        self,
        sequences: Iterable[ArrayLike],
        method: Method = "baum-welch",
        *,
        lengths: ArrayLike | None = None,
    ) -> Step[Self]:
        """One round of training, on data in any form that `fit` takes."""
        first = next(self._rounds(sequences, lengths, method))
        return Step(first.model, first.log_likelihood, _impossible(first))

    def fit(
        self,
        sequences: Iterable[ArrayLike],
        lengths: ArrayLike | None = None,
        tolerance: float = 1e-2,
        method: Method = "baum-welch",
        *,
        rounds: int = 100,
    ) -> Self:
        """A new model, re-estimated until a round gains under `tolerance` nats.

        Zeros stay zero, and a row that nothing visits stays as it is. Impossible sequences are left
        out, with a warning.

        Args:
            sequences: a list of them, or one alone, or several joined end to end.
            lengths: of those that are joined. A single number in this place is `rounds`.
        """
        if isinstance(lengths, int | np.integer):
            rounds, lengths = int(lengths), None
        model, before = self, -np.inf
        for done in islice(self._rounds(sequences, lengths, method), rounds):
            if before == -np.inf and (impossible := _impossible(done)):
                warnings.warn(f"left out the impossible sequences {impossible}", stacklevel=2)
            model, gain, before = done.model, done.log_likelihood - before, done.log_likelihood
            if gain < tolerance:
                break
        return model

    def statistics(self, batch: Batch, method: Method) -> Statistics:
        """The expectation step, for `training.train`."""
        table, rows = tabulate(self.densities, batch.observations)
        expected = expect(self.graph, method, table, rows, batch.edges)
        return expected.statistics(self.densities, batch.observations)

    def update(self, statistics: Statistics) -> Self:
        """The maximisation step: the likeliest model given the statistics."""
        start = statistics.starts / np.sum(statistics.starts)
        transitions = normalise(self.graph.to_matrix(statistics.arcs), self.transitions)
        model = copy(self)
        HMM.__init__(model, start, transitions, self.densities.update(statistics.moments))
        return model

    def _rounds(
        self, data: Iterable[ArrayLike], lengths: ArrayLike | None, method: Method
    ) -> Iterator[Round[Self]]:
        sequences = training_sequences(data, lengths, isinstance(self.densities, Categorical))
        return train(self, list(batches(sequences, len(self.start))), method)


class DiscreteHMM(HMM):
    """An HMM over the symbols 0, 1, ...: `emissions` is (states, symbols) probabilities."""

    densities: Categorical

    def __init__(self, start: ArrayLike, transitions: ArrayLike, emissions: ArrayLike) -> None:
        super().__init__(start, transitions, Categorical(emissions))

    @property
    def emissions(self) -> np.ndarray:
        return self.densities.probabilities


def _impossible(done: Round) -> tuple[int, ...]:
    assert done.statistics
    return tuple(np.flatnonzero(done.statistics.scores == -np.inf).tolist())


def _split(
    joined: np.ndarray, edges: np.ndarray, scores: np.ndarray, done: int
) -> list[np.ndarray]:
    """A batch's results by sequence; `done` sequences came before the batch."""
    if scores.min() == -np.inf:
        raise ImpossibleEvidenceError(f"sequence {done + scores.argmin()}: {NO_PATH}")
    return [joined[start:end] for start, end in pairwise(edges.tolist())]
