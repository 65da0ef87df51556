"""What an evaluation yields."""

from dataclasses import dataclass

import numpy as np

# What is compared with the target's recordings. Resynthesis is those recordings themselves
# through the plain vocoder: what analysis and synthesis cost before anything is converted.
SYSTEMS = ("source", "converted", "resynthesis")

Measures = dict[str, float | None]  # None where the recordings do not allow a measure


@dataclass(frozen=True)
class Sentence:
    """One that both speakers read."""

    source_name: str
    target_name: str
    measures: dict[str, Measures]  # by system


@dataclass(frozen=True)
class Example:
    source_name: str
    target_name: str
    text: str
    same_text: bool
    flac: dict[str, bytes]  # by system, and for "target"


@dataclass(frozen=True)
class LikelihoodCheck:
    name: str
    model: str
    frames: int
    abn: float
    hmmlearn: float
    relative_difference: float


@dataclass(frozen=True)
class HeldOut:
    utterances: int
    duration_s: float
    lowest_rate_hz: int
    dropped: dict[str, str]  # the reason, by name


@dataclass(frozen=True)
class Evaluation:
    source: HeldOut
    target: HeldOut
    sentences: tuple[Sentence, ...]
    distributions: dict[str, Measures]  # by system
    voiced_f0_hz: dict[str, np.ndarray]  # by system, and for "target"
    examples: tuple[Example, ...]
    checks: dict[str, list[LikelihoodCheck]]  # for "source" and "target"
