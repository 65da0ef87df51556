"""What every kind of emission offers, and the discrete kind."""

from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from hmmabn.arithmetic import kernel, log, normalise
from hmmabn.checks import as_distributions, as_indices, check_not_empty, check_shape


@runtime_checkable
class Emissions(Protocol):
    """Numbered densities. The sums that `accumulate` returns add up, and `update` takes them."""

    def __len__(self) -> int: ...
    def log_likelihoods(
        self, observations: ArrayLike, /, densities: ArrayLike | None = None
    ) -> np.ndarray: ...
    def accumulate(self, observations: ArrayLike, /, occupancy: ArrayLike) -> Any: ...
    def accumulate_labels(
        self, observations: ArrayLike, /, labels: ArrayLike, shares: ArrayLike = 1.0
    ) -> Any: ...
    def update(self, sums: Any, /) -> Self: ...
    def sample(self, densities: np.ndarray, random: np.random.Generator) -> np.ndarray: ...


class Categorical:
    """Distributions over symbols 0, 1, ..., from (densities, symbols) probabilities."""

    def __init__(self, probabilities: ArrayLike) -> None:
        self.probabilities = as_distributions("emissions", probabilities, ("states", "symbols"))
        self.table = np.ascontiguousarray(log(self.probabilities).T)

    def __len__(self) -> int:
        return len(self.probabilities)

    def check(self, symbols: ArrayLike) -> np.ndarray:
        return as_symbols(symbols, len(self.table))

    def log_likelihoods(self, symbols: ArrayLike, densities: ArrayLike | None = None) -> np.ndarray:
        """The (frames, densities) table, for all densities or those listed."""
        if densities is None:
            return self.table[self.check(symbols)]
        listed = as_indices("densities", densities, ("n",), len(self))
        return self.table[np.ix_(self.check(symbols), listed)]

    def accumulate(self, symbols: ArrayLike, occupancy: ArrayLike) -> np.ndarray:
        """(densities, symbols) counts, from the (frames, densities) share of each frame."""
        symbols, occupancy = self.check(symbols), np.ascontiguousarray(occupancy, np.float64)
        check_shape("occupancy", occupancy, (len(symbols), len(self)))
        counts = np.zeros(self.table.shape)
        _add_rows(symbols, occupancy, counts)
        return counts.T

    def accumulate_labels(
        self, symbols: ArrayLike, labels: ArrayLike, shares: ArrayLike = 1.0
    ) -> np.ndarray:
        """(densities, symbols) counts of frames that each give a share to one density."""
        symbols, counts = self.check(symbols), np.zeros(self.probabilities.shape)
        labels = as_indices("labels", labels, symbols.shape, len(self))
        np.add.at(counts, (labels, symbols), shares)
        return counts

    def update(self, counts: np.ndarray) -> "Categorical":
        """The likeliest distributions. One that has seen nothing stays as it is."""
        return Categorical(normalise(counts, self.probabilities))

    def sample(self, densities: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """One symbol from each of the listed densities."""
        return draw(self.probabilities, densities, random)


def as_symbols(values: ArrayLike, count: int) -> np.ndarray:
    """Symbols as (frames,); a single column, as hmmlearn has them, is taken too."""
    symbols = np.asarray(values)
    check_not_empty(symbols)
    if symbols.shape[1:] == (1,):
        symbols = symbols[:, 0]
    return as_indices("observations", symbols, ("frames",), count)


def tabulate(emissions: Emissions, observations: ArrayLike) -> tuple[np.ndarray, np.ndarray | None]:
    """The `table` and `rows` that inference takes, in float64. Symbols need only a row each."""
    if isinstance(emissions, Categorical):
        return emissions.table, emissions.check(observations)
    return emissions.log_likelihoods(np.asarray(observations, np.float64)), None


def draw(distributions: np.ndarray, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """An index from each of the listed rows of a matrix of probabilities."""
    drawn = np.empty(len(rows), np.int64)
    for row in np.unique(rows):
        here = np.flatnonzero(rows == row)
        drawn[here] = random.choice(distributions.shape[1], len(here), p=distributions[row])
    return drawn


@kernel
def _add_rows(symbols: np.ndarray, occupancy: np.ndarray, counts: np.ndarray) -> None:
    for t in range(len(symbols)):
        for density in range(counts.shape[1]):
            counts[symbols[t], density] += occupancy[t, density]
