"""The four kinds of evidence, and the two posterior tasks on one pattern.

A result is a number or a point pattern when pattern and evidence both are, and otherwise bounds.
Bounds are exact, except that an interval pattern gives outer ones for its posterior under
stochastic evidence, and for both tasks under imprecise evidence.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hmmabn.checks import ImpossibleEvidenceError, as_finite
from hmmabn.formula import as_atoms, project
from hmmabn.intervals import RESOLUTION, Bounds, IntervalPattern, conjunct_tables
from hmmabn.pattern import TOLERANCE, Pattern

AnyPattern = Pattern | IntervalPattern


class Likelihood:
    """A weight for each quantum of some atoms, which *multiplies* its probability."""

    def __init__(self, atoms: Sequence[int], weights: ArrayLike) -> None:
        self.atoms = as_atoms(atoms)
        self.weights = as_finite("weights", weights, (2 ** len(self.atoms),))
        if (self.weights < 0).any():
            raise ValueError("weights must not be negative")


class Deterministic:
    """Atoms that are known to be true or false: `Deterministic({0: True, 3: False})`."""

    def __init__(self, values: Mapping[int, bool]) -> None:
        self.atoms = as_atoms(list(values))
        if any(value not in (0, 1) for value in values.values()):
            raise ValueError(f"an atom is either true or false, not as in {dict(values)}")
        self.values = {each: bool(value) for each, value in values.items()}

    @property
    def weights(self) -> np.ndarray:
        quantum = sum(value << bit for bit, value in enumerate(self.values.values()))
        return np.eye(1, 2 ** len(self.atoms), quantum)[0]


@dataclass(frozen=True)
class Stochastic:
    """A distribution over some atoms, which *replaces* their marginal (Jeffrey's rule)."""

    pattern: Pattern

    @property
    def atoms(self) -> tuple[int, ...]:
        return self.pattern.atoms


@dataclass(frozen=True)
class Imprecise:
    """Stochastic evidence that is known only to lie within an interval pattern."""

    pattern: IntervalPattern

    @property
    def atoms(self) -> tuple[int, ...]:
        return self.pattern.atoms


Evidence = Deterministic | Stochastic | Imprecise | Likelihood


def evidence_probability(pattern: AnyPattern, evidence: Evidence) -> float | Bounds:
    """The first task: how probable the pattern finds the evidence."""
    outcomes = project(pattern.atoms, evidence.atoms)
    if isinstance(evidence, Imprecise):
        return _mix(evidence, _outcome_bounds(pattern, outcomes))
    weights = evidence.pattern.quanta if isinstance(evidence, Stochastic) else evidence.weights
    if isinstance(pattern, Pattern):
        return float(weights[outcomes] @ pattern.quanta)
    return pattern.expectation(weights[outcomes])


def posterior(pattern: AnyPattern, evidence: Evidence) -> AnyPattern:
    """The second task: the pattern after the evidence. Raises ImpossibleEvidenceError."""
    outcomes = project(pattern.atoms, evidence.atoms)
    if isinstance(evidence, Deterministic | Likelihood):
        return _reweighted(pattern, evidence.weights[outcomes])
    if isinstance(pattern, Pattern) and isinstance(evidence, Stochastic):
        old, new = np.bincount(outcomes, pattern.quanta), evidence.pattern.quanta
        _check_support(new, old > 0)
        conditional = pattern.quanta / np.where(old > 0, old, 1.0)[outcomes]
        return _reweighted_quanta(pattern.atoms, conditional * new[outcomes])
    possible = _outcome_bounds(pattern, outcomes)[1] > (
        0 if isinstance(pattern, Pattern) else RESOLUTION
    )
    given = np.zeros((len(outcomes), 2, len(possible)))  # conjunct, lower and upper, outcome
    for outcome in np.flatnonzero(possible):
        known = _reweighted(pattern, (outcomes == outcome).astype(np.float64))
        given[:, :, outcome] = np.transpose(_conjunct_bounds(known))
    mixed = [_mix(evidence, bounds, possible) for bounds in given]
    return IntervalPattern(pattern.atoms, *np.transpose(mixed))


def _reweighted(pattern: AnyPattern, weights: np.ndarray) -> AnyPattern:
    if isinstance(pattern, Pattern):
        return _reweighted_quanta(pattern.atoms, pattern.quanta * weights)
    bounds = [pattern.expectation(row, weights) for row in conjunct_tables(pattern.size)]
    return IntervalPattern(pattern.atoms, *np.transpose(bounds))


def _reweighted_quanta(atoms: Sequence[int], masses: np.ndarray) -> Pattern:
    if not masses.any():
        raise ImpossibleEvidenceError("the evidence is impossible: its probability is zero")
    return Pattern.from_quanta(atoms, masses / masses.sum())


def _conjunct_bounds(pattern: AnyPattern) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(pattern, Pattern):
        return pattern.conjuncts, pattern.conjuncts
    return pattern.lower, pattern.upper


def _outcome_bounds(pattern: AnyPattern, outcomes: np.ndarray) -> np.ndarray:
    """(2, outcomes) the least and greatest probability of each assignment of the evidence."""
    if isinstance(pattern, Pattern):
        return np.tile(np.bincount(outcomes, pattern.quanta), (2, 1))
    indicators = np.eye(outcomes.max() + 1)[:, outcomes]
    return np.transpose([pattern.expectation(row) for row in indicators])


def _mix(
    evidence: Stochastic | Imprecise, bounds: np.ndarray, possible: np.ndarray | None = None
) -> Bounds:
    """Bounds on the evidence's average of a quantity that has (2, outcomes) bounds."""
    if isinstance(evidence, Stochastic):
        if possible is not None:
            _check_support(evidence.pattern.quanta, possible)
        return Bounds(*(bounds @ evidence.pattern.quanta))
    least = evidence.pattern.minimum(bounds[0], possible)
    negated = evidence.pattern.minimum(-bounds[1], possible)
    if least is None or negated is None:
        raise ImpossibleEvidenceError("the evidence must give weight to an impossible assignment")
    return Bounds(least, max(least, -negated))


def _check_support(quanta: np.ndarray, possible: np.ndarray) -> None:
    # Evidence typed as conjuncts leaves rounding errors in quanta that are meant to be zero.
    if quanta[~possible].sum() > TOLERANCE:
        raise ImpossibleEvidenceError("the evidence gives weight to an impossible assignment")
