"""What an evaluation yields."""

from dataclasses import dataclass

import numpy as np

from pipeline.config import Controls, Settings
from pipeline.voice_file import Origin

# A system is what is compared with the target's recordings: the source's, each voice's conversion
# of those, and the target's own through the plain vocoder, which shows what that alone costs.
SOURCE, TARGET, RESYNTHESIS = "source", "target", "resynthesis"
CONVERTED = "converted"  # the system of a voice that is evaluated alone
HEEDED_SETTINGS = ("source", "target", "same_names_same_text")  # the rest are for training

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
    flac: dict[str, str]  # in base 64; by system, and for the target


@dataclass(frozen=True)
class LikelihoodCheck:
    name: str
    model: str
    frames: int
    abn: float
    hmmlearn: float
    relative_difference: float


@dataclass(frozen=True)
class Entrant:
    name: str
    origin: Origin


@dataclass(frozen=True)
class HeldOut:
    name: str
    utterances: int
    duration_s: float
    lowest_rate_hz: int
    dropped: dict[str, str]  # the reason, by name


@dataclass(frozen=True)
class Evaluation:
    voices: dict[str, Entrant]  # by system; the others are compared with the first
    settings: Settings
    controls: Controls
    source: HeldOut
    target: HeldOut
    sentences: tuple[Sentence, ...]
    distributions: dict[str, Measures]  # by system
    # The same by voice, with each group of the source's utterances left out in turn.
    jackknife: dict[str, list[Measures]]
    voiced_f0_hz: dict[str, np.ndarray]  # by system, and for the target
    examples: tuple[Example, ...]
    checks: dict[str, list[LikelihoodCheck]]  # for the source and the target

    @property
    def systems(self) -> tuple[str, ...]:
        return SOURCE, *self.voices, RESYNTHESIS
