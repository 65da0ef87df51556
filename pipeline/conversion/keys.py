"""A frame's key says what is being said, and not who says it."""

from dataclasses import dataclass

import numpy as np

from pipeline.conversion.profile import LOOK_AHEAD
from pipeline.conversion.records import Keyed, Source
from pipeline.conversion.running import RunningMean
from pipeline.features import cepstra
from pipeline.features.linear import Affine
from pipeline.streaming import Context

PRIOR_FRAMES = 100  # for which the source's mean key is taken to be the target's
PACE_LAG_FRAMES = 2


@dataclass(frozen=True)
class EncoderKey:
    """Keys from the phone encoder's content."""

    projection: Affine  # under which the target's speech has a mean of zero
    source_projection: Affine | None  # refined by matched frames, for the source that they had

    def stage(self, rate_hz: int, live: bool) -> "EncoderKeys":
        return EncoderKeys(self, live)


class EncoderKeys:
    """A stage that keys frames, less the speaker's running mean."""

    def __init__(self, key: EncoderKey, live: bool) -> None:
        self._key, self.look_ahead = key, 0 if live else LOOK_AHEAD
        self._mean = RunningMean[Keyed](self.look_ahead, 0 * key.projection.bias, PRIOR_FRAMES)
        self._earlier = Context(PACE_LAG_FRAMES, 0)

    def __call__(self, source: Source, last: bool) -> Keyed | None:
        heard, keys = source.heard, self._key.projection(source.heard.content)
        window = self._earlier(keys, last)
        assert window is not None
        keyed = Keyed(source, keys, np.zeros((len(keys), cepstra.COEFFICIENTS), "f"), _pace(window))
        if not (ready := self._mean(keyed, keys, heard.speech, source.profile.retention, last)):
            return None
        keyed, means = ready
        keys, (heard, profile) = keyed.keys - means, keyed.source
        if refined := self._key.source_projection:
            keys += profile.familiar[:, None] * (refined(heard.content) - keys)
        return keyed._replace(keys=keys)


def log_pace(keys: np.ndarray) -> np.ndarray:
    """(frames,) how fast consecutive keys move."""
    return _pace(np.pad(keys, ((PACE_LAG_FRAMES, 0), (0, 0)), "edge"))


def _pace(window: np.ndarray) -> np.ndarray:
    steps = window[PACE_LAG_FRAMES:] - window[:-PACE_LAG_FRAMES]
    return 0.5 * np.log(np.sum(steps * steps, axis=1) + np.float32(0.01))
