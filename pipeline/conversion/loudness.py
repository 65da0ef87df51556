"""The output's level: the input's from phrase to phrase, and mostly the target's within one."""

from typing import NamedTuple

import numpy as np

from pipeline.conversion.records import Predicted, Source
from pipeline.conversion.running import RunningMean
from pipeline.features import cepstra, mfcc

LOOK_AHEAD = 150
PHRASE_FRAMES = 50
LIVE_FRAMES = 15  # shorter, or a faint start would hold the first word down
MOST_GAIN_DB = 15  # of a frame over the input's speech, so that silence stays silent
# The input's rise and fall in this band saves words. In higher ones it would cost likeness.
LOW_HZ, LOW_MASK_BANDS, MOST_LOW_DB = (80, 520), 3, 12
_LOW_BINS = slice(*np.searchsorted(mfcc.BINS_HZ, LOW_HZ))
_WHOLE_AND_LOW = np.array(
    [mfcc.a_weights(cepstra.LEVEL_HZ), [0 < hz <= LOW_HZ[1] for hz in cepstra.LEVEL_HZ]], np.float32
).T
WHISPERING = (0.2, 0.5)  # the share of a phrase's loud sound that lacks its voice
WHISPER_CUT_DB = ([0, 200, 600], [-22, -16, 0])  # by Hz: without a voice there is no fundamental
CUT_SHARES = (0.2, 1)  # of that cut: for a lone frame without its voice, and in a whisper
_WHISPER = cepstra.from_power(10 ** (np.interp(cepstra.BINS_HZ, *WHISPER_CUT_DB)[None] / 10))


class Levelled(NamedTuple):
    predicted: Predicted
    gain_db: np.ndarray  # that brings its cepstra to the input's level


class _Gaps(NamedTuple):
    """The input's level over the prediction's."""

    predicted: Predicted
    whole_db: np.ndarray
    low_db: np.ndarray


class Loudness:
    """A stage. It averages decibels where the output is loud, so a knock counts for little."""

    def __init__(self, level_share: float, live: bool) -> None:
        """Voiced frames get that share of the input's own movement in level."""
        self._share, self.look_ahead = level_share, 0 if live else LOOK_AHEAD
        self._frames = LIVE_FRAMES if live else PHRASE_FRAMES
        self._mean = RunningMean[_Gaps](self.look_ahead, np.array([-60, -60, 0]), 1e-12)

    def __call__(self, frames: Predicted, last: bool) -> Levelled | None:
        heard = frames.source.heard
        own_db, own_low_db = cepstra.level_db(frames.cepstra, _WHOLE_AND_LOW).T
        low_db = mfcc.level_db(heard.power[:, _LOW_BINS]) - own_low_db
        gaps = _Gaps(frames, heard.direct_db - own_db, low_db)
        values = np.array([gaps.whole_db, gaps.low_db, _devoiced(frames)]).T
        weights = heard.speech**2 * 10 ** (np.minimum(own_db, heard.level_db) / 10)
        retention = 1 - (0.3 + 0.7 * heard.speech) / self._frames
        if not (ready := self._mean(gaps, values, weights, retention, last)):
            return None
        (frames, matching_db, low_db), (gain_db, usual_low_db, voiceless) = ready[0], ready[1].T
        missed_db = (low_db - usual_low_db).clip(-MOST_LOW_DB, MOST_LOW_DB)
        gain_db = gain_db + self._share * _clearly_voiced(frames.source) * missed_db
        cut = np.interp(voiceless, WHISPERING, CUT_SHARES).astype(np.float32) * _devoiced(frames)
        frames = frames._replace(cepstra=frames.cepstra + cut[:, None] * _WHISPER)
        most_db = matching_db + MOST_GAIN_DB * frames.source.heard.speech
        return Levelled(frames, np.minimum(gain_db, most_db))


def _clearly_voiced(source: Source) -> np.ndarray:
    """How far the low band is the speaker's voice, and not noise or echo."""
    return source.voiced * source.presence * source.heard.mask[:, :LOW_MASK_BANDS].mean(axis=1) ** 2


def _devoiced(frames: Predicted) -> np.ndarray:
    """Where the target would use its voice, and the source does not."""
    return frames.voicing.clip(0, 1) * (frames.source.heard.f0_hz == 0)
