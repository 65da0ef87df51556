"""Propositional formulas over the atoms of a network's alphabet."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

Values = Mapping[int, np.ndarray]


@dataclass(frozen=True)
class Formula:
    """Built from `atom` with `&`, `|`, `^`, `~` and `implies`."""

    atoms: frozenset[int]
    evaluate: Callable[[Values], np.ndarray]

    def __invert__(self) -> "Formula":
        return Formula(self.atoms, lambda values: ~self.evaluate(values))

    def __and__(self, other: "Formula") -> "Formula":
        return self._join(operator.and_, other)

    def __or__(self, other: "Formula") -> "Formula":
        return self._join(operator.or_, other)

    def __xor__(self, other: "Formula") -> "Formula":
        return self._join(operator.xor, other)

    def __bool__(self) -> bool:
        # Python would otherwise read `a and b` as `b`.
        raise TypeError("join formulas with &, | and ~, not with and, or and not")

    def implies(self, other: "Formula") -> "Formula":
        return ~self | other

    def truth_table(self, atoms: Sequence[int]) -> np.ndarray:
        """1.0 for each quantum over `atoms` in which the formula holds, else 0.0."""
        values = {each: project(atoms, [each]) == 1 for each in self.atoms}
        return self.evaluate(values).astype(np.float64)

    def _join(self, connective: Callable, other: "Formula") -> "Formula":
        return Formula(
            self.atoms | other.atoms,
            lambda values: connective(self.evaluate(values), other.evaluate(values)),
        )


def atom(index: int) -> Formula:
    """The formula that holds when this atom is true."""
    return Formula(frozenset(as_atoms([index])), operator.itemgetter(index))


def as_atoms(atoms: Sequence[int]) -> tuple[int, ...]:
    atoms = tuple(map(operator.index, atoms))
    if not atoms or min(atoms) < 0 or len(set(atoms)) < len(atoms):
        raise ValueError(f"atoms must be one or more distinct integers from 0 up, not {atoms}")
    return atoms


def project(atoms: Sequence[int], part: Sequence[int]) -> np.ndarray:
    """For each quantum over `atoms`, the quantum over `part` that it lies in."""
    if missing := set(part) - set(atoms):
        raise ValueError(f"the pattern over atoms {tuple(atoms)} lacks atom {min(missing)}")
    quanta = np.arange(2 ** len(atoms))
    return np.sum([(quanta >> atoms.index(each) & 1) << bit for bit, each in enumerate(part)], 0)
