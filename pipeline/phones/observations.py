"""What the phone models observe: cepstra free of a recording's level and channel."""

import numpy as np
import scipy.fft

from pipeline.features.mfcc import audible, log_bands
from pipeline.features.records import Features

CEPSTRA = 16
DIMENSIONS = 3 * CEPSTRA
FLOOR_DB = 40  # under each band's mean in speech; it makes digital silence an ordinary pause


def observe(features: Features) -> np.ndarray:
    """(frames, DIMENSIONS) cepstra with their slopes and curvatures."""
    heard = audible(features.level_db)
    bands = log_bands(features.mfcc)
    bands -= bands[heard].mean(axis=0)
    floored = np.log(np.exp(bands) + np.float32(10 ** (-FLOOR_DB / 10)))
    cepstra = scipy.fft.dct(floored, norm="ortho")[:, :CEPSTRA]
    slopes = _slope(cepstra, 2)
    return np.hstack([cepstra, slopes, _slope(slopes, 1)])


def _slope(values: np.ndarray, reach: int) -> np.ndarray:
    """Of the least-squares line through `reach` frames on either side."""
    padded, steps = np.pad(values, ((reach, reach), (0, 0)), "edge"), range(-reach, reach + 1)
    terms = [step * padded[reach + step :][: len(values)] for step in steps]
    return np.sum(terms, axis=0) / sum(step**2 for step in steps)
