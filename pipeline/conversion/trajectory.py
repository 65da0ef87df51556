"""From a prediction for each frame to a smooth trajectory, by fixed-lag MLPG."""

from functools import cache

import numpy as np

from pipeline.conversion.filtering import filtered
from pipeline.conversion.records import Keyed, Predicted
from pipeline.features.cepstra import COEFFICIENTS
from pipeline.streaming import Backlog, Context

STEP_WEIGHT = 3.0  # the precision of a predicted step, over that of a predicted position
REACH = 12  # frames; beyond it, one has a thousandth of its effect on another


def values_of(envelopes: np.ndarray, voiced: np.ndarray, timing: np.ndarray) -> np.ndarray:
    """What a mapping predicts of a frame: cepstra, their slopes, its voicing and its timing."""
    padded = np.pad(envelopes, ((1, 1), (0, 0)), "edge")
    return np.column_stack([envelopes, (padded[2:] - padded[:-2]) / 2, voiced, timing]).astype(
        np.float32
    )


class Trajectory:
    """A stage: the likeliest cepstra, given where each frame should be and how it should move."""

    def __init__(self, live: bool) -> None:
        self.look_ahead = 0 if live else REACH
        self._context, self._waiting = Context(REACH, self.look_ahead), Backlog[Predicted]()

    def __call__(self, keyed: Keyed, values: np.ndarray, last: bool) -> Predicted | None:
        self._waiting.push(
            Predicted(
                keyed.source, keyed.carried, keyed.keys, values[:, -2], keyed.pace, values[:, -1]
            )
        )
        if (window := self._context(values, last)) is None:
            return None
        smooth = generate(window, self.look_ahead)
        ready = self._waiting.take(len(smooth))
        return ready._replace(cepstra=ready.cepstra + smooth)


def generate(window: np.ndarray, look_ahead: int = REACH) -> np.ndarray:
    """The cepstra, from values that begin REACH frames earlier and end `look_ahead` later."""
    parts = filtered(window, _taps(look_ahead))
    return parts[:, :COEFFICIENTS] + parts[:, COEFFICIENTS:-2]


@cache
def _taps(look_ahead: int) -> np.ndarray:
    """One row of the least-squares solution over a window, for each column of the values."""
    frames = np.eye(REACH + 1 + look_ahead)
    differences, midpoints = frames[1:] - frames[:-1], (frames[1:] + frames[:-1]) / 2
    by_position = np.linalg.inv(frames + STEP_WEIGHT * differences.T @ differences)[REACH]
    by_slope = STEP_WEIGHT * by_position @ differences.T @ midpoints
    columns = np.repeat([by_position, by_slope, 0 * by_slope], [COEFFICIENTS, COEFFICIENTS, 2], 0)
    return np.ascontiguousarray(columns.T, np.float32)
