"""Alignments and their scores."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pipeline.corpus.records import Corpus
from pipeline.features.records import Features
from pipeline.text.records import Word

if TYPE_CHECKING:
    from pipeline.phones.models import PhoneModels


@dataclass(frozen=True)
class Alignment:
    """Segments that tile an utterance's frames."""

    phones: tuple[str, ...]  # (segments,) PAUSE for a pause
    edges: np.ndarray  # (segments + 1,) frames, from 0 to the frame count
    words: tuple[str, ...]  # in a long recording, one that was not heard has no phones
    word_of_phone: np.ndarray  # (segments,) index into words; -1 for a pause, or outside any
    positions: np.ndarray  # (frames,) which of its phone's states each frame is in
    # (segments + 1,) from the utterance's start: finer than the edges, and a user's own exactly.
    # Empty for a part of an utterance, and for acoustic units.
    times_s: np.ndarray = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True)
class Scores:
    """How well one alignment fits. Arrays have an entry for each segment, so none if none fits."""

    fit: np.ndarray  # log-likelihood a frame, less that of a free phone loop
    posterior: np.ndarray  # of the phone among its competitors
    posterior_low: np.ndarray
    posterior_high: np.ndarray
    duration_z: np.ndarray
    at_minimum_length: np.ndarray
    excluded: tuple[str, ...]  # why a segment stays out of training; "" where it is used
    snr_db: float
    clipped_share: float
    badness: float  # ranks utterances: higher is worse, and from 1 the transcript is flagged
    flags: tuple[str, ...]  # why the user should look at this utterance; empty where it is fine


class Usual(NamedTuple):
    fit: float
    log_frames: float
    log_frames_spread: float


@dataclass(frozen=True)
class Norms:
    """What is usual for a speaker's phones. Scores are judged against it."""

    by_phone: dict[str, Usual]
    overall: Usual  # for any other phone
    fit_spread: float


@dataclass(frozen=True)
class Speaker:
    """A corpus with what was learnt from it. The tuples follow corpus.utterances."""

    corpus: Corpus
    features: tuple[Features, ...]
    words: tuple[tuple[Word, ...] | None, ...]  # None without a transcript
    alignments: tuple[Alignment | None, ...]  # None without a transcript, or where none fits
    scores: tuple[Scores | None, ...]  # None without a transcript
    log_likelihood_by_round: tuple[float, ...]  # a frame
    models: "PhoneModels | None" = None  # None where nothing could be aligned
