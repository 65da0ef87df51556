"""The published method's key: the source's own mel-cepstra and their slopes."""

from dataclasses import dataclass

import numpy as np

from pipeline.conversion.keys import PACE_LAG_FRAMES, EncoderKey
from pipeline.conversion.records import Keyed, Source
from pipeline.features import cepstra
from pipeline.streaming import Backlog, Context

KEY_WIDTH = 2 * cepstra.SOURCE_COEFFICIENTS


@dataclass(frozen=True)
class CepstralKey:
    """Nothing of it is learnt."""

    def stage(self, rate_hz: int, live: bool) -> "CepstralKeys":
        return CepstralKeys()

    paces = staticmethod(EncoderKey.paces)


class CepstralKeys:
    """A stage that keys what a CepstralAnalyser has heard."""

    look_ahead = 1

    def __init__(self) -> None:
        self._context, self._waiting = Context(PACE_LAG_FRAMES, 1), Backlog[Source]()

    def __call__(self, source: Source, last: bool) -> Keyed | None:
        self._waiting.push(source)
        if (window := self._context(source.heard.content, last)) is None:
            return None
        keys, pace = _keys_and_pace(window)
        carried = np.zeros((len(keys), cepstra.COEFFICIENTS), np.float32)
        return Keyed(self._waiting.take(len(keys)), keys, carried, pace)


def keys_and_pace(mel_cepstra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the stage makes of a whole recording. The pace is how fast the spectrum moves."""
    return _keys_and_pace(np.pad(mel_cepstra, ((PACE_LAG_FRAMES, 1), (0, 0)), "edge"))


def _keys_and_pace(window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    own, earlier = window[PACE_LAG_FRAMES:-1], window[: -PACE_LAG_FRAMES - 1]
    slopes = (window[PACE_LAG_FRAMES + 1 :] - window[PACE_LAG_FRAMES - 1 : -2]) / 2
    return np.hstack([own, slopes]), np.linalg.norm(own - earlier, axis=1)
