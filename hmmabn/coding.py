"""Which binary atoms stand for the states and symbols of an unrolled HMM."""

from dataclasses import dataclass
from functools import reduce
from operator import and_

from numpy.typing import ArrayLike

from hmmabn.checks import as_indices
from hmmabn.evidence import Deterministic
from hmmabn.formula import Formula, atom


@dataclass(frozen=True)
class Coding:
    """The alphabet is o_0, x_0, o_1, x_1, ..., each a group of atoms, the lowest bit first."""

    state_count: int = 2
    symbol_count: int = 2

    def symbol(self, t: int) -> tuple[int, ...]:
        """The atoms of the observation at frame t."""
        return self._frame(t)[: self._symbol_bits]

    def state(self, t: int) -> tuple[int, ...]:
        """The atoms of the state at frame t."""
        return self._frame(t)[self._symbol_bits :]

    def state_is(self, t: int, state: int) -> Formula:
        as_indices("the state", state, (), self.state_count)
        bits = _spell(self.state(t), state)
        return reduce(and_, (atom(each) if bit else ~atom(each) for each, bit in bits.items()))

    def observed(self, symbols: ArrayLike, first_frame: int = 0) -> Deterministic:
        """The evidence that these symbols were seen, from some frame on."""
        values: dict[int, bool] = {}
        symbols = as_indices("observations", symbols, ("frames",), self.symbol_count)
        for t, symbol in enumerate(symbols.tolist(), first_frame):
            values |= _spell(self.symbol(t), symbol)
        return Deterministic(values)

    @property
    def _symbol_bits(self) -> int:
        return (self.symbol_count - 1).bit_length()

    def _frame(self, t: int) -> tuple[int, ...]:
        width = self._symbol_bits + max(1, (self.state_count - 1).bit_length())
        return tuple(range(t * width, (t + 1) * width))


def _spell(atoms: tuple[int, ...], value: int) -> dict[int, bool]:
    return {each: bool(value >> bit & 1) for bit, each in enumerate(atoms)}
