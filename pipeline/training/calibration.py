"""Fitting the postfilter, by comparing predicted speech with the target's own."""

from typing import NamedTuple

import numpy as np

from pipeline.conversion.filtering import filtered
from pipeline.conversion.postfilter import (
    BROAD,
    FORMANTS,
    REACH,
    Postfilter,
    evened,
    expanding_taps,
    speed_taps,
    with_emphasis,
)
from pipeline.features import cepstra
from pipeline.features.linear import regression

MOST_EXPANSION = 25
# How fully each speed is restored. Expanding slow movement makes a voice less like its target.
COMPLETENESS = (1.1, 0.8, 0.2)
LIVE_COMPLETENESS = (0.8, 1.35, 0.7)  # without later frames, fast movement comes out of step
FINE_COMPLETENESS = (1.12, 1.25, 1.25)  # without its fine grain, a voice buzzes
# Expanding high frequencies and narrow peaks adds much distortion, and little likeness.
WITHHELD_BY_HZ = ([4_500, 5_500], [0, 0.7])
NARROW_FROM, NARROW_WITHHELD = 14, 0.35  # a coefficient, and the share
PERCENTILES = (1, 5, 15, 30, 50, 70, 85, 93, 97, 99.5)


class Trial(NamedTuple):
    """Stretches of consecutive frames, as predicted or as the target spoke them."""

    cepstra: np.ndarray
    level_db: np.ndarray  # as the encoder reads it
    audible: np.ndarray
    voiced: np.ndarray  # and audible


def fit_postfilter(
    predicted: Trial,
    true: Trial,
    live: bool = False,
    change_share: float = 1,
    sparing: bool = False,
) -> Postfilter:
    """Only their statistics are compared, so the two need not be the same speech.

    Each frame will get `change_share` of the mean change that expansion makes. A `sparing`
    postfilter withholds some of that.
    """
    ours, theirs = (by_speed(x.cepstra)[:, x.voiced].std(axis=1) for x in (predicted, true))
    completeness = np.tile(
        np.array(LIVE_COMPLETENESS if live else COMPLETENESS, "f"), (cepstra.COEFFICIENTS, 1)
    )
    completeness[FORMANTS.stop :] = FINE_COMPLETENESS
    scales = np.minimum(theirs / (ours + 1e-6), MOST_EXPANSION) ** completeness.T
    window = np.pad(predicted.cepstra, ((REACH, 0 if live else REACH), (0, 0)), "edge")
    expanded = filtered(window, expanding_taps(scales, live))
    ripple = _ripple(expanded - predicted.cepstra, predicted)
    expanded -= predicted.cepstra[:, :BROAD] @ ripple
    offsets = true.cepstra[true.voiced].mean(axis=0) - expanded[predicted.voiced].mean(axis=0)
    changes = (expanded + offsets - predicted.cepstra)[predicted.voiced, FORMANTS]
    change = change_share * np.linalg.norm(changes, axis=1).mean(keepdims=True)
    withheld = sparing * _withheld()
    restored = evened(predicted.cepstra, expanded + offsets, change, withheld)
    levels_db = with_emphasis(cepstra.level_db(restored), predicted.level_db)
    both = levels_db[predicted.audible], cepstra.level_db(true.cepstra[true.audible])
    percentiles = (np.percentile(each, PERCENTILES).astype("f") for each in both)
    return Postfilter(scales, offsets, ripple, change, withheld, *percentiles)


def _withheld() -> np.ndarray:
    units = np.eye(cepstra.COEFFICIENTS, dtype=np.float32)
    shares = np.interp(cepstra.BINS_HZ, *WITHHELD_BY_HZ).astype(np.float32)
    withheld = cepstra.from_log_amplitudes(cepstra.log_amplitudes(units) * shares)
    withheld[NARROW_FROM:] += NARROW_WITHHELD * (units - withheld)[NARROW_FROM:]
    return withheld[FORMANTS]


def _ripple(changes: np.ndarray, trial: Trial) -> np.ndarray:
    """The part of the changes to the fine grain that follows from each frame's broad shape.

    Every "s" of a speaker has much the same grain. Expanded, it would ring like a comb filter.
    """
    slopes = regression(trial.cepstra[trial.audible, :BROAD], changes[trial.audible]).weights
    slopes[:, : FORMANTS.stop] = 0
    return slopes


def by_speed(values: np.ndarray) -> np.ndarray:
    """(speeds, frames, columns) parts that add up to the values, the fastest first."""
    window, ones = np.pad(values, ((REACH, REACH), (0, 0)), "edge"), np.ones(values.shape[1], "f")
    return np.array([filtered(window, np.outer(taps.astype("f"), ones)) for taps in speed_taps()])
