"""The algebraic Bayesian network of an HMM unrolled over a number of frames."""

import operator

import numpy as np
from numpy.typing import ArrayLike

from hmmabn import propagation
from hmmabn.checks import NO_PATH, ImpossibleEvidenceError, as_indices
from hmmabn.coding import Coding
from hmmabn.emissions import Categorical, Emissions, tabulate
from hmmabn.graph import Graph
from hmmabn.inference import Path, Posteriors
from hmmabn.network import Network
from hmmabn.pattern import Pattern


class ChainNetwork:
    """The join tree E_0, G_0, E_1, ..., of emission patterns E_t and transition patterns G_t.

    It stores each separator's log marginal and the graph's arcs, which is all the quanta that are
    not zero. Inference propagates evidence through those, in time linear in frames and arcs.
    Patterns over binary atoms are built only when asked for.

    Args:
        graph: where its weights sum to less than one, the rest is taken to lead to a state that
            no observation allows. Its final weights are likelihood evidence on the last state.
        emissions: turns observations into evidence. Without it, the observations are themselves a
            (frames, densities) table of log-likelihoods.
    """

    def __init__(self, graph: Graph, length: int, emissions: Emissions | None = None) -> None:
        if operator.index(length) < 1:
            raise ValueError("the sequence is empty; a network needs at least one frame")
        self.graph, self.length, self.emissions = graph, length, emissions
        self._arcs = graph.first_arcs, graph.targets, graph.log_weights
        self._bands = graph.bands, graph.irregular
        self.log_priors = np.full((length, graph.state_count), -np.inf)
        self.log_priors[0] = graph.log_start
        propagation.fill_priors(*self._arcs, self.log_priors)

    def log_likelihood(self, observations: ArrayLike) -> float:
        """The log probability of all the evidence; -inf if it is impossible."""
        return float(self.log_conditionals(observations).sum())

    def log_conditionals(self, observations: ArrayLike) -> np.ndarray:
        """(frames,) log P(a frame's observation | the later ones)."""
        return self._absorb(observations, kept=1)[1]

    def posteriors(self, observations: ArrayLike) -> Posteriors:
        """The posterior separators, and the posterior transition patterns added up."""
        marginals, log_conditionals = self._absorb(observations, kept=self.length)
        if log_conditionals[0] == -np.inf:
            raise ImpossibleEvidenceError(NO_PATH)
        arc_counts = np.zeros(len(self.graph.targets))
        propagation.distribute(*self._arcs, self.log_priors, marginals, arc_counts)
        return Posteriors(float(log_conditionals.sum()), np.exp(marginals), arc_counts)

    def decode(self, observations: ArrayLike) -> Path:
        """The most probable states, by max-propagation."""
        states = np.empty(self.length, np.int64)
        score = propagation.max_propagate(
            *self._arcs, *self._inputs(observations, self.length), states
        )
        if score == -np.inf:
            raise ImpossibleEvidenceError(NO_PATH)
        return Path(score, states)

    def first_states(
        self, observations: ArrayLike, starts: ArrayLike, ends: ArrayLike
    ) -> np.ndarray:
        """(segments, states) log P(first state, observations[start:end]), for many segments.

        Each is absorbed on its own by the head of the network, which must be as long.
        """
        inputs = self._inputs(observations, None)
        first = as_indices("starts", starts, ("segments",), len(inputs[-1])).astype(np.int64)
        last = as_indices("ends", ends, first.shape, len(inputs[-1]) + 1).astype(np.int64)
        if (last <= first).any():
            raise ValueError(f"segment {np.argmax(last <= first)} is empty")
        if (last - first > self.length).any():
            raise ValueError(f"a segment is longer than the network's {self.length} frames")
        marginals, totals = np.empty((len(first), self.graph.state_count)), np.zeros(len(first))
        propagation.absorb_segments(
            *self._arcs, *self._bands, *inputs, first, last, marginals, totals
        )
        marginals += totals[:, None]
        return marginals

    def emission_quanta(self, t: int) -> np.ndarray:
        """E_t as (states, symbols). Continuous emissions have no atoms, so make one column."""
        return np.exp(self.log_priors[t])[:, None] * self._symbol_probabilities()

    def transition_quanta(self, t: int) -> np.ndarray:
        """G_t as (states at t, states at t + 1)."""
        graph = self.graph
        return graph.to_matrix(np.exp(self.log_priors[:-1][t, graph.sources] + graph.log_weights))

    @property
    def coding(self) -> Coding:
        return Coding(self.graph.state_count, self._symbol_probabilities().shape[1])

    def pattern(self, position: int) -> Pattern:
        """E_t at position 2t and G_t at 2t + 1, over binary atoms."""
        t, is_transition = divmod(range(2 * self.length - 1)[position], 2)
        coding = self.coding
        if is_transition:
            quanta, low, high = self.transition_quanta(t).T, coding.state(t), coding.state(t + 1)
        else:
            quanta, low, high = self.emission_quanta(t), coding.symbol(t), coding.state(t)
        padded = np.zeros((2 ** len(high), 2 ** len(low)))
        padded[: quanta.shape[0], : quanta.shape[1]] = quanta
        # A long chain of logarithms drifts by more than a pattern tolerates.
        drift = padded.sum() if abs(padded.sum() - 1) < 1e-6 else 1.0
        return Pattern.from_quanta(low + high, padded.ravel() / drift)

    def expand(self) -> Network:
        """Every pattern over binary atoms, for formulas and other kinds of evidence.

        No evidence has been given yet, not even the graph's final weights.
        """
        return Network(map(self.pattern, range(2 * self.length - 1)))

    def _symbol_probabilities(self) -> np.ndarray:
        if isinstance(self.emissions, Categorical):
            return self.emissions.probabilities[self.graph.densities]
        return np.ones((self.graph.state_count, 1))

    def _inputs(self, observations: ArrayLike, length: int | None) -> tuple[np.ndarray, ...]:
        graph, emissions = self.graph, self.emissions
        evidence = (observations, None) if emissions is None else tabulate(emissions, observations)
        table, rows = graph.check_table(*evidence)
        if length not in (None, len(rows)):
            raise ValueError(f"the network has {length} frames, but the sequence has {len(rows)}")
        return graph.log_final, graph.densities, self.log_priors, table, rows

    def _absorb(self, observations: ArrayLike, kept: int) -> tuple[np.ndarray, np.ndarray]:
        marginals, log_conditionals = (
            np.empty((kept, self.graph.state_count)),
            np.empty(self.length),
        )
        inputs = self._inputs(observations, self.length)
        propagation.absorb(*self._arcs, *self._bands, *inputs, marginals, log_conditionals)
        return marginals, log_conditionals
