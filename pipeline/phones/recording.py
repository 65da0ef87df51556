"""Faults of a recording that show without its transcript."""

import numpy as np

from pipeline.features.mfcc import audible
from pipeline.features.records import Features

NOISY = "noisy"
CLIPPED = "clipped"
LOWEST_SNR_DB = 15
FRAMES_FOR_NOISE = 100  # a shorter clip may have no pause in which to hear its noise
HIGHEST_SNR_DB = 99.0  # what digital silence between words reads as
MOST_CLIPPED_SHARE = 0.001


def noise_and_speech_db(level_db: np.ndarray) -> tuple[float, float]:
    """The level of the quietest frames, and that of the loud ones however long the pauses."""
    return float(np.percentile(level_db, 2)), float(np.percentile(level_db[audible(level_db)], 85))


def snr_db(features: Features) -> float:
    noise_db, speech_db = noise_and_speech_db(features.level_db)
    return min(speech_db - noise_db, HIGHEST_SNR_DB)


def recording_flags(features: Features) -> tuple[str, ...]:
    faults = {
        NOISY: snr_db(features) < LOWEST_SNR_DB and len(features.level_db) >= FRAMES_FOR_NOISE,
        CLIPPED: features.clipped_share > MOST_CLIPPED_SHARE,
    }
    return tuple(flag for flag, found in faults.items() if found)
