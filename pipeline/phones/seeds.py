"""What is known of a phone before training: roughly how loud its class is in three bands."""

from functools import lru_cache

import numpy as np

from pipeline.features.mfcc import log_bands
from pipeline.phones.observations import CEPSTRA
from pipeline.text.articulation import phone_distances
from pipeline.text.records import PAUSE

# Mel bands of about 100-350 Hz (voicing), 450-3000 Hz (formants) and 4-7 kHz (friction).
_BANDS = slice(1, 5), slice(7, 26), slice(31, None)
# Levels there, from a recording's background at 0 to its loudest at 10.
_CLASSES = {
    PAUSE: (1, 1, 1),
    "a": (9, 9, 6),
    "ɛ": (9, 9, 6),
    "i": (9, 7, 5),
    "ə": (9, 7, 5),
    "u": (9, 6, 4),
    "l": (9, 7, 5),
    "r": (9, 7, 5),
    "n": (9, 5, 3),
    "v": (7, 5, 4),
    "ð": (7, 5, 4),
    "z": (5, 5, 8),
    "s": (3, 5, 9),
    "f": (3, 5, 6),
    "θ": (3, 5, 6),
    "h": (6, 6, 5),
    "t": (4, 4, 4),
    "k": (4, 4, 4),
    "d": (7, 5, 3),
    "ɡ": (7, 5, 3),
}
_SPREAD = 2


def _band_levels(observations: np.ndarray) -> np.ndarray:
    """(frames, 3) on the scale of the classes."""
    bands = log_bands(observations[:, :CEPSTRA])
    levels = np.stack([bands[:, band].mean(axis=1) for band in _BANDS], axis=1)
    low, high = np.percentile(levels, [5, 95], axis=0)
    return (10 * (levels - low) / np.maximum(high - low, 1e-3)).astype(np.float32)


@lru_cache(maxsize=4)
def _nearest_classes(phones: tuple[str, ...]) -> np.ndarray:
    """(phones,) the class nearest to each."""
    nearest = 1 + phone_distances(phones, list(_CLASSES)[1:]).argmin(axis=1)
    return np.where(np.array(phones) == PAUSE, 0, nearest)


def seed_table(phones: tuple[str, ...], observations: np.ndarray, states: int) -> np.ndarray:
    """(frames, densities) log-likelihoods, good enough for a first alignment."""
    expected = np.array(list(_CLASSES.values()), np.float32)
    gaps = (_band_levels(observations)[:, None] - expected) / _SPREAD
    return -0.5 * np.square(gaps).sum(axis=2).take(_nearest_classes(phones).repeat(states), axis=1)
