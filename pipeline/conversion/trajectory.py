"""From a prediction for each frame to a smooth trajectory."""

from typing import NamedTuple

import numpy as np
import scipy.linalg

STEP_WEIGHT = 3.0  # the precision of a predicted step, over that of a predicted position


class Trajectory(NamedTuple):
    cepstra: np.ndarray  # (frames, COEFFICIENTS)
    voicing: np.ndarray  # (frames,) the share of the target's like frames that were voiced
    log_stretch: np.ndarray  # (frames,)


def generate(positions: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The likeliest trajectory (MLPG), given where each frame is and how far on the next one."""
    if len(positions) < 2:
        return positions
    neighbours = np.r_[1, np.full(len(positions) - 2, 2), 1]
    bands = np.stack([np.full(len(positions), -STEP_WEIGHT), 1 + STEP_WEIGHT * neighbours])
    pull = -np.diff(np.pad(steps[:-1], ((1, 1), (0, 0))), axis=0)
    return scipy.linalg.solveh_banded(bands, positions + STEP_WEIGHT * pull).astype(np.float32)


def values_of(envelopes: np.ndarray, voiced: np.ndarray, log_stretch: np.ndarray) -> np.ndarray:
    """What a mapping predicts of a frame: cepstra, their slopes, its voicing and its stretch."""
    return np.column_stack([envelopes, _slopes(envelopes), voiced, log_stretch.astype(np.float32)])


def trajectory_of(values: np.ndarray, carried: np.ndarray) -> Trajectory:
    """`carried` is the part of the cepstra that comes straight from the source."""
    positions, slopes = np.split(values[:, :-2], 2, axis=1)
    slopes = slopes + _slopes(carried)
    steps = (slopes + np.roll(slopes, -1, axis=0)) / 2
    return Trajectory(generate(positions + carried, steps), values[:, -2], values[:, -1])


def _slopes(frames: np.ndarray) -> np.ndarray:
    padded = np.pad(frames, ((1, 1), (0, 0)), "edge")
    return (padded[2:] - padded[:-2]) / 2
