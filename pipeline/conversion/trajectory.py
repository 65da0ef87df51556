"""From a prediction for each frame to a smooth trajectory, by fixed-lag MLPG."""

from functools import cache

import numpy as np

from pipeline.conversion.contour import Contour
from pipeline.conversion.filtering import filtered
from pipeline.conversion.records import Keyed, Predicted
from pipeline.features.cepstra import COEFFICIENTS
from pipeline.streaming import Backlog, Context

STEP_WEIGHT = 1.0  # the precision of a predicted step, over that of a predicted position
REACH = 12  # frames; beyond it, one has a thousandth of its effect on another
# The columns of the values, after the cepstra and their slopes.
VOICING, TIMING, LENGTH, PITCH, MOVEMENT = range(2 * COEFFICIENTS, 2 * COEFFICIENTS + 5)
VALUE_WIDTH = MOVEMENT + 1


def values_of(
    envelopes: np.ndarray,
    voiced: np.ndarray,
    timing: np.ndarray,
    log_lengths: np.ndarray,
    contour: Contour,
) -> np.ndarray:
    """What a mapping predicts of a frame. Its pitch and movement are 0 where it is unvoiced."""
    padded = np.pad(envelopes, ((1, 1), (0, 0)), "edge")
    pitch = voiced * contour.scales.sum(axis=1), voiced * contour.small_movement
    columns = [envelopes, (padded[2:] - padded[:-2]) / 2, voiced, timing, log_lengths, *pitch]
    return np.column_stack(columns).astype(np.float32)


def pitch_of(values: np.ndarray) -> np.ndarray:
    """(frames, 2) octaves: the pitch and its small movement, of the frames that were voiced."""
    return values[:, PITCH:] / (values[:, VOICING, None].clip(0, 1) + 0.1)


class Trajectory:
    """A stage: the likeliest cepstra, given where each frame should be and how it should move."""

    def __init__(self, step_weight: float, live: bool) -> None:
        self._step_weight, self.look_ahead = step_weight, 0 if live else REACH
        self._context, self._waiting = Context(REACH, self.look_ahead), Backlog[Keyed]()

    def __call__(self, keyed: Keyed, values: np.ndarray, last: bool) -> Predicted | None:
        self._waiting.push(keyed)
        if (window := self._context(values, last)) is None:
            return None
        smooth = generate(window, self.look_ahead, self._step_weight)
        keyed, (pitch, movement) = self._waiting.take(len(smooth)), pitch_of(smooth).T
        return Predicted(
            keyed.source,
            keyed.carried + smooth[:, :COEFFICIENTS],
            np.zeros_like(keyed.carried),
            keyed.keys,
            smooth[:, VOICING],
            keyed.pace,
            smooth[:, TIMING],
            smooth[:, LENGTH],
            pitch,
            movement,
            keyed.source.heard.f0_hz,
        )


def generate(window: np.ndarray, look_ahead: int, step_weight: float = STEP_WEIGHT) -> np.ndarray:
    """Smooth values, from those that begin REACH frames earlier and end `look_ahead` later."""
    smooth = filtered(window, _taps(look_ahead, step_weight))
    smooth[:, :COEFFICIENTS] += smooth[:, COEFFICIENTS:VOICING]
    return smooth


@cache
def _taps(look_ahead: int, step_weight: float) -> np.ndarray:
    """One row of the least-squares solution over a window, for each column of the values."""
    frames = np.eye(REACH + 1 + look_ahead)
    differences, midpoints = frames[1:] - frames[:-1], (frames[1:] + frames[:-1]) / 2
    by_position = np.linalg.inv(frames + step_weight * differences.T @ differences)[REACH]
    by_slope = step_weight * by_position @ differences.T @ midpoints
    counts = [COEFFICIENTS, COEFFICIENTS, VALUE_WIDTH - VOICING]
    columns = np.repeat([by_position, by_slope, by_position], counts, axis=0)
    return np.ascontiguousarray(columns.T, np.float32)
