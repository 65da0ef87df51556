"""The output's pitch."""

import numpy as np

from pipeline.config import Controls
from pipeline.conversion.records import Source
from pipeline.features.pitch import WIDEST, SpeakerPitch

RANGE_RATIOS = (0.5, 2.0)
RANGE_SHARE = 0.7  # part of a speaker's range lies between sentences, not within them
LEAST_SPEECH = 0.2  # the probability under which a periodic sound is hum or music


def convert_pitch(source: Source, target: SpeakerPitch, controls: Controls) -> np.ndarray:
    """The source's contour at the target's level and range, and 0 where unvoiced."""
    heard, profile = source
    own = np.log2(np.maximum(heard.f0_hz, 1))
    ratio = ((target.spread_octaves + 0.01) / (profile.spread_octaves + 0.01)).clip(*RANGE_RATIOS)
    converted = np.log2(target.median_hz) + ratio**RANGE_SHARE * (own - profile.median)
    wanted = own + controls.strength * (converted - own) + controls.pitch_shift_semitones / 12
    voiced = (heard.f0_hz > 0) & (heard.speech > LEAST_SPEECH)
    return voiced * (2**wanted).clip(WIDEST.floor_hz, WIDEST.ceiling_hz)
