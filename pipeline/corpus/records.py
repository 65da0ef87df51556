"""What a corpus is, once it has been read."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pipeline.audio.records import Recording

UNMARKED = "lies outside the marked sentences"
SURPLUS = "is more than a voice needs"
SECOND_MICROPHONE = "is the same take through a second microphone"
BLAMELESS = (UNMARKED, SURPLUS, SECOND_MICROPHONE)  # reasons for a drop that are no fault


class Interval(NamedTuple):
    start_s: float
    end_s: float
    label: str


@dataclass(frozen=True, kw_only=True)
class Utterance(Recording):
    """A recording, or the span of one that a TextGrid marks, with what is said in it."""

    name: str  # unique in its corpus: the path within it, without the suffix where that is enough
    text: str | None = None
    given_phones: tuple[Interval, ...] | None = None  # the user's alignment, timed within the span
    given_words: tuple[Interval, ...] | None = None


@dataclass(frozen=True)
class Transcript:
    """What one text file says about one recording."""

    origin: Path
    text: str | None = None
    speaker: str | None = None


@dataclass(frozen=True)
class Dropped:
    name: str
    duration_s: float  # 0 where it cannot be read
    reason: str


@dataclass(frozen=True)
class Corpus:
    root: Path
    language: str  # an espeak-ng language
    utterances: tuple[Utterance, ...]
    dropped: tuple[Dropped, ...] = ()
    texts_without_audio: tuple[str, ...] = ()
    text_sources: tuple[str, ...] = ()  # where the transcripts were found, in words for the user
