"""Long pauses are shortened for aligning: over seconds of silence, a slight misfit adds up to more
than it costs to move a word across it.
"""

from dataclasses import replace

import numpy as np

from pipeline.phones.recording import noise_and_speech_db
from pipeline.phones.records import Alignment

KEPT_FRAMES = 60  # at each end of a pause
OVER_NOISE_DB, UNDER_SPEECH_DB = 8, 50  # a frame is silent within the first, or beyond the second
LEAST_SNR_DB = 16  # or faint speech could pass for a pause


def shortened(level_db: np.ndarray) -> np.ndarray:
    """For each frame that is kept, how many it stands for."""
    noise_db, speech_db = noise_and_speech_db(level_db)
    silent_db = max(noise_db + OVER_NOISE_DB, speech_db - UNDER_SPEECH_DB)
    sounding = (level_db > silent_db) | (speech_db - noise_db < LEAST_SNR_DB)
    sounding[[0, -1]] = True
    near = np.convolve(sounding, np.ones(2 * KEPT_FRAMES + 1))[KEPT_FRAMES:-KEPT_FRAMES] > 0
    return np.diff(np.flatnonzero(near), append=len(level_db))


def restored(alignment: Alignment, repeats: np.ndarray) -> Alignment:
    edges = np.append(0, np.cumsum(repeats))[alignment.edges]
    return replace(alignment, edges=edges, positions=np.repeat(alignment.positions, repeats))
