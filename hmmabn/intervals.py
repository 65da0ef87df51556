"""Knowledge patterns with interval probabilities, and the linear programs that query them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hmmabn.checks import ImpossibleEvidenceError, InconsistentError, as_finite
from hmmabn.formula import Formula, as_atoms, project
from hmmabn.pattern import Pattern, global_index, to_conjuncts

RESOLUTION = 1e-9  # the solver cannot tell a smaller probability from zero
_INFEASIBLE = 2  # the status that linprog reports
_SOLVER = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


class Bounds(NamedTuple):
    lower: float
    upper: float


class IntervalPattern:
    """All the distributions over a few atoms whose conjuncts lie between two bounds.

    Raises InconsistentError if there is none.
    """

    def __init__(self, atoms: Sequence[int], lower: ArrayLike, upper: ArrayLike) -> None:
        self.atoms = as_atoms(atoms)
        self.size = 2 ** len(self.atoms)
        self.lower = as_finite("lower", lower, (self.size,))
        self.upper = as_finite("upper", upper, (self.size,))
        if self.minimum(np.zeros(self.size)) is None:
            raise InconsistentError(
                f"the pattern over atoms {self.atoms} is inconsistent: nothing fits its bounds"
            )

    @classmethod
    def of(cls, pattern: "Pattern | IntervalPattern") -> "IntervalPattern":
        """A point pattern as intervals of no width; an interval pattern as it is."""
        if isinstance(pattern, IntervalPattern):
            return pattern
        return cls(pattern.atoms, pattern.conjuncts, pattern.conjuncts)

    def __repr__(self) -> str:
        lower, upper = self.lower.round(12).tolist(), self.upper.round(12).tolist()
        return f"IntervalPattern({self.atoms}, {lower}, {upper})"

    @property
    def global_index(self) -> int:
        return global_index(self.atoms)

    @property
    def constraints(self) -> np.ndarray:
        """Rows that are at most zero on exactly the members' quanta and their multiples."""
        conjuncts = conjunct_tables(self.size)
        return np.vstack([self.lower[:, None] - conjuncts, conjuncts - self.upper[:, None]])

    def minimum(self, values: np.ndarray, allowed: np.ndarray | None = None) -> float | None:
        """The least expectation of a value for each quantum, among members that are zero
        outside the `allowed` quanta; None if no member is."""
        kept = slice(None) if allowed is None else allowed
        return minimise(values[kept], self.constraints[:, kept], np.ones((1, self.size))[:, kept])

    def expectation(self, values: np.ndarray, given: np.ndarray | None = None) -> Bounds:
        """Exact bounds on the expectation of a value for each quantum.

        `given` reweights the quanta first, as evidence does. The ratio that this makes is linear
        once each member is scaled so that its denominator is one (Charnes and Cooper).
        """
        weights = np.ones(self.size) if given is None else given / (given.max() or 1.0)
        bounds = extremes(values * weights, self.constraints, weights[None])
        if bounds is None:
            raise ImpossibleEvidenceError(
                "the evidence is impossible in every member of the pattern"
            )
        return bounds

    def probability(self, formula: Formula) -> Bounds:
        return self.expectation(formula.truth_table(self.atoms))

    def marginal(self, atoms: Sequence[int]) -> "IntervalPattern":
        """The tightest bounds on the conjuncts of some of the atoms."""
        tables = conjunct_tables(2 ** len(atoms))[:, project(self.atoms, atoms)]
        return IntervalPattern(atoms, *np.transpose([self.expectation(row) for row in tables]))

    def tightened(self) -> "IntervalPattern":
        """The same distributions, with every bound attained by one of them."""
        return self.marginal(self.atoms)


def conjunct_tables(size: int) -> np.ndarray:
    """(conjuncts, quanta) truth tables: the matrix of `to_conjuncts`."""
    return to_conjuncts(np.eye(size)).T


def minimise(costs: np.ndarray, at_most_zero: Any, equalities: Any) -> float | None:
    """The least `costs @ y` over y >= 0 that meet the rows of two matrices; None if none does.

    The first row of `equalities` must come to one, and the others to zero.
    """
    from scipy.optimize import linprog  # slow to import, and only intervals need it

    zeros, sides = np.zeros(at_most_zero.shape[0]), np.eye(1, equalities.shape[0])[0]
    scale = np.abs(costs).max() or 1.0  # the solver's tolerances are absolute
    result = linprog(costs / scale, at_most_zero, zeros, equalities, sides, options=_SOLVER)
    if result.status == _INFEASIBLE:
        return None
    if not result.success:
        raise ArithmeticError(f"a linear program failed: {result.message}")
    return float(result.fun * scale)


def extremes(costs: np.ndarray, at_most_zero: Any, equalities: Any) -> Bounds | None:
    """The least and the greatest value of the program that `minimise` solves."""
    least, negated = (minimise(sign * costs, at_most_zero, equalities) for sign in (1, -1))
    if least is None or negated is None:
        return None
    return Bounds(least, max(least, -negated))
