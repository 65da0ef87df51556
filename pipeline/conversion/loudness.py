"""The output's level: the target's from sound to sound, and the input's from phrase to phrase."""

from typing import NamedTuple

import numpy as np

from pipeline.conversion.records import Predicted
from pipeline.conversion.running import RunningMean
from pipeline.features import cepstra

LOOK_AHEAD = 150
PHRASE_FRAMES = 50
LIVE_FRAMES = 15  # shorter, or a faint start would hold the first word down
MOST_GAIN_DB = 15  # of a frame over the input's speech, so that silence stays silent
WHISPERING = (0.2, 0.5)  # the share of a phrase's loud sound that lacks its voice
WHISPER_CUT_DB = ([0, 200, 600], [-22, -16, 0])  # by Hz: without a voice there is no fundamental
CUT_SHARES = (0.2, 1)  # of that cut: for a lone frame without its voice, and in a whisper
_WHISPER = cepstra.from_power(10 ** (np.interp(cepstra.BINS_HZ, *WHISPER_CUT_DB)[None] / 10))


class Levelled(NamedTuple):
    predicted: Predicted
    gain_db: np.ndarray  # that brings its cepstra to the input's level


class Loudness:
    """A stage. It averages decibels where the output is loud, so a knock counts for little."""

    def __init__(self, live: bool) -> None:
        self.look_ahead = 0 if live else LOOK_AHEAD
        self._frames = LIVE_FRAMES if live else PHRASE_FRAMES
        self._mean = RunningMean[Levelled](self.look_ahead, np.array([-60, 0]), 1e-12)

    def __call__(self, frames: Predicted, last: bool) -> Levelled | None:
        heard, own_db = frames.source.heard, cepstra.a_weighted_db(frames.cepstra)
        matching = Levelled(frames, heard.direct_db - own_db)
        values = np.array([matching.gain_db, _devoiced(frames)]).T
        weights = heard.speech**2 * 10 ** (np.minimum(own_db, heard.level_db) / 10)
        retention = 1 - (0.3 + 0.7 * heard.speech) / self._frames
        if not (ready := self._mean(matching, values, weights, retention, last)):
            return None
        (frames, matching_db), (gain_db, voiceless) = ready[0], ready[1].T
        cut = np.interp(voiceless, WHISPERING, CUT_SHARES).astype(np.float32) * _devoiced(frames)
        frames = frames._replace(cepstra=frames.cepstra + cut[:, None] * _WHISPER)
        most_db = matching_db + MOST_GAIN_DB * frames.source.heard.speech
        return Levelled(frames, np.minimum(gain_db, most_db))


def _devoiced(frames: Predicted) -> np.ndarray:
    """Where the target would use its voice, and the source does not."""
    return frames.voicing.clip(0, 1) * (frames.source.heard.f0_hz == 0)
