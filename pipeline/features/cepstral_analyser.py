"""Hearing without the phone encoder: a frame's content is the speaker's own mel-cepstrum.

Level alone tells speech from a pause. Nothing tells it from other sound, or from a room's echo.
"""

import numpy as np

from pipeline.clock import HOP
from pipeline.features import cepstra, cheaptrick
from pipeline.features.analyser import Analyser, Heard
from pipeline.features.encoder_input import MASK_BANDS
from pipeline.features.phone_encoder import DELAY_FRAMES, Encoded
from pipeline.features.pitch import REFINING_REACH
from pipeline.streaming import Context, Tape

FLOOR_DB = -65  # under the speech; it makes digital silence an ordinary pause
LEVEL_FRAMES = 300  # the time constant of the speech's level
# Log-odds, by a frame's level against the speech's: hum is quiet, and creak is loud.
VOICING_ODDS = ([-40, -22, -4], [-6, -0.8, 0.6])
SPEECH_ODDS = ([-60, -38, -20], [-10, 0, 8])
GUIDE_OCTAVES = 0.5  # over the median, as a sound is as periodic at a fraction of its pitch


class CepstralAnalyser(Analyser):
    """An Analyser for one speaker, whose median pitch guides the search for each frame's."""

    def __init__(self, tape: Tape, early: bool, median_hz: float) -> None:
        super().__init__(tape, early, LevelMeter(early, median_hz))
        self._median_hz = median_hz

    def __call__(self, last: bool) -> Heard | None:
        first = self.done
        if (heard := super().__call__(last)) is None:
            return None
        centres = np.arange(first, self.done) * HOP
        start = centres[0] - REFINING_REACH
        low = self._tape.read(start, centres[-1] + REFINING_REACH).astype(np.float64)
        f0_hz = np.where(heard.f0_hz > 0, heard.f0_hz, self._median_hz)
        own = cheaptrick.envelopes(low, centres - start, f0_hz)
        levelled = cepstra.amplified(own, -heard.content[:, 0])
        power = np.exp(2 * cepstra.log_amplitudes(levelled)) + 10 ** (FLOOR_DB / 10)
        return heard._replace(content=cepstra.from_power(power)[:, : cepstra.SOURCE_COEFFICIENTS])


class LevelMeter:
    """A stage in the encoder's place. Its content is the level of the speech around each frame."""

    def __init__(self, early: bool, median_hz: float) -> None:
        # The pitch's windows reach further than a frame's own, as far as the encoder's delay.
        self.look_ahead = DELAY_FRAMES if early else LEVEL_FRAMES
        self._context = Context(5 * LEVEL_FRAMES, self.look_ahead, 0)
        lags = np.arange(-self._context.before, self.look_ahead + 1)
        self._taps, self._median = np.exp(-np.abs(lags) / LEVEL_FRAMES), np.log2(median_hz)

    def __call__(self, bands: np.ndarray, last: bool) -> Encoded | None:
        power = bands.sum(axis=1, dtype=np.float64)
        rows = np.column_stack([10 * np.log10(power), np.sqrt(power)])
        if (window := self._context(rows, last)) is None:
            return None
        own_db, weights = window.T  # by amplitude, so that pauses count for little
        total, weight = (np.correlate(x, self._taps) for x in (own_db * weights, weights))
        speech_db = (total / weight).astype(np.float32)
        level_db = own_db[self._context.before : -self.look_ahead].astype(np.float32) - speech_db
        median = np.full_like(level_db, self._median)
        return Encoded(
            content=speech_db[:, None],
            mask=np.ones((len(level_db), MASK_BANDS), np.float32),
            level_db=level_db,
            voicing=np.interp(level_db, *VOICING_ODDS).astype(np.float32),
            speech=np.interp(level_db, *SPEECH_ODDS).astype(np.float32),
            pitch=median + GUIDE_OCTAVES,
            register=median,
            clarity_db=np.full_like(level_db, np.nan),
        )


def hear_cepstra(low: np.ndarray, median_hz: float) -> Heard:
    """All the frames of some samples at the analysis rate."""
    heard = CepstralAnalyser(Tape(low), False, median_hz)(last=True)
    assert heard is not None
    return heard
