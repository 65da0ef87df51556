"""Conversion by retrieval: clusters of the target's frames, looked up by the source's keys."""

from dataclasses import dataclass

import numpy as np

from pipeline.conversion.neighbours import cluster, group_means, nearest_few

FEWEST_MEMBERS = 4  # so that no frame of the target can be read back
FRAMES_PER_SEED = 4
MOST_ENTRIES = 12_000
ROUNDS = 2
RETRIEVED = 4


@dataclass(frozen=True)
class Codebook:
    """The entries keep nothing of the order in which their frames were spoken."""

    keys: np.ndarray  # (entries, key width)
    values: np.ndarray  # (entries, value width)

    @classmethod
    def fit(cls, keys: np.ndarray, values: np.ndarray, random: np.random.Generator) -> "Codebook":
        seeds = min(len(keys) // FRAMES_PER_SEED, MOST_ENTRIES)
        groups = cluster(keys, seeds, ROUNDS, random, FEWEST_MEMBERS)
        # Sorted by key, since anyone could undo a shuffle whose seed they can guess.
        means = group_means(keys, groups)
        order = np.argsort(means[:, 0])
        return cls(means[order], group_means(values, groups)[order])

    def __call__(self, keys: np.ndarray) -> np.ndarray:
        return self.values[nearest_few(keys, self.keys, RETRIEVED)].mean(axis=1)
