"""The published method's key: the source's own mel-cepstra, with their dynamic features."""

from dataclasses import dataclass

import numpy as np

from pipeline.conversion.keys import PACE_LAG_FRAMES, EncoderKey
from pipeline.conversion.records import Keyed, Source
from pipeline.features import cepstra
from pipeline.streaming import Backlog, Context

OUTLINE = 14  # the coefficients that draw a spectrum's outline
AROUND_FRAMES = (2, 3, 4)  # whose mean outline, before a frame and after it, is part of its key
KEY_WIDTH = 2 * cepstra.SOURCE_COEFFICIENTS + 2 * OUTLINE
_BEFORE, _AFTER = max(PACE_LAG_FRAMES, *AROUND_FRAMES), max(AROUND_FRAMES)


@dataclass(frozen=True)
class CepstralKey:
    """Nothing of it is learnt."""

    def stage(self, rate_hz: int, live: bool) -> "CepstralKeys":
        return CepstralKeys()

    paces = staticmethod(EncoderKey.paces)


class CepstralKeys:
    """A stage that keys what a CepstralAnalyser has heard."""

    look_ahead = _AFTER

    def __init__(self) -> None:
        self._context, self._waiting = Context(_BEFORE, _AFTER), Backlog[Source]()

    def __call__(self, source: Source, last: bool) -> Keyed | None:
        self._waiting.push(source)
        if (window := self._context(source.heard.content, last)) is None:
            return None
        keys, pace = _keys_and_pace(window)
        carried = np.zeros((len(keys), cepstra.COEFFICIENTS), np.float32)
        return Keyed(self._waiting.take(len(keys)), keys, keys, carried, pace)


def keys_and_pace(mel_cepstra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the stage makes of a whole recording. The pace is how fast the spectrum moves."""
    return _keys_and_pace(np.pad(mel_cepstra, ((_BEFORE, _AFTER), (0, 0)), "edge"))


def _keys_and_pace(window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    def at(lag: int) -> np.ndarray:
        return window[_BEFORE + lag : len(window) - _AFTER + lag]

    around = (
        np.mean([at(side * lag)[:, :OUTLINE] for lag in AROUND_FRAMES], axis=0) for side in (-1, 1)
    )
    keys = np.hstack([at(0), (at(1) - at(-1)) / 2, *around])
    return keys, np.linalg.norm(at(0) - at(-PACE_LAG_FRAMES), axis=1)
