"""What synthesis is asked to play."""

from typing import NamedTuple

import numpy as np


class VocoderFrames(NamedTuple):
    """Arrays over the output's frames."""

    f0_hz: np.ndarray  # 0 where unvoiced
    cepstra: np.ndarray  # (frames, COEFFICIENTS)
    high_band: np.ndarray  # (frames, bands) log amplitudes, for those that the target had
    breath_db: np.ndarray  # (frames, bands) its share of a voiced sound's power
    mask: np.ndarray  # (frames, MASK_BANDS) the share of the input's power that is direct speech
    strength: np.ndarray  # how far the input's own sound is reshaped
    passed: np.ndarray  # the gain with which the input itself is heard
    origins: np.ndarray  # each frame's place among the input's
