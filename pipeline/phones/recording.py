"""Faults of a recording that show without its transcript."""

import numpy as np

from pipeline.features.records import Features

NOISY = "noisy"
CLIPPED = "clipped"
LOWEST_SNR_DB = 15
HIGHEST_SNR_DB = 99  # what digital silence between words reads as
MOST_CLIPPED_SHARE = 0.001


def snr_db(features: Features) -> float:
    """The level of the loud frames over that of the quietest."""
    noise_db, speech_db = np.percentile(features.level_db, [2, 90])
    return float(min(speech_db - noise_db, HIGHEST_SNR_DB))


def recording_flags(features: Features) -> tuple[str, ...]:
    faults = {
        NOISY: snr_db(features) < LOWEST_SNR_DB,
        CLIPPED: features.clipped_share > MOST_CLIPPED_SHARE,
    }
    return tuple(flag for flag, found in faults.items() if found)
