"""One speaker's timed sentences, words and phones, and the utterances that they make."""

import dataclasses
import math
import re
from bisect import bisect_left
from dataclasses import dataclass
from pathlib import Path

from pipeline.audio.files import cut
from pipeline.config import Reading
from pipeline.corpus import alphabets, trigraphs
from pipeline.corpus.discovery import fold
from pipeline.corpus.locales import language_code
from pipeline.corpus.records import NO_TIERS, Grid, Interval, Label, Roles, Utterance
from pipeline.corpus.textfiles import composed
from pipeline.corpus.tiers import Intervals, find_roles, spoken
from pipeline.errors import InputError

_TURN_GAP_S = 0.5
_OVERHANG_S = 0.25


@dataclass(frozen=True)
class Marks:
    """One speaker's labelled intervals in one recording."""

    origin: Path
    sentences: Intervals = ()
    words: Intervals = ()
    phones: Intervals = ()  # in our IPA
    labels: tuple[Label, ...] = ()  # how each phone is written
    roles: Roles = NO_TIERS
    loose_end: bool = False  # the last sentence may stay on after the sound has ended

    def contradict(self, text: str | None) -> bool:
        """Whether the words are not those of the recording's transcript, which they overrule."""
        if self.sentences or not (self.words and text):
            return False
        return _letters(text) != _letters(_joined(self.words))


def marks_of(grid: Grid, text: str | None, reading: Reading) -> dict[str | None, Marks]:
    """By speaker. `text` is the recording's transcript, if it has one."""
    return {
        roles.speaker: _marks(grid, roles, reading) for roles in find_roles(grid, text, reading)
    }


def apply_marks(recording: Utterance, marks: Marks) -> list[Utterance]:
    """The recording with its given alignment, cut into its sentences if any are marked."""
    lasts = [tier[-1] for tier in (marks.sentences, marks.words, marks.phones) if tier]
    ends_s = [
        one.start_s if marks.loose_end or one.end_s == math.inf else one.end_s for one in lasts
    ]
    end_s = max(ends_s, default=0)
    if end_s > recording.duration_s + _OVERHANG_S:
        raise InputError(
            f"{marks.origin}: has labels up to {end_s:.1f} s, but {recording.path.name} lasts "
            f"{recording.duration_s:.1f} s; use the labels that were made for this recording"
        )
    text = None if marks.contradict(recording.text) else recording.text
    sentences = marks.sentences or (Interval(0, math.inf, text or _joined(marks.words)),)
    digits = len(str(len(sentences)))
    utterances = []
    for number, sentence in enumerate(sentences, 1):
        span = cut(recording, sentence.start_s, min(sentence.end_s, recording.duration_s))
        phones = _centred_in(span, marks.phones)
        utterances.append(
            dataclasses.replace(
                span,
                name=recording.name + (f"#{number:0{digits}}" if len(sentences) > 1 else ""),
                text=sentence.label or None,
                given_words=_timed_within(span, marks.words[_centred_in(span, marks.words)]),
                given_phones=_timed_within(span, marks.phones[phones]),
                given_labels=marks.labels[phones] or None,
                roles=marks.roles,
            )
        )
    return utterances


def _marks(grid: Grid, roles: Roles, reading: Reading) -> Marks:
    sentences, words, phones = (
        () if place is None else spoken(grid.tiers[place])
        for place in (roles.sentences, roles.words, roles.phones)
    )
    sentences, words = _as_text(sentences), _as_text(words)
    if roles.speaker and not sentences:
        sentences = _turns(words, phones)
    theirs = [phone.label for phone in phones]
    language = language_code(reading.language)
    read = alphabets.read_labels(theirs, alphabets.recognise(theirs), language, reading.phones)
    ours = tuple(one._replace(label=phone) for one, (phone, _) in zip(phones, read, strict=True))
    return Marks(grid.origin, sentences, words, ours, tuple(label for _, label in read), roles)


def _as_text(intervals: Intervals) -> Intervals:
    return tuple(one._replace(label=composed(trigraphs.to_unicode(one.label))) for one in intervals)


def _turns(words: Intervals, phones: Intervals) -> Intervals:
    """The stretches where one of several speakers talks, so that the others stay out."""
    turns: list[list[Interval]] = []
    for interval in words or phones:
        if not turns or interval.start_s - turns[-1][-1].end_s > _TURN_GAP_S:
            turns.append([])
        turns[-1].append(interval)
    return tuple(
        Interval(turn[0].start_s, turn[-1].end_s, _joined(tuple(turn)) if words else "")
        for turn in turns
    )


def _centred_in(span: Utterance, intervals: Intervals) -> slice:
    start_s = span.first_sample / span.rate_hz
    first, stop = (
        bisect_left(intervals, time_s, key=lambda one: (one.start_s + one.end_s) / 2)
        for time_s in (start_s, start_s + span.duration_s)
    )
    return slice(first, stop)


def _timed_within(span: Utterance, intervals: Intervals) -> Intervals | None:
    """Timed from the span's start, and trimmed to it and to each other."""
    offset_s, end_s, timed = span.first_sample / span.rate_hz, 0.0, []
    for one in intervals:
        start_s = max(one.start_s - offset_s, end_s)
        end_s = max(min(one.end_s - offset_s, span.duration_s), start_s)
        timed.append(Interval(start_s, end_s, one.label))
    return tuple(timed) or None


def _joined(words: Intervals) -> str:
    return " ".join(word.label for word in words)


def _letters(text: str) -> str:
    return re.sub(r"\[[^\[\]]*\]|<[^<>]*>|[\W_]", "", fold(text))
