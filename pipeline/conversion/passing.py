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
from pipeline.features.linear import ramp
from pipeline.streaming import Context

SMOOTHING_FRAMES = 7  # on each side
MARGIN_FRAMES = 60  # around speech
# Music that was under the speech too is kept out of the shorter gaps, where it would only swell.
GAP_FRAMES, CLEAN_SHARE = 300, (0.6, 0.75)
SPEECH = (0.45, 0.6)  # its smoothed probability: from none, to some
OVER_BACKGROUND_DB = (11, 15)  # from the background itself, to another sound
BACKGROUND_FRAMES, BACKGROUND_LOOK_AHEAD = 400, 500
_LOUDEST_BANDS = 3


class _Around(NamedTuple):
    speech: np.ndarray  # within the margin
    between: np.ndarray  # in a short gap between speech
    peaks_db: np.ndarray  # (frames, MASK_BANDS)


class Passing:
    """A stage that gives each frame the gain, from 0 to 1, with which the input itself is heard."""

    def __init__(self) -> None:
        self._smoothing, self._fading = (Context(*[SMOOTHING_FRAMES] * 2) for _ in range(2))
        self._reach = GAP_FRAMES - MARGIN_FRAMES
        self._around = Context(self._reach, self._reach)
        nothing = np.append(np.full(MASK_BANDS, -300), 1)
        self._background = RunningMean[_Around](BACKGROUND_LOOK_AHEAD, nothing, 1e-3)
        self.look_ahead = 2 * SMOOTHING_FRAMES + self._reach + BACKGROUND_LOOK_AHEAD

    def __call__(self, heard: Heard, last: bool) -> np.ndarray | None:
        bands = band_powers(heard.power).reshape(len(heard.power), MASK_BANDS, -1).sum(axis=2)
        columns = np.column_stack([heard.speech, heard.mask.mean(axis=1), bands])
        if (window := self._smoothing(columns, last)) is None:
            return None
        smooth = _mean(window)
        smooth[:, 0], smooth[:, 2:] = ramp(smooth[:, 0], SPEECH), 10 * np.log10(smooth[:, 2:])
        if (window := self._around(smooth, last)) is None:
            return None
        widened = _maxima(window[:, :1].copy(), GAP_FRAMES // 2)
        between = -_maxima(-widened, GAP_FRAMES // 2 - MARGIN_FRAMES)[:, 0]
        speech, clean = window[self._reach : -self._reach, :2].T
        window = window[self._reach - MARGIN_FRAMES : MARGIN_FRAMES - self._reach]
        peaks, troughs = (sign * _maxima(sign * window, MARGIN_FRAMES) for sign in (1, -1))
        around, under = (
            _Around(peaks[:, 0], between, peaks[:, 2:]),
            np.column_stack([troughs[:, 2:], clean]),
        )
        if not (
            ready := self._background(around, under, speech, 1 - speech / BACKGROUND_FRAMES, last)
        ):
            return None
        around, background_db, clean = ready[0], ready[1][:, :-1], ready[1][:, -1]
        over_db = np.sort(around.peaks_db - background_db)[:, -_LOUDEST_BANDS:].mean(axis=1)
        held = np.maximum(around.speech, around.between * (1 - ramp(clean, CLEAN_SHARE)))
        window = self._fading(1 - ((1 - held) * ramp(over_db, OVER_BACKGROUND_DB))[:, None], last)
        return None if window is None else 1 - _mean(window)[:, 0].clip(0, 1)


def _mean(window: np.ndarray) -> np.ndarray:
    count = 2 * SMOOTHING_FRAMES + 1
    return filtered(window, np.full((count, window.shape[1]), 1 / count, np.float32))


@fast_kernel
def _maxima(window: np.ndarray, reach: int) -> np.ndarray:
    found = window[: len(window) - 2 * reach].copy()
    most = found.ravel()
    for shift in range(1, 2 * reach + 1):
        later = window[shift:].ravel()
        for k in range(len(most)):
            most[k] = max(most[k], later[k])
    return found
