"""The conversion function: from the source's features to the target's envelope."""

from dataclasses import dataclass

import numpy as np

from pipeline.conversion.codebook import Codebook
from pipeline.conversion.front import Frames, Front, relative_bands
from pipeline.conversion.gmm import JointGmm
from pipeline.conversion.space import Projection, keys_of
from pipeline.conversion.trajectory import Restoration, generate
from pipeline.features import cepstra, mfcc
from pipeline.features.encoder import Encoder
from pipeline.features.linear import Affine

MOST_GAIN_DB = 25  # of a frame over the input's, so that silence stays silent


@dataclass(frozen=True)
class Prediction:
    cepstra: np.ndarray  # (frames, COEFFICIENTS) at about the input's level
    high_band: np.ndarray  # (frames, bands) for those that the target's recordings had
    breathiness_db: np.ndarray  # (frames,)
    log_stretch: np.ndarray  # (frames,)


@dataclass(frozen=True)
class ConversionFunction:
    speech_level_db: float  # of the source's recordings
    front: Front
    encoder: Encoder | None
    reduction: Affine | None
    projection: Projection
    mapping: Codebook | JointGmm  # keys -> values, as `values_of` lays them out
    restoration: Restoration
    high_band: Affine  # of cepstra
    breathiness: Affine  # of cepstra

    def __call__(self, low: np.ndarray, rate_hz: int, has_voicing: bool) -> Prediction:
        """From the band below 8 kHz of a recording that had this rate."""
        power = mfcc.power_spectra(low)
        encoded = np.empty((len(power), 0), np.float32)
        if self.encoder and self.reduction:
            encoded = self.reduction(self.encoder.found()(low))
        return self.predict(power, encoded, rate_hz, has_voicing)

    def predict(
        self, power: np.ndarray, encoded: np.ndarray, rate_hz: int, has_voicing: bool
    ) -> Prediction:
        levels_db = mfcc.level_db(power)
        speech_db = mfcc.speech_level_db(levels_db)
        if not has_voicing:  # room noise is not quiet speech
            speech_db = max(speech_db, self.speech_level_db)
        frames = Frames(self.front(relative_bands(mfcc.mfcc(power), speech_db), rate_hz), encoded)
        values = self.mapping(keys_of(frames, self.projection))
        envelopes = self.restoration(trajectory_of(values), levels_db - speech_db)
        excess_db = cepstra.level_db(envelopes) + speech_db - levels_db - MOST_GAIN_DB
        gain_db = speech_db - np.maximum(excess_db, 0)
        return Prediction(
            cepstra.amplified(envelopes, gain_db),
            self.high_band(envelopes) + gain_db[:, None] * cepstra.NEPERS_PER_DB,
            self.breathiness(envelopes)[:, 0],
            values[:, -1],
        )


def values_of(envelopes: np.ndarray, log_stretch: np.ndarray) -> np.ndarray:
    """What a mapping predicts of a frame: its cepstra, their slopes and its stretch."""
    slopes = np.gradient(envelopes, axis=0)
    return np.column_stack([envelopes, slopes, log_stretch.astype(np.float32)])


def trajectory_of(values: np.ndarray) -> np.ndarray:
    positions, slopes = np.split(values[:, :-1], 2, axis=1)
    return generate(positions, (slopes + np.roll(slopes, -1, axis=0)) / 2)
