"""A frame's voicing and pitch, which are looked up beside its key.

The output is voiced where the source is, at a pitch like the source's. With these cues it gets an
onset where its voice starts, and the envelope of a frame that was about as high.
"""

import numpy as np

from pipeline.conversion.contour import pitch_unit

EARLIER_FRAMES = 3  # whose voicing counts. Later ones gained nothing, and live sound has none
COUNT = EARLIER_FRAMES + 2
FURTHEST_SPREADS = 1.5


def rows_of(voiced: np.ndarray, octaves: np.ndarray, spread: np.ndarray | float) -> np.ndarray:
    """What `cues` reads of each frame, from its pitch over the median. Zeros are a pause."""
    height = (octaves / pitch_unit(spread)).clip(-FURTHEST_SPREADS, FURTHEST_SPREADS)
    return np.array([voiced, voiced * height], np.float32).T


def cues(window: np.ndarray) -> np.ndarray:
    """(frames, COUNT) from rows that begin EARLIER_FRAMES earlier. The pitch is the last."""
    count = len(window) - EARLIER_FRAMES
    earlier = [window[start : start + count, :1] for start in range(EARLIER_FRAMES)]
    return np.concatenate([*earlier, window[EARLIER_FRAMES:]], axis=1)
