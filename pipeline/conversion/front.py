"""A speaker's MFCCs, freed of level, bandwidth and vocal tract length, with their context."""

from dataclasses import dataclass

import numpy as np
import scipy.fft

from pipeline.features import mfcc
from pipeline.features.linear import Affine

CONTEXT = np.array([-7, -5, -3, -2, -1, 0, 1, 2, 3, 5, 7])
FLOOR_DB = 55  # under each band's mean in speech; it makes digital silence an ordinary pause
_NATS_PER_DB = np.float32(np.log(10) / 10)


@dataclass(frozen=True)
class Front:
    band_means: np.ndarray  # (BANDS,) in speech
    band_covariance: np.ndarray  # (BANDS, BANDS)
    band_count: int  # those that the training speech filled
    to_cepstra: Affine  # of unit variance

    @classmethod
    def fit(cls, speech_bands: np.ndarray, band_count: int, warp: float = 0.0) -> "Front":
        """`warp` is the log of the factor by which formants are raised."""
        places = np.interp(mfcc.CENTRES_HZ / np.exp(warp), mfcc.CENTRES_HZ, np.arange(mfcc.BANDS))
        warping = np.maximum(1 - np.abs(np.arange(mfcc.BANDS)[:, None] - places), 0)
        weights = scipy.fft.dct(warping, norm="ortho")[:, : mfcc.COEFFICIENTS]
        means, covariance = speech_bands.mean(axis=0), np.cov(speech_bands.T)
        deviations = np.sqrt(np.sum(weights * (covariance @ weights), axis=0) + 1e-3)
        return cls(means, covariance, band_count, Affine.about(means, weights / deviations))

    def __call__(self, bands: np.ndarray, rate_hz: int) -> np.ndarray:
        """(frames, COEFFICIENTS). Bands that the rate lacks are predicted from the others."""
        heard = min(self.band_count, mfcc.bands_heard(rate_hz))
        if heard < mfcc.BANDS:
            known = self.band_covariance[:heard, :heard] + 0.1 * np.eye(heard)
            slopes = np.linalg.solve(known, self.band_covariance[:heard, heard:])
            guessed = self.band_means[heard:] + (bands - self.band_means)[:, :heard] @ slopes
            bands = np.hstack([bands[:, :heard], guessed], dtype=np.float32)
        return self.to_cepstra(np.logaddexp(bands, self.band_means - FLOOR_DB * _NATS_PER_DB))


def relative_bands(mfccs: np.ndarray, speech_level_db: np.ndarray | float) -> np.ndarray:
    """(frames, BANDS) log mel energies, relative to the level of the recording's speech."""
    return mfcc.log_bands(mfccs) - np.asarray(speech_level_db, np.float32) * _NATS_PER_DB


@dataclass(frozen=True)
class Frames:
    """Rows are stacked on demand: for an hour of speech they would take ten times the memory."""

    cepstra: np.ndarray  # (frames, COEFFICIENTS) from a Front
    encoded: np.ndarray  # (frames, width) from a pretrained encoder; no columns without one

    def __len__(self) -> int:
        return len(self.cepstra)

    def __getitem__(self, frames: np.ndarray) -> np.ndarray:
        context = self.cepstra.take(frames[:, None] + CONTEXT, axis=0, mode="clip")
        width = len(CONTEXT) * self.cepstra.shape[1]
        return np.hstack([context.reshape(-1, width), self.encoded[frames]])
