"""What the phone encoder hears: each frame's spectral shape, and how the level has changed.

Neither depends on the recording's gain, so the encoder needs no statistics of its input.
"""

import numpy as np

from pipeline.features import mfcc

BANDS = 64
LEVEL_LAGS = np.array([1, 2, 4, 8, 16, 32])
WIDTH = BANDS + len(LEVEL_LAGS)
MASK_BANDS = 16  # each joins four of the others
SILENCE = 1e-17  # a band's power in digital silence
_RANGE = 1e-7  # a band under this share of its frame counts as empty


def band_powers(power: np.ndarray) -> np.ndarray:
    """(frames, BANDS) from power spectra."""
    return power @ mfcc.mel_bank(BANDS) + np.float32(SILENCE)


def encoder_input(bands: np.ndarray) -> np.ndarray:
    """(frames, WIDTH) from band powers that begin LEVEL_LAGS[-1] frames earlier."""
    totals, past = bands.sum(axis=1), LEVEL_LAGS[-1]
    shapes = np.log(bands[past:] / totals[past:, None] + _RANGE) / 3 + 2.2
    levels = np.log(totals)
    changes = levels[past:, None] - levels[np.arange(past, len(bands))[:, None] - LEVEL_LAGS]
    return np.concatenate([shapes, 3 * np.tanh(changes / 6)], axis=1)


def mask_shapes(bins_hz: np.ndarray) -> np.ndarray:
    """(MASK_BANDS, bins) spreads a mask over a spectrum."""
    centres_hz = mfcc.corners_hz(BANDS)[1:-1].reshape(MASK_BANDS, -1).mean(axis=1)
    shapes = [np.interp(bins_hz, centres_hz, row) for row in np.eye(MASK_BANDS)]
    return np.array(shapes, np.float32)
