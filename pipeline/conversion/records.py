"""What the converter's stages hand on. Time is the first axis."""

from typing import NamedTuple

import numpy as np

from pipeline.conversion.contour import is_voiced
from pipeline.features.analyser import Heard
from pipeline.features.linear import ramp

FADING_DB = (-32, -22)  # relative to the speech


class Profile(NamedTuple):
    """What is known, at each frame, of whoever is speaking."""

    median: np.ndarray  # pitch, as log2 of Hz
    spread_octaves: np.ndarray
    retention: np.ndarray  # how far statistics carry across the frame: less at a change of speaker
    familiar: np.ndarray  # the probability that this is the source whom the voice was trained with


class Source(NamedTuple):
    heard: Heard
    profile: Profile

    @property
    def voiced(self) -> np.ndarray:
        return is_voiced(self.heard.f0_hz, self.heard.speech)

    @property
    def presence(self) -> np.ndarray:
        """How surely the sound is the speaker's. In a pause or a closure it is the room's hum."""
        return self.heard.speech * ramp(self.heard.level_db, FADING_DB)

    @property
    def octaves(self) -> np.ndarray:
        """The pitch over the speaker's median. It means nothing where unvoiced."""
        return np.log2(np.maximum(self.heard.f0_hz, 1)) - self.profile.median


class Keyed(NamedTuple):
    source: Source
    keys: np.ndarray  # (frames, key width)
    query: np.ndarray  # what the mapping is asked: the keys, and any cues
    carried: np.ndarray  # (frames, COEFFICIENTS) cepstra that go straight to the output
    pace: np.ndarray  # how fast the keys move


class Predicted(NamedTuple):
    """The target's sound for each frame of the source."""

    source: Source
    cepstra: np.ndarray  # (frames, COEFFICIENTS) with speech at 0 dB
    residual: np.ndarray  # the source's, which the postfilter adds to them
    keys: np.ndarray
    voicing: np.ndarray  # the share of the target's like frames that were voiced
    pace: np.ndarray  # the source's
    timing: np.ndarray  # the target's, in the terms of its key
    log_length: np.ndarray  # of the target's like sounds, in frames; 0 where it is not known
    pitch: np.ndarray  # of the target's like frames, in octaves over its median
    movement: np.ndarray  # the part of that which lies within one sound
    f0_hz: np.ndarray  # the source's, until it has been converted; 0 where unvoiced
