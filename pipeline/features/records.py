"""What analysis yields. Time is the first axis, on the clock of pipeline.clock."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Features:
    """All that alignment needs."""

    mfcc: np.ndarray  # (frames, 20), c0 first
    level_db: np.ndarray  # (frames,) relative to full scale
    clipped_share: float


@dataclass(frozen=True)
class Speech:
    """What is being said and at what pitch, as the converter would hear it."""

    content: np.ndarray  # (frames, width) the phone encoder's, then any of wav2vec 2.0
    f0_hz: np.ndarray  # (frames,) 0 where unvoiced
    probability: np.ndarray  # (frames,) that it is speech
    level_db: np.ndarray  # (frames,) the encoder's guess, relative to the speaker's speech
    mask: np.ndarray  # (frames, MASK_BANDS) the share of the power that is direct speech
    clarity_db: np.ndarray  # (frames,)


@dataclass(frozen=True)
class Timbre:
    """How it sounds: what a voice learns from its target."""

    cepstra: np.ndarray  # (frames, 60) mel-cepstra of log amplitude below 8 kHz
    high_band: np.ndarray  # (frames, 5) log amplitudes above it; NaN past the recording's band
    breath_db: np.ndarray  # (frames, bands) its share of the power; NaN where it was not measured
