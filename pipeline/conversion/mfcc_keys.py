"""Keys from one source's MFCCs, as the voices of format 1 have them."""

from dataclasses import dataclass

import numpy as np

from pipeline.conversion.records import Keyed, Predicted, Source
from pipeline.conversion.running import RunningMean
from pipeline.features import mfcc
from pipeline.features.linear import Affine
from pipeline.features.phone_encoder import CONTENT_WIDTH
from pipeline.streaming import Backlog, Context

CONTEXT = np.array([-7, -5, -3, -2, -1, 0, 1, 2, 3, 5, 7])
FLOOR_DB = 55  # under each band's mean in speech; it makes digital silence an ordinary pause
HIDDEN_WEIGHT = 0.5
LEVEL_FRAMES = 150  # the time over which the level of the speech is taken
_NATS_PER_DB = np.float32(np.log(10) / 10)


@dataclass(frozen=True)
class MfccKey:
    band_means: np.ndarray  # (BANDS,) in speech
    band_covariance: np.ndarray  # (BANDS, BANDS)
    band_count: int  # those that the training speech filled
    to_cepstra: Affine  # of unit variance
    hidden: Affine
    projection: Affine  # of the cepstra in context, any wav2vec 2.0 features, and the hidden layer
    source_residual: np.ndarray  # (MFCCs, COEFFICIENTS)

    def stage(self, rate_hz: int, live: bool) -> "MfccKeys":
        return MfccKeys(self, rate_hz, live)

    @staticmethod
    def paces(frames: Predicted) -> np.ndarray:
        """Here the mapping's timing is the log of how much longer the target takes."""
        return np.column_stack([np.exp(frames.timing), np.ones(len(frames.timing))])


class MfccKeys:
    def __init__(self, key: MfccKey, rate_hz: int, live: bool) -> None:
        self._key, self._heard = key, min(key.band_count, mfcc.bands_heard(rate_hz))
        # Bands that the rate lacks are predicted from the others.
        known, lacking = np.split(key.band_covariance[: self._heard], [self._heard], axis=1)
        self._slopes = np.linalg.solve(known + 0.1 * np.eye(self._heard), lacking)
        self._level = RunningMean[Source](0 if live else 2 * LEVEL_FRAMES, 0, 1e-9)
        self._context, self._waiting = Context(CONTEXT[-1], CONTEXT[-1]), Backlog[Source]()
        self.look_ahead = self._level.look_ahead + self._context.after

    def __call__(self, source: Source, last: bool) -> Keyed | None:
        key, heard = self._key, source.heard
        speech_db = mfcc.level_db(heard.power) - heard.level_db
        weights = heard.speech * 10 ** (heard.level_db / 20)
        if not (
            ready := self._level(source, speech_db[:, None], weights, 1 - 1 / LEVEL_FRAMES, last)
        ):
            return None
        self._waiting.push(ready[0])
        bands = mfcc.log_bands(mfcc.mfcc(ready[0].heard.power)) - ready[1] * _NATS_PER_DB
        guessed = (bands - key.band_means)[:, : self._heard] @ self._slopes
        bands[:, self._heard :] = key.band_means[self._heard :] + guessed
        floored = np.logaddexp(bands, key.band_means - FLOOR_DB * _NATS_PER_DB)
        if (window := self._context(key.to_cepstra(floored), last)) is None:
            return None
        frames = np.arange(CONTEXT[-1], len(window) - CONTEXT[-1])
        source = self._waiting.take(len(frames))
        in_context = window[frames[:, None] + CONTEXT].reshape(len(frames), -1)
        rows = np.hstack([in_context, source.heard.content[:, CONTENT_WIDTH:]])
        keys = key.projection(np.hstack([rows, HIDDEN_WEIGHT * np.maximum(key.hidden(rows), 0)]))
        carried = window[frames] @ key.source_residual
        return Keyed(source, keys, keys, carried, np.zeros(len(keys), "f"))
