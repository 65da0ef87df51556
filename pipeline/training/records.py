"""What matching and clustering yield."""

from dataclasses import dataclass

import numpy as np

from pipeline.conversion.cepstral_keys import CepstralKey
from pipeline.conversion.codebook import Codebook
from pipeline.conversion.gmm import JointGmm
from pipeline.conversion.keys import EncoderKey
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


@dataclass(frozen=True)
class Vectors:
    """Rows that something was fitted to: what it is given, and what it should answer."""

    keys: np.ndarray  # (rows, width)
    values: np.ndarray  # (rows, width)
    target_frames: np.ndarray  # (rows,) those of the values
    source_frames: np.ndarray | None = None  # those of the keys, unless they are the target's too


@dataclass(frozen=True)
class Function:
    """A conversion function, with what it was fitted to."""

    key: EncoderKey | CepstralKey
    mapping: Codebook | JointGmm
    matching: Matching | None
    joint: Vectors | None  # of matched frames
    clustered: Vectors  # the joint vectors, or the target's own frames
    # These two calibrate the postfilter. They cover the source's frames for a CepstralKey, which
    # suits that speaker alone, and otherwise the target's.
    keys: np.ndarray
    entries: np.ndarray  # each frame's in the codebook; -1 for none
