"""Conversion by retrieval: clusters of the target's frames, looked up by the source's keys."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hmmabn.arithmetic import fast_kernel

EDGE = 0.1  # of the distances among the nearest, over which the last of them fades out
_TABLE_ENTRIES = 2**20  # distances held at once; they should stay in the cache


@dataclass(frozen=True)
class Codebook:
    """The entries keep nothing of the order in which their frames were spoken."""

    keys: np.ndarray  # (entries, key width)
    values: np.ndarray  # (entries, value width)
    handicaps: np.ndarray  # (entries,) added to half of each one's squared distance
    neighbours: int  # the entries that are averaged

    def __call__(self, keys: np.ndarray) -> np.ndarray:
        """The mean value of the nearest entries. It never jumps, so rounding cannot be heard."""
        found = np.empty((len(keys), self.values.shape[1]), np.float32)
        size = max(_TABLE_ENTRIES // len(self.keys), 64)
        for start in range(0, len(keys), size):
            products = keys[start : start + size].astype(np.float32, copy=False) @ self.keys.T
            _average(products, self._costs, self.values, self.neighbours, found[start:])
        return found

    def only(self, entries: np.ndarray) -> "Codebook":
        return Codebook(
            self.keys[entries], self.values[entries], self.handicaps[entries], self.neighbours
        )

    @cached_property
    def _costs(self) -> np.ndarray:
        """The part of each entry's distance that is the same for every key."""
        return 0.5 * np.sum(self.keys**2, axis=1) + self.handicaps


@fast_kernel
def _average(
    products: np.ndarray, costs: np.ndarray, values: np.ndarray, most: int, found: np.ndarray
) -> None:
    best, entries = np.empty(most + 1, np.float32), np.empty(most + 1, np.int64)
    for frame in range(len(products)):
        best[:], entries[:], least, row = -1e30, 0, np.float32(-1e30), products[frame]
        for entry in range(len(costs)):
            closeness = row[entry] - costs[entry]
            if closeness > least:
                rank = most
                while rank and best[rank - 1] < closeness:
                    best[rank], entries[rank] = best[rank - 1], entries[rank - 1]
                    rank -= 1
                best[rank], entries[rank] = closeness, entry
                least = best[most]
        total, mean = np.float32(0), found[frame]
        mean[:] = 0
        for rank in range(most):
            weight = np.float32(min(best[rank] - least, EDGE * (best[0] - least)) + 1e-12)
            total += weight
            for column in range(len(mean)):
                mean[column] += weight * values[entries[rank], column]
        for column in range(len(mean)):
            mean[column] /= total
