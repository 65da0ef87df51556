"""Giving a predicted trajectory back what averaging took from it.

Averaging flattens fast movements most, so each speed of movement is restored on its own.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from pipeline.features import cepstra

SPEED_LIMITS_FRAMES = (1, 4)  # the smoothings that part fast, syllabic and slow movement
MOST_EXPANSION = 10
# How fully each speed is restored. Expanding slow movement makes a voice less like its target.
COMPLETENESS = np.array([[1], [0.95], [0]], np.float32)
SOURCE_LEVEL_SHARE = 0.3  # the source's own emphasis, in each frame's level
PERCENTILES = (1, 5, 15, 30, 50, 70, 85, 93, 97, 99.5)


class Sample(NamedTuple):
    """Consecutive frames, with those that the statistics are taken over."""

    cepstra: np.ndarray
    audible: np.ndarray
    voiced: np.ndarray  # and audible


@dataclass(frozen=True)
class Restoration:
    scales: np.ndarray  # (speeds, COEFFICIENTS)
    offsets: np.ndarray  # (COEFFICIENTS,)
    levels_db: np.ndarray  # (PERCENTILES,) as predicted
    target_levels_db: np.ndarray

    @classmethod
    def fit(cls, predicted: Sample, source_db: np.ndarray, target: Sample) -> "Restoration":
        ours, theirs = _by_speed(predicted.cepstra), _by_speed(target.cepstra)
        ratios = theirs[:, target.voiced].std(1) / (ours[:, predicted.voiced].std(1) + 1e-6)
        scales = np.minimum(ratios, MOST_EXPANSION) ** COMPLETENESS
        expanded = _expanded(predicted.cepstra, scales)
        offsets = _colour(target.cepstra[target.voiced]) - _colour(expanded[predicted.voiced])
        levels_db = _blend(cepstra.level_db(expanded + offsets), source_db)[predicted.audible]
        target_db = cepstra.level_db(target.cepstra[target.audible])
        return cls(
            scales, offsets, *(np.percentile(x, PERCENTILES) for x in (levels_db, target_db))
        )

    def __call__(self, predicted: np.ndarray, source_db: np.ndarray) -> np.ndarray:
        restored = _expanded(predicted, self.scales) + self.offsets
        own_db = cepstra.level_db(restored)
        wanted_db = _blend(own_db, source_db)
        wanted_db += np.interp(wanted_db, self.levels_db, self.target_levels_db - self.levels_db)
        return cepstra.amplified(restored, wanted_db - own_db)


def _expanded(values: np.ndarray, scales: np.ndarray) -> np.ndarray:
    return np.einsum("stc,sc->tc", _by_speed(values), scales)


def _by_speed(values: np.ndarray) -> np.ndarray:
    """(speeds, frames, columns) parts that add up to the values, the fastest first."""
    smooth = [gaussian_filter1d(values, limit, axis=0) for limit in SPEED_LIMITS_FRAMES]
    return -np.diff([values, *smooth, np.zeros_like(values)], axis=0)


def _colour(frames: np.ndarray) -> np.ndarray:
    """The cepstra of the mean amplitude spectrum: the ear does not average logarithms."""
    return cepstra.from_power(np.exp(cepstra.log_amplitudes(frames)).mean(axis=0) ** 2)


def _blend(own_db: np.ndarray, source_db: np.ndarray) -> np.ndarray:
    return own_db + SOURCE_LEVEL_SHARE * (source_db - own_db)
