"""What a corpus is, once it has been read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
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


class Point(NamedTuple):
    time_s: float
    label: str


class Label(NamedTuple):
    """A phone as it is written for the user."""

    text: str
    stress: int | None = None  # of a vowel, where that is known: 1 primary, 2 secondary, 0 none


class Tier(NamedTuple):
    """A tier of the user's, exactly as it was written."""

    name: str
    intervals: tuple[Interval, ...] = ()
    points: tuple[Point, ...] | None = None  # None in an interval tier
    domain_s: tuple[float, float] | None = None  # a label file states none


@dataclass(frozen=True)
class Grid:
    """A recording's TextGrid or label files."""

    origin: Path
    tiers: tuple[Tier, ...]
    domain_s: tuple[float, float] | None = None


class Roles(NamedTuple):
    """The places in a grid of the tiers that are used for one speaker."""

    speaker: str | None = None  # where the grid has several
    sentences: int | None = None
    words: int | None = None
    phones: int | None = None


NO_TIERS = Roles()


@dataclass(frozen=True, kw_only=True)
class Utterance(Recording):
    """A recording, or the span of one that a TextGrid marks, with what is said in it."""

    name: str  # unique in its corpus: the path within it, without the suffix where that is enough
    text: str | None = None
    given_phones: tuple[Interval, ...] | None = None  # the user's alignment, timed within the span
    given_words: tuple[Interval, ...] | None = None
    given_labels: tuple[Label, ...] | None = None  # how each of the given phones is written
    roles: Roles = NO_TIERS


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
    grids: Mapping[Path, Grid] = field(default_factory=dict, hash=False)  # by recording
    overruled_texts: tuple[str, ...] = ()  # recordings whose words tier says something else
