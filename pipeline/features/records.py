"""What analysis yields. Time is the first axis, on the clock of pipeline.clock."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Features:
    """What is being said: all that alignment and matching need."""

    mfcc: np.ndarray  # (frames, 20), c0 first
    level_db: np.ndarray  # (frames,) relative to full scale
    clipped_share: float
