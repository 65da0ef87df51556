"""Knowledge patterns with point probabilities.

The k-th atom of a pattern is bit k of an index m. `conjuncts[m]` is the probability that the atoms
in m are true, and `quanta[m]` that they alone are.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from hmmabn.checks import InconsistentError, as_finite
from hmmabn.formula import Formula, as_atoms, project

TOLERANCE = 1e-12


def to_quanta(conjuncts: ArrayLike) -> np.ndarray:
    """The Möbius transform along the last axis, in O(n 2^n)."""
    return _transform(conjuncts, -1.0)


def to_conjuncts(quanta: ArrayLike) -> np.ndarray:
    """The inverse of `to_quanta`."""
    return _transform(quanta, 1.0)


def is_consistent(conjuncts: ArrayLike) -> bool:
    """Whether some distribution gives the conjuncts these probabilities."""
    quanta = to_quanta(conjuncts)
    return bool(abs(quanta.sum() - 1) <= TOLERANCE and quanta.min() >= -TOLERANCE)


def global_index(atoms: Sequence[int]) -> int:
    """The mask of a pattern's atoms in its network's alphabet."""
    return sum(1 << each for each in atoms)


class Pattern:
    """A distribution over a few atoms, given by its conjuncts' probabilities.

    Raises InconsistentError if no distribution has them.
    """

    def __init__(self, atoms: Sequence[int], conjuncts: ArrayLike) -> None:
        self.atoms = as_atoms(atoms)
        self._adopt(to_quanta(as_finite("conjuncts", conjuncts, (2 ** len(self.atoms),))))

    @classmethod
    def from_quanta(cls, atoms: Sequence[int], quanta: ArrayLike) -> "Pattern":
        """Keeps small quanta exact, where a detour through conjuncts would cancel them."""
        pattern = cls.__new__(cls)
        pattern.atoms = as_atoms(atoms)
        pattern._adopt(as_finite("quanta", quanta, (2 ** len(pattern.atoms),)))
        return pattern

    def _adopt(self, quanta: np.ndarray) -> None:
        problem = f"the pattern over atoms {self.atoms} is inconsistent"
        if abs(quanta.sum() - 1) > TOLERANCE:
            raise InconsistentError(
                f"{problem}: its quanta (the empty conjunct) sum to {quanta.sum():.15g}, not 1"
            )
        if quanta.min() < -TOLERANCE:
            raise InconsistentError(
                f"{problem}: quantum {quanta.argmin()} would have probability {quanta.min():.3g}"
            )
        self.quanta = np.maximum(quanta, 0.0)

    def __repr__(self) -> str:
        return f"Pattern({self.atoms}, {self.conjuncts.round(12).tolist()})"

    @property
    def conjuncts(self) -> np.ndarray:
        return to_conjuncts(self.quanta)

    @property
    def global_index(self) -> int:
        return global_index(self.atoms)

    def probability(self, formula: Formula) -> float:
        return float(formula.truth_table(self.atoms) @ self.quanta)

    def marginal(self, atoms: Sequence[int]) -> "Pattern":
        return Pattern.from_quanta(atoms, np.bincount(project(self.atoms, atoms), self.quanta))


def _transform(values: ArrayLike, sign: float) -> np.ndarray:
    result = np.array(values, dtype=np.float64, order="C", ndmin=1)
    size = result.shape[-1]
    if size.bit_count() != 1:
        raise ValueError(f"a pattern over n atoms has 2^n entries, not {size}")
    for bit in range(size.bit_length() - 1):
        pairs = result.reshape(-1, 2, 2**bit)
        pairs[:, 0] += sign * pairs[:, 1]
    return result
