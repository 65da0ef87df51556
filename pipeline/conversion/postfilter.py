"""Undoing the flatness of any prediction: global variance, by band of the modulation spectrum.

Averaging loses the fastest movement most, so each speed is restored on its own.
"""

from dataclasses import dataclass

import numpy as np

from pipeline.conversion.filtering import filtered, minimum_phase
from pipeline.conversion.records import Predicted
from pipeline.features import cepstra
from pipeline.streaming import Backlog, Context

SPEED_LIMITS_FRAMES = (1, 4)  # the smoothings that part fast, syllabic and slow movement
REACH = 14  # frames
FORMANTS = slice(1, 25)  # the coefficients that draw them; higher ones are the fine grain
BROAD = 6  # the coefficients that tell one kind of sound from another
KNEE = 0.4  # of the usual change: a smaller one is not brought all the way up to it
MASKED_CHANGE = 0.75  # more of it under noise or echo, which blur the key and flatten its answer
SOURCE_LEVEL_SHARE = 0.2  # the source's own emphasis, in each frame's level


@dataclass(frozen=True)
class Postfilter:
    scales: np.ndarray  # (speeds, COEFFICIENTS)
    offsets: np.ndarray  # (COEFFICIENTS,)
    ripple: np.ndarray  # (BROAD, COEFFICIENTS) the grain that expansion adds to all like sounds
    change: np.ndarray  # (1,) the size that `evened` gives its changes, or 0 to leave them
    withheld: np.ndarray  # (FORMANTS, COEFFICIENTS) the part of those changes that is not made
    levels_db: np.ndarray  # percentiles, as predicted
    target_levels_db: np.ndarray  # the same, of the target


class Postfiltering:
    """A stage that gives the cepstra the target's movement, mean spectrum and range of levels."""

    def __init__(self, postfilter: Postfilter, live: bool, attack: float = 0) -> None:
        """Each step in level is made steeper by the share `attack`."""
        self._attack, self._levels = attack, Context(1, 0)
        self._postfilter, self.look_ahead = postfilter, 0 if live else REACH
        self._context, self._waiting = Context(REACH, self.look_ahead), Backlog[Predicted]()
        self._taps = expanding_taps(postfilter.scales, live)
        self._corrections_db = postfilter.target_levels_db - postfilter.levels_db

    def __call__(self, frames: Predicted, last: bool) -> Predicted | None:
        self._waiting.push(frames)
        if (window := self._context(frames.cepstra, last)) is None:
            return None
        frames = self._waiting.take(len(expanded := filtered(window, self._taps)))
        restored = expanded + self._postfilter.offsets
        restored -= frames.cepstra[:, :BROAD] @ self._postfilter.ripple
        masked = 1 - frames.source.heard.mask.mean(axis=1)
        change = self._postfilter.change * (1 + MASKED_CHANGE * masked)
        restored = evened(frames.cepstra, restored, change, self._postfilter.withheld)
        restored += frames.residual
        own_db = cepstra.level_db(restored)
        wanted_db = with_emphasis(own_db, frames.source.heard.level_db)
        wanted_db += np.interp(wanted_db, self._postfilter.levels_db, self._corrections_db)
        # Under noise or echo, a step is as likely theirs as the speaker's.
        wanted_db += self._attack * (1 - masked) ** 2 * np.diff(self._levels.window(wanted_db))
        return frames._replace(cepstra=cepstra.amplified(restored, wanted_db - own_db))


def evened(
    flat: np.ndarray, restored: np.ndarray, size: np.ndarray, withheld: np.ndarray
) -> np.ndarray:
    """Each frame's formants change by much the same amount, less what is withheld.

    Expansion alone blows up a wrong retrieval, and leaves a held sound as flat as it was.
    """
    if not size[0]:
        return restored
    change, even = (restored - flat)[:, FORMANTS], restored.copy()
    change *= (size / np.sqrt(np.vecdot(change, change) + (KNEE * size) ** 2))[:, None]
    even[:, FORMANTS] = flat[:, FORMANTS] + change
    return even - change @ withheld


def expanding_taps(scales: np.ndarray, live: bool) -> np.ndarray:
    taps = speed_taps().T @ scales
    return np.ascontiguousarray(minimum_phase(taps, REACH + 1) if live else taps, np.float32)


def speed_taps() -> np.ndarray:
    """(speeds, taps) filters that add up to doing nothing, the fastest first."""
    sigmas = np.array([1e-3, *SPEED_LIMITS_FRAMES])[:, None]
    smooth = np.exp(-0.5 * (np.arange(-REACH, REACH + 1) / sigmas) ** 2)
    smooth /= smooth.sum(axis=1, keepdims=True)
    return -np.diff([*smooth, 0 * smooth[0]], axis=0)


def with_emphasis(own_db: np.ndarray, source_db: np.ndarray) -> np.ndarray:
    return own_db + SOURCE_LEVEL_SHARE * (source_db - own_db)
