"""Which sound passes unconverted: only what lies well away from any speech.

A steady background is taken out of the speech, so it stays out of the pauses too, or it would pump.
"""

from typing import NamedTuple

import numpy as np

from hmmabn.arithmetic import fast_kernel
from pipeline.conversion.filtering import filtered
from pipeline.conversion.running import RunningMean
from pipeline.features.analyser import Heard
from pipeline.features.encoder_input import MASK_BANDS, band_powers
from pipeline.streaming import Context

SMOOTHING_FRAMES = 7  # on each side
MARGIN_FRAMES = 60  # around speech
SPEECH = (0.55, 0.75)  # its smoothed probability: from none, to some
OVER_BACKGROUND_DB = (11, 15)  # from the background itself, to another sound
BACKGROUND_FRAMES, BACKGROUND_LOOK_AHEAD = 400, 500
_LOUDEST_BANDS = 3


class _Around(NamedTuple):
    speech: np.ndarray
    peaks_db: np.ndarray  # (frames, MASK_BANDS)


class Passing:
    """A stage that gives each frame the gain, from 0 to 1, with which the input itself is heard."""

    def __init__(self) -> None:
        self._smoothing, self._margin = (Context(n, n) for n in (SMOOTHING_FRAMES, MARGIN_FRAMES))
        self._background = RunningMean[_Around](BACKGROUND_LOOK_AHEAD, [-300] * MASK_BANDS, 1e-3)
        self._fading = Context(SMOOTHING_FRAMES, SMOOTHING_FRAMES)
        self.look_ahead = 2 * SMOOTHING_FRAMES + MARGIN_FRAMES + BACKGROUND_LOOK_AHEAD

    def __call__(self, heard: Heard, last: bool) -> np.ndarray | None:
        bands = band_powers(heard.power).reshape(len(heard.power), MASK_BANDS, -1).sum(axis=2)
        if (window := self._smoothing(np.column_stack([heard.speech, bands]), last)) is None:
            return None
        smooth = _mean(window)
        speech, levels_db = _ramp(smooth[:, :1], SPEECH), 10 * np.log10(smooth[:, 1:])
        if (window := self._margin(np.hstack([speech, levels_db, -levels_db]), last)) is None:
            return None
        near, peaks_db, troughs_db = np.split(
            _maxima(window, MARGIN_FRAMES), [1, 1 + MASK_BANDS], 1
        )
        speech = window[MARGIN_FRAMES:-MARGIN_FRAMES, 0]
        around, retention = _Around(near[:, 0], peaks_db), 1 - speech / BACKGROUND_FRAMES
        if not (ready := self._background(around, -troughs_db, speech, retention, last)):
            return None
        around, background_db = ready
        over_db = np.sort(around.peaks_db - background_db)[:, -_LOUDEST_BANDS:].mean(axis=1)
        passed = (1 - around.speech) * _ramp(over_db, OVER_BACKGROUND_DB)
        window = self._fading(1 - passed[:, None], last)
        return None if window is None else 1 - _mean(window)[:, 0].clip(0, 1)


def _mean(window: np.ndarray) -> np.ndarray:
    count = 2 * SMOOTHING_FRAMES + 1
    return filtered(window, np.full((count, window.shape[1]), 1 / count, np.float32))


def _ramp(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    return ((values - limits[0]) / (limits[1] - limits[0])).clip(0, 1)


@fast_kernel
def _maxima(window: np.ndarray, reach: int) -> np.ndarray:
    found = window[: len(window) - 2 * reach].copy()
    for frame in range(len(found)):
        for other in range(frame + 1, frame + 2 * reach + 1):
            for column in range(window.shape[1]):
                found[frame, column] = max(found[frame, column], window[other, column])
    return found
