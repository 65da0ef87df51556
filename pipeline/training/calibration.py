"""Fitting the postfilter, by comparing predicted speech with the target's own."""

from typing import NamedTuple

import numpy as np

from pipeline.conversion.filtering import filtered
from pipeline.conversion.postfilter import (
    REACH,
    Postfilter,
    expanding_taps,
    speed_taps,
    with_emphasis,
)
from pipeline.features import cepstra

MOST_EXPANSION = 10
# How fully each speed is restored. Expanding slow movement makes a voice less like its target.
COMPLETENESS = (1.1, 1.05, 0.15)
LIVE_COMPLETENESS = (0.8, 1.35, 0.7)  # without later frames, fast movement comes out of step
PERCENTILES = (1, 5, 15, 30, 50, 70, 85, 93, 97, 99.5)


class Trial(NamedTuple):
    """Stretches of consecutive frames, as predicted or as the target spoke them."""

    cepstra: np.ndarray
    level_db: np.ndarray  # as the encoder reads it
    audible: np.ndarray
    voiced: np.ndarray  # and audible


def fit_postfilter(
    predicted: Trial, true: Trial, live: bool = False, strength: float = 1.0
) -> Postfilter:
    """Only their statistics are compared, so the two need not be the same speech."""
    ours, theirs = (by_speed(x.cepstra)[:, x.voiced].std(axis=1) for x in (predicted, true))
    completeness = strength * np.array(LIVE_COMPLETENESS if live else COMPLETENESS, "f")
    scales = np.minimum(theirs / (ours + 1e-6), MOST_EXPANSION) ** completeness[:, None]
    window = np.pad(predicted.cepstra, ((REACH, 0 if live else REACH), (0, 0)), "edge")
    expanded = filtered(window, expanding_taps(scales, live))
    offsets = _colour(true.cepstra[true.voiced]) - _colour(expanded[predicted.voiced])
    levels_db = with_emphasis(cepstra.level_db(expanded + offsets), predicted.level_db)
    both = levels_db[predicted.audible], cepstra.level_db(true.cepstra[true.audible])
    return Postfilter(scales, offsets, *(np.percentile(x, PERCENTILES).astype("f") for x in both))


def by_speed(values: np.ndarray) -> np.ndarray:
    """(speeds, frames, columns) parts that add up to the values, the fastest first."""
    window, ones = np.pad(values, ((REACH, REACH), (0, 0)), "edge"), np.ones(values.shape[1], "f")
    return np.array([filtered(window, np.outer(taps.astype("f"), ones)) for taps in speed_taps()])


def _colour(frames: np.ndarray) -> np.ndarray:
    """The cepstra of the mean amplitude spectrum: the ear does not average logarithms."""
    return cepstra.from_power(np.exp(cepstra.log_amplitudes(frames)).mean(axis=0) ** 2)
