"""Where some samples lie."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Recording:
    """A readable audio file of any length, or a span of one."""

    path: Path
    digest: str  # of the file's content
    rate_hz: int
    sample_count: int  # of the span
    first_sample: int = 0
    file_sample_count: int = 0  # of the whole file
    channels: tuple[int, ...] = (0,)  # those that are averaged to mono
    subtype: str = "PCM_16"  # the sample format, as soundfile names it
    peak: float = 1.0  # of the whole file; 1 is full scale

    @property
    def duration_s(self) -> float:
        return self.sample_count / self.rate_hz
