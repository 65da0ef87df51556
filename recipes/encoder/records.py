"""What the recipe's steps hand to each other."""

from dataclasses import dataclass

import numpy as np

from pipeline.features.phone_encoder import DETAIL_WIDTH, OUTPUTS
from pipeline.phones.records import Alignment

CEPSTRA = OUTPUTS["cepstra"]
STATES = 3  # of each phone, in the labels
UNKNOWN = -1
FRAME = np.dtype(
    [
        ("state", np.int16),  # 0 in a pause; UNKNOWN where the alignment is not trusted
        ("before", np.int16),  # the neighbouring phones
        ("after", np.int16),
        ("cepstra", np.float16, CEPSTRA),  # canonical: as the average speaker would make the sound
        ("detail", np.float16, DETAIL_WIDTH),  # likewise, of the teacher's features
        ("level_db", np.float16),  # relative to the recording's speech
        ("f0_hz", np.float16),  # 0 where unvoiced
        ("median_hz", np.float16),  # the speaker's; 0 in a whisper
    ]
)


@dataclass(frozen=True)
class Take:
    samples: np.ndarray  # at the analysis rate, with the speech at 0 dB
    alignment: Alignment
    trusted: np.ndarray  # (segments,)
    cepstra: np.ndarray  # (frames, CEPSTRA)
    level_db: np.ndarray
    f0_hz: np.ndarray
    median_hz: float
