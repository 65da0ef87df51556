"""What the phone models observe: cepstra free of a recording's level and channel."""

import numpy as np

from pipeline.features.records import Features

CEPSTRA = 13
AUDIBLE_RANGE_DB = 30


def audible(level_db: np.ndarray) -> np.ndarray:
    noise_db, speech_db = np.percentile(level_db, [5, 95])
    return level_db >= max(speech_db - AUDIBLE_RANGE_DB, noise_db + 0.3 * (speech_db - noise_db))


def observe(features: Features) -> np.ndarray:
    """(frames, 39) cepstra with their slopes and curvatures."""
    cepstra = features.mfcc[:, :CEPSTRA]
    cepstra = cepstra - cepstra[audible(features.level_db)].mean(axis=0)
    slopes = _slope(cepstra)
    return np.hstack([cepstra, slopes, _slope(slopes)]).astype(np.float32)


def _slope(values: np.ndarray) -> np.ndarray:
    padded = np.concatenate([values[:1], values, values[-1:]])
    return padded[2:] - padded[:-2]
