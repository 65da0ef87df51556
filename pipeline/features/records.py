"""What analysis yields. Time is the first axis, on the clock of pipeline.clock."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Features:
    """What is being said: all that alignment and matching need."""

    mfcc: np.ndarray  # (frames, 20), c0 first
    level_db: np.ndarray  # (frames,) relative to full scale
    clipped_share: float


@dataclass(frozen=True)
class Timbre:
    """How it sounds: what a voice learns from its target."""

    f0_hz: np.ndarray  # (frames,) 0 where unvoiced
    cepstra: np.ndarray  # (frames, 60) mel-cepstra of log amplitude below 8 kHz
    high_band: np.ndarray  # (frames, 5) log amplitudes above it; NaN past the recording's band
    breathiness_db: np.ndarray  # (frames,) NaN where it was not measured
