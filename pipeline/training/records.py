"""What matching yields."""

from dataclasses import dataclass

import numpy as np

from pipeline.phones.records import Alignment


@dataclass(frozen=True)
class FramePairs:
    """Matched frames, as indices into each speaker's utterances laid end to end."""

    source: np.ndarray
    target: np.ndarray


@dataclass(frozen=True)
class PhoneMatch:
    source: str
    target: str  # another phone where the target never makes the source's
    pair_count: int


@dataclass(frozen=True)
class Matching:
    route: str  # one sentence that tells the user which way training took
    pairs: FramePairs
    phones: tuple[PhoneMatch, ...]  # empty unless both speakers have transcripts
    parallel_sentences: int
    source_units: tuple[Alignment, ...]  # for each utterance; empty where phones did the matching
    target_units: tuple[Alignment, ...]
