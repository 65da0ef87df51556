"""Where some samples lie."""

from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipeline.errors import InputError

DAMAGED = "is damaged, cut short or not audio; copy it again, or export it as WAV or FLAC"


class UnusableAudio(InputError):
    """A file that cannot be used, with the reason apart from the path."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


class Header(NamedTuple):
    rate_hz: int
    channel_count: int
    subtype: str  # the sample format, as soundfile names it
    declared_s: float = 0.0  # where that is known


# A file's header, and then its (samples, channels) float32 blocks.
Reader = Generator[Header | np.ndarray, None, None]


@dataclass(frozen=True)
class Recording:
    """A readable audio file of any length, or a span of one."""

    path: Path
    digest: str  # of the file's content
    rate_hz: int
    sample_count: int  # of the span
    first_sample: int = 0
    file_sample_count: int = 0  # of the whole file
    channel_gains: tuple[float, ...] = (1.0,)  # with which they add up to mono
    subtype: str = "PCM_16"
    peak: float = 1.0  # of the whole file; 1 is full scale
    is_pcm: bool = True  # so that it can be read from any sample

    @property
    def duration_s(self) -> float:
        return self.sample_count / self.rate_hz
