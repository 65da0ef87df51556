"""The conversion function: from the source's features to the target's envelope."""

from dataclasses import dataclass

import numpy as np

from pipeline.conversion.codebook import Codebook
from pipeline.conversion.front import Frames, Front, relative_bands
from pipeline.conversion.gmm import JointGmm
from pipeline.conversion.restoration import Restoration
from pipeline.conversion.space import Projection, keys_of
from pipeline.conversion.trajectory import trajectory_of
from pipeline.features import cepstra, mfcc
from pipeline.features.activity import softness_db
from pipeline.features.encoder import Encoder
from pipeline.features.linear import Affine

MOST_GAIN_DB = 15  # of a frame over the input's, so that silence stays silent


@dataclass(frozen=True)
class Prediction:
    cepstra: np.ndarray  # (frames, COEFFICIENTS) at about the input's level
    high_band: np.ndarray  # (frames, bands) for those that the target's recordings had
    breathiness_db: np.ndarray  # (frames,)
    voicing: np.ndarray  # (frames,) from 0 to 1
    log_stretch: np.ndarray  # (frames,)


@dataclass(frozen=True)
class ConversionFunction:
    front: Front
    encoder: Encoder | None
    reduction: Affine | None
    projection: Projection
    mapping: Codebook | JointGmm  # keys -> values, as trajectory.values_of lays them out
    articulation: np.ndarray  # (MFCCs, COEFFICIENTS) what is carried over from the source
    restoration: Restoration
    high_band: Affine  # of cepstra
    breathiness: Affine  # of cepstra

    def __call__(self, low: np.ndarray, rate_hz: int, voiced: np.ndarray) -> Prediction:
        """From the band below 8 kHz of a recording that had this rate."""
        power = mfcc.power_spectra(low)
        encoded = np.empty((len(power), 0), np.float32)
        if self.encoder and self.reduction:
            encoded = self.reduction(self.encoder.found()(low))
        return self.predict(power, encoded, rate_hz, voiced)

    def predict(
        self, power: np.ndarray, encoded: np.ndarray, rate_hz: int, voiced: np.ndarray
    ) -> Prediction:
        levels_db = mfcc.level_db(power)
        speech_db = mfcc.speech_level_db(levels_db) + softness_db(levels_db, voiced)
        frames = Frames(
            self.front(relative_bands(mfcc.mfcc(power), speech_db[:, None]), rate_hz), encoded
        )
        values = self.mapping(keys_of(frames, self.projection))
        trajectory = trajectory_of(values, frames.cepstra @ self.articulation)
        envelopes = self.restoration(trajectory.cepstra, levels_db - speech_db)
        excess_db = cepstra.level_db(envelopes) + speech_db - levels_db - MOST_GAIN_DB
        gain_db = speech_db - np.maximum(excess_db, 0)
        return Prediction(
            cepstra.amplified(envelopes, gain_db),
            self.high_band(envelopes) + gain_db[:, None] * cepstra.NEPERS_PER_DB,
            self.breathiness(envelopes)[:, 0],
            trajectory.voicing,
            trajectory.log_stretch,
        )
