"""A pitch contour by time scale and by place in its phrase, and a speaker's style in both."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pipeline.conversion.filtering import filtered

SCALE_LIMITS_FRAMES = (1.5, 6, 25)  # the smoothings that part jitter, sounds, accents and phrases
EDGE_FRAMES = (15, 50)  # over which a pause is felt, shortly and at length
PAUSE_DB = (-30, -20)  # against the speech. The encoder takes short pauses for part of it
REACH = 75
LEAST_SPEECH = 0.2  # the probability under which a periodic sound is hum or music
PERCENTILES = (1, 5, 15, 30, 50, 70, 85, 95, 99)
FURTHEST_OCTAVES = 1.0  # from the median; beyond lie the tracker's errors


@dataclass(frozen=True)
class PitchStyle:
    """In units of the speaker's spread, about the speaker's median."""

    ranges: np.ndarray  # (scales,) the mean size of each one's movement
    percentiles: np.ndarray
    edges: np.ndarray  # (4,) the pitch's slope by each of Contour.edges


# The mean of six readers, which stands in for a source whom the voice does not know.
USUAL_STYLE = PitchStyle(
    np.array([0.023, 0.075, 0.164, 0.259]),
    np.array([-0.86, -0.65, -0.44, -0.24, 0, 0.27, 0.55, 0.89, 1.33]),
    np.array([0.04, 0.45, -0.17, -0.46]),
)


class Contour(NamedTuple):
    scales: np.ndarray  # (frames, scales) parts that add up to the pitch, the fastest first
    edges: np.ndarray  # (frames, 4) how near a pause lies: two for before, and two for after

    @property
    def small_movement(self) -> np.ndarray:
        """What lies within one sound."""
        return self.scales[:, :2].sum(axis=1)


def pitch_unit(spread_octaves: Any) -> Any:
    """A speaker's spread, which a monotone must not bring to nothing."""
    return spread_octaves + 0.01


def is_voiced(f0_hz: np.ndarray, speech: np.ndarray) -> np.ndarray:
    return (f0_hz > 0) & (speech > LEAST_SPEECH)


def rows_of(
    octaves: np.ndarray, voiced: np.ndarray, speech: np.ndarray, level_db: np.ndarray
) -> np.ndarray:
    """What `decompose` reads of each frame. A row of zeros is a pause."""
    weights = voiced * speech * (level_db / 10 + 3).clip(0.05, 1)  # faint pitch is unsure
    speech = speech * np.interp(level_db, PAUSE_DB, (0, 1))
    weighted = weights * octaves.clip(-FURTHEST_OCTAVES, FURTHEST_OCTAVES)
    columns = np.column_stack([weighted, weights, speech, octaves])
    return np.ascontiguousarray(columns[:, [0, 0, 0, 1, 1, 1, 2, 2, 2, 2, 3]], np.float32)


def decompose(window: np.ndarray, look_ahead: int = REACH) -> Contour:
    """From rows that begin REACH frames earlier and end `look_ahead` later."""
    sums = filtered(window, _TAPS[: REACH + 1 + look_ahead])
    smooth = np.column_stack([sums[:, -1], sums[:, :3] / (sums[:, 3:6] + 1e-4), 0 * sums[:, 0]])
    edges = 1 - sums[:, 6:10]
    edges[:, 2:] *= bool(look_ahead)  # live, nobody knows that a phrase is about to end
    return Contour(smooth[:, :-1] - smooth[:, 1:], edges)


def _taps() -> np.ndarray:
    lags = np.arange(-REACH, REACH + 1)
    bells = [np.exp(-0.5 * (lags / sigma) ** 2) for sigma in SCALE_LIMITS_FRAMES]
    tails = [
        np.exp(-np.abs(lags) / n) * (side * lags >= 0) for side in (-1, 1) for n in EDGE_FRAMES
    ]
    taps = np.column_stack([*bells, *bells, *tails, lags == 0])
    return np.ascontiguousarray(taps / taps.sum(axis=0), np.float32)


_TAPS = _taps()
