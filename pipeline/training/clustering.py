"""Nearest neighbours and clusters of keys, by matrix products."""

from functools import partial

import numpy as np

from pipeline.parallel import parallel_map

_TABLE_ENTRIES = 2**20  # distances held at once; they should stay in the cache
_JOB_ENTRIES = 2**25


def nearest(queries: np.ndarray, references: np.ndarray) -> np.ndarray:
    """(queries,) the index of each one's nearest reference."""
    extended = np.column_stack([references, -0.5 * np.sum(references**2, axis=1)])
    jobs = np.array_split(queries, len(queries) * len(references) // _JOB_ENTRIES + 1)
    return np.concatenate(parallel_map(partial(_nearest, extended), jobs))


def _nearest(extended: np.ndarray, queries: np.ndarray) -> np.ndarray:
    queries = np.pad(queries, ((0, 0), (0, 1)), constant_values=1)
    blocks = np.array_split(queries, len(queries) // max(_TABLE_ENTRIES // len(extended), 64) + 1)
    return np.concatenate([(block @ extended.T).argmax(axis=1) for block in blocks])


def squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.sum(first**2, axis=1)[:, None] + np.sum(second**2, axis=1) - 2 * first @ second.T


def spread(indices: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the indices, evenly spaced."""
    if len(indices) <= most:
        return indices
    return indices[np.arange(most) * len(indices) // most]


def group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The mean of each group's rows, for groups numbered from 0 without a gap."""
    order, counts = np.argsort(groups, kind="stable"), np.bincount(groups)
    sums = np.add.reduceat(values[order], np.cumsum(counts) - counts)
    return (sums / counts[:, None]).astype(np.float32)


def cluster(
    keys: np.ndarray, count: int, rounds: int, random: np.random.Generator, smallest: int = 1
) -> np.ndarray:
    """(keys,) k-means groups, numbered without a gap. None has fewer than `smallest` members."""
    centres = keys[random.choice(len(keys), count, replace=False)]
    for _ in range(rounds):
        groups = np.unique(nearest(keys, centres), return_inverse=True)[1]
        centres = group_means(keys, groups)
    for size in range(1, smallest):  # the smallest dissolve first, and may fill up the others
        kept = np.bincount(groups, minlength=len(centres)) > size
        homeless = ~kept[groups]
        groups[homeless] = np.flatnonzero(kept)[nearest(keys[homeless], centres[kept])]
    return np.unique(groups, return_inverse=True)[1]
