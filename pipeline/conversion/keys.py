"""A frame's key says what is being said, and not who says it."""

from dataclasses import dataclass

import numpy as np

from pipeline.conversion import cues
from pipeline.conversion.profile import LOOK_AHEAD
from pipeline.conversion.records import Keyed, Predicted, Source
from pipeline.conversion.running import RunningMean
from pipeline.features import cepstra
from pipeline.features.linear import Affine, ramp
from pipeline.streaming import Context

PRIOR_FRAMES = 100  # for which the source's mean key is taken to be the target's
PACE_LAG_FRAMES = 5
LENGTH_REACH, ALIKE = 20, (0.7, 0.9)  # frames; the cosines over which keys become one sound's


@dataclass(frozen=True)
class EncoderKey:
    """Keys from the phone encoder's content."""

    projection: Affine  # under which the target's speech has a mean of zero
    source_projection: Affine | None  # refined by matched frames, for the source that they had
    cue_weights: np.ndarray  # (cues.COUNT,)

    def stage(self, rate_hz: int, live: bool) -> "EncoderKeys":
        return EncoderKeys(self, live)

    def query(self, keys: np.ndarray, cue_rows: np.ndarray) -> np.ndarray:
        return np.concatenate([keys, cues.cues(cue_rows) * self.cue_weights], axis=1)

    @staticmethod
    def paces(frames: Predicted) -> np.ndarray:
        """(frames, 2) the source's and the target's. The mapping's timing is the target's pace."""
        return np.column_stack([frames.pace, frames.timing.clip(min=1e-3)])


class EncoderKeys:
    """A stage that keys frames, less the speaker's running mean."""

    def __init__(self, key: EncoderKey, live: bool) -> None:
        self._key, self.look_ahead = key, 0 if live else LOOK_AHEAD
        self._mean = RunningMean[Source](self.look_ahead, 0 * key.projection.bias, PRIOR_FRAMES)
        self._earlier, self._cues = Context(PACE_LAG_FRAMES, 0), Context(cues.EARLIER_FRAMES, 0, 0)

    def __call__(self, source: Source, last: bool) -> Keyed | None:
        heard, project = source.heard, self._key.projection
        ready = self._mean(
            source, project(heard.content), heard.speech, source.profile.retention, last
        )
        if not ready:
            return None
        source, means = ready
        heard, profile = source
        keys = project(heard.content) - means
        own_pace = _pace(self._earlier.window(keys))
        if refined := self._key.source_projection:
            keys += profile.familiar[:, None] * (refined(heard.content) - keys)
        rows = cues.rows_of(source.voiced, source.octaves, profile.spread_octaves)
        query = self._key.query(keys, self._cues.window(rows))
        return Keyed(
            source, keys, query, np.zeros((len(keys), cepstra.COEFFICIENTS), "f"), own_pace
        )


def pace(keys: np.ndarray) -> np.ndarray:
    """(frames,) how fast consecutive keys turn. Its mean follows the rate of any speech."""
    return _pace(np.pad(keys, ((PACE_LAG_FRAMES, 0), (0, 0)), "edge"))


def _pace(window: np.ndarray) -> np.ndarray:
    directions = _directions(window)
    return 1 - np.vecdot(directions[PACE_LAG_FRAMES:], directions[:-PACE_LAG_FRAMES])


def log_lengths(window: np.ndarray) -> np.ndarray:
    """Of the run of like keys about each frame, from keys that reach LENGTH_REACH further."""
    directions, count = _directions(window), len(window) - 2 * LENGTH_REACH
    lengths, unbroken = np.ones(count, np.float32), np.ones((2, count), np.float32)
    for lag in range(1, LENGTH_REACH + 1):
        alike = ramp(np.vecdot(directions[lag:], directions[:-lag]), ALIKE)
        both_ways = [alike[start:][:count] for start in (LENGTH_REACH - lag, LENGTH_REACH)]
        unbroken = np.minimum(unbroken, both_ways)
        lengths += unbroken.sum(axis=0)
    return np.log(lengths)


def _directions(keys: np.ndarray) -> np.ndarray:
    return keys / np.sqrt(np.vecdot(keys, keys) + np.float32(1e-9))[:, None]
