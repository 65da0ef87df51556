"""Clustering the target's frames into a codebook's entries."""

import numpy as np

from pipeline.config import Settings
from pipeline.conversion.codebook import Codebook
from pipeline.errors import InputError
from pipeline.training.clustering import cluster, group_means, spread

FEWEST_MEMBERS = 4  # of an entry, so that no frame of the target can be read back
FRAMES_PER_SEED, MOST_ENTRIES, ROUNDS = 4, 12_000, 2
HANDICAP = 0.7
CROWD, CROWD_SAMPLE = 5, 1_500  # an entry's surroundings: its nearest few among so many


def fit_codebook(
    keys: np.ndarray, values: np.ndarray, random: np.random.Generator, settings: Settings
) -> tuple[Codebook, np.ndarray]:
    """With each frame's entry."""
    seeds = min(len(keys) // FRAMES_PER_SEED, MOST_ENTRIES)
    if settings.clusters:
        seeds = _checked(settings.clusters, settings.neighbours + 1, len(keys) // FEWEST_MEMBERS)
    groups = cluster(keys, seeds, ROUNDS, random, FEWEST_MEMBERS)
    # Sorted by key, since anyone could undo a shuffle whose seed they can guess.
    entries = np.argsort(np.argsort(group_means(keys, groups)[:, 0]))[groups]
    keys, values = group_means(keys, entries), group_means(values, entries)
    return Codebook(keys, values, _handicaps(keys), settings.neighbours), entries


def _handicaps(keys: np.ndarray) -> np.ndarray:
    """By how crowded each entry's surroundings are, as in cross-domain similarity local scaling.

    Without them, the few entries at the heart of the commonest sounds answer every unsure key.
    """
    others, half_squares = spread(np.arange(len(keys)), CROWD_SAMPLE), np.vecdot(keys, keys) / 2
    table = keys @ -keys[others].T  # worked in place, as it is the largest array of training
    table += half_squares[others]
    table[others, np.arange(len(others))] = np.inf  # an entry is no neighbour of its own
    count = min(CROWD, len(others) - 1)
    table.partition(count - 1)
    return -HANDICAP * (half_squares + table[:, :count].mean(axis=1))


def _checked(clusters: int, fewest: int, most: int) -> int:
    if not fewest <= clusters <= most:
        raise InputError(
            f"Impossible setting clusters. With these neighbours and this much of the target's "
            f"speech, give {fewest} to {most}."
        )
    return clusters
