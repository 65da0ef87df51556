"""From a prediction for each frame to a smooth trajectory with the target's liveliness."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg

from pipeline.features import cepstra

STEP_WEIGHT = 4.0  # the precision of a predicted step, over that of a predicted position
MOST_EXPANSION = 3.5
SOURCE_LEVEL_SHARE = 0.3  # the source's own emphasis, in each frame's level
PERCENTILES = (1, 5, 15, 30, 50, 70, 85, 93, 97, 99.5)


def generate(positions: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The likeliest trajectory (MLPG), given where each frame is and how far on the next one."""
    if len(positions) < 2:
        return positions
    neighbours = np.r_[1, np.full(len(positions) - 2, 2), 1]
    bands = np.stack([np.full(len(positions), -STEP_WEIGHT), 1 + STEP_WEIGHT * neighbours])
    pull = -np.diff(np.pad(steps[:-1], ((1, 1), (0, 0))), axis=0)
    return scipy.linalg.solveh_banded(bands, positions + STEP_WEIGHT * pull).astype(np.float32)


@dataclass(frozen=True)
class Restoration:
    """Gives back the variance and the range of levels that averaging took away."""

    scales: np.ndarray  # (COEFFICIENTS,)
    offsets: np.ndarray
    levels_db: np.ndarray  # (PERCENTILES,) as predicted
    target_levels_db: np.ndarray

    @classmethod
    def fit(cls, predicted: np.ndarray, source_db: np.ndarray, target: np.ndarray) -> "Restoration":
        """From audible frames: the source's converted cepstra and levels, and the target's."""
        scales = np.minimum(target.std(axis=0) / (predicted.std(axis=0) + 1e-6), MOST_EXPANSION)
        scales[0] = 1
        offsets = target.mean(axis=0) - scales * predicted.mean(axis=0)
        levels_db = _blend(cepstra.level_db(predicted * scales + offsets), source_db)
        percentiles = (np.percentile(x, PERCENTILES) for x in (levels_db, cepstra.level_db(target)))
        return cls(scales, offsets, *percentiles)

    def __call__(self, predicted: np.ndarray, source_db: np.ndarray) -> np.ndarray:
        restored = predicted * self.scales + self.offsets
        own_db = cepstra.level_db(restored)
        wanted_db = _blend(own_db, source_db)
        wanted_db += np.interp(wanted_db, self.levels_db, self.target_levels_db - self.levels_db)
        return cepstra.amplified(restored, wanted_db - own_db)


def _blend(own_db: np.ndarray, source_db: np.ndarray) -> np.ndarray:
    return own_db + SOURCE_LEVEL_SHARE * (source_db - own_db)
