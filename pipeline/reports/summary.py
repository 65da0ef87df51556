"""What is said of one speaker's corpus. The console, CSV, JSON and HTML all read this record."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from pipeline.corpus.records import BLAMELESS, Dropped, Utterance
from pipeline.features.records import Features
from pipeline.phones.recording import recording_flags, snr_db
from pipeline.phones.records import Alignment, Scores, Speaker
from pipeline.phones.scoring import OUTLYING_DURATION_Z
from pipeline.reports.faults import find_faults
from pipeline.reports.formats import counted, duration
from pipeline.reports.rows import (
    Stretch,
    aligned_utterances,
    excluded_stretches,
    segment_labels,
    word_spans,
)
from pipeline.text.records import PAUSE, Word

Status = Literal["dropped", "unaligned", "aligned", "untranscribed"]


class UtteranceRow(NamedTuple):
    name: str
    status: Status
    problems: str
    duration_s: float
    badness: float | None = None
    fit: float | None = None
    posterior: float | None = None
    snr_db: float | None = None
    clipped_percent: float | None = None
    words: int = 0
    phones: int = 0
    duration_outliers: int = 0
    phones_at_minimum_length: int = 0
    excluded_s: float = 0.0
    text: str = ""

    @property
    def flagged(self) -> bool:
        return bool(self.problems) and self.status != "dropped"

    @property
    def unusable(self) -> bool:
        """Dropped for a fault, which audio that the user left unmarked is not."""
        return self.status == "dropped" and self.problems not in BLAMELESS


@dataclass(frozen=True)
class Totals:
    utterances: int  # the sum of the next four
    aligned: int
    unaligned: int
    untranscribed: int
    dropped: int
    flagged: int
    words: int
    phones: int
    found_s: float  # the sum of the next two
    usable_s: float
    dropped_s: float
    excluded_s: float  # of the usable seconds
    texts_without_audio: int

    @property
    def learnt_s(self) -> float:
        return self.usable_s - self.excluded_s


@dataclass(frozen=True)
class Guess:
    word: str
    phones: str
    count: int


@dataclass(frozen=True)
class Doubt:
    """A stretch that is kept out of training."""

    stretch: Stretch
    word: str  # the one that fits worst; empty where words are missing
    phones: str  # as that word was read, in the user's alphabet


@dataclass(frozen=True)
class Summary:
    language: str
    totals: Totals
    rows: list[UtteranceRow]  # worst first
    stretches: list[Stretch]  # longest first
    doubts: dict[str, list[Doubt]]  # the same by utterance, in the order of time
    phone_counts: dict[str, int]  # commonest first
    guesses: list[Guess]
    texts_without_audio: tuple[str, ...]
    log_likelihood_by_round: list[float]


class Side(NamedTuple):
    """What a page is told of one speaker."""

    who: str  # "source", "target", or nothing where it has one speaker; also the files' folder
    summary: Summary
    lines: list[str]  # as the console prints them
    files: list[str]


def summarise(speaker: Speaker) -> Summary:
    corpus, aligned = speaker.corpus, aligned_utterances(speaker)
    said = zip(corpus.utterances, speaker.words, speaker.alignments, speaker.scores, strict=True)
    doubts = {
        utterance.name: _doubts(utterance, words, alignment, scores)
        for utterance, words, alignment, scores in said
        if alignment and scores and any(scores.excluded)
    }
    stretches = [doubt.stretch for own in doubts.values() for doubt in own]
    excluded_s: dict[str, float] = defaultdict(float)
    for stretch in stretches:
        excluded_s[stretch.name] += stretch.end_s - stretch.start_s
    results = zip(
        corpus.utterances, speaker.features, speaker.alignments, speaker.scores, strict=True
    )
    rows = [_row(*result, excluded_s[result[0].name]) for result in results]
    rows = sorted([*map(_dropped_row, corpus.dropped), *rows], key=_worst_first)
    phones = Counter(p for _, alignment, _ in aligned for p in alignment.phones if p != PAUSE)
    guesses = Counter(
        (word.text, " ".join(word.written()))
        for words in speaker.words
        for word in words or ()
        if word.guessed
    )
    return Summary(
        corpus.language,
        _totals(rows, len(corpus.texts_without_audio)),
        rows,
        sorted(stretches, key=lambda stretch: stretch.start_s - stretch.end_s),
        doubts,
        dict(phones.most_common()),
        [Guess(*guess, count) for guess, count in guesses.most_common()],
        corpus.texts_without_audio,
        [round(float(value), 4) for value in speaker.log_likelihood_by_round],
    )


def describe_totals(totals: Totals) -> list[str]:
    states = {
        "aligned": totals.aligned,
        "unaligned": totals.unaligned,
        "untranscribed": totals.untranscribed,
        "dropped": totals.dropped,
    }
    breakdown = ", ".join(f"{count:,} {state}" for state, count in states.items() if count)
    lines = [
        f"{counted(totals.utterances, 'utterance')}: {breakdown}; {totals.flagged:,} flagged",
        f"{duration(totals.found_s)} found: {duration(totals.usable_s)} usable, "
        f"{duration(totals.dropped_s)} dropped",
    ]
    if totals.aligned:
        lines.append(
            f"{counted(totals.words, 'word')}, {counted(totals.phones, 'phone')}; "
            f"{duration(totals.excluded_s)} kept out of training"
        )
    return lines


def _doubts(
    utterance: Utterance, words: tuple[Word, ...] | None, alignment: Alignment, scores: Scores
) -> list[Doubt]:
    labels = segment_labels(utterance, words, alignment)
    stretches = excluded_stretches(utterance, alignment, scores)
    return [
        Doubt(
            stretch,
            alignment.words[alignment.word_of_phone[fault.suspect[0]]] if fault.suspect else "",
            " ".join(labels[k].text for k in fault.suspect),
        )
        for stretch, fault in zip(stretches, find_faults(alignment, scores), strict=True)
    ]


def _totals(rows: list[UtteranceRow], texts_without_audio: int) -> Totals:
    statuses = Counter(row.status for row in rows)
    found_s = sum(row.duration_s for row in rows)
    dropped_s = sum(row.duration_s for row in rows if row.status == "dropped")
    return Totals(
        utterances=len(rows),
        aligned=statuses["aligned"],
        unaligned=statuses["unaligned"],
        untranscribed=statuses["untranscribed"],
        dropped=statuses["dropped"],
        flagged=sum(row.flagged for row in rows),
        words=sum(row.words for row in rows),
        phones=sum(row.phones for row in rows),
        found_s=round(found_s, 3),
        usable_s=round(found_s - dropped_s, 3),
        dropped_s=round(dropped_s, 3),
        excluded_s=round(sum(row.excluded_s for row in rows), 3),
        texts_without_audio=texts_without_audio,
    )


def _dropped_row(dropped: Dropped) -> UtteranceRow:
    return UtteranceRow(dropped.name, "dropped", dropped.reason, round(dropped.duration_s, 3))


def _row(
    utterance: Utterance,
    features: Features,
    alignment: Alignment | None,
    scores: Scores | None,
    excluded_s: float,
) -> UtteranceRow:
    row = UtteranceRow(
        utterance.name,
        "unaligned" if scores else "untranscribed",
        "; ".join(scores.flags if scores else recording_flags(features)),
        round(utterance.duration_s, 3),
        snr_db=round(snr_db(features), 1),
        clipped_percent=round(100 * float(features.clipped_share), 3),
        text=" ".join((utterance.text or "").split()),
    )
    if not (alignment and scores):
        return row
    spoken = np.array([phone != PAUSE for phone in alignment.phones])
    frames = np.diff(alignment.edges)
    return row._replace(
        status="aligned",
        badness=round(float(scores.badness), 3),
        fit=round(float(scores.fit @ frames / frames.sum()), 3),
        posterior=round(float(scores.posterior[spoken].mean()), 3) if spoken.any() else None,
        words=sum(1 for _ in word_spans(alignment)),
        phones=int(spoken.sum()),
        duration_outliers=int((abs(scores.duration_z[spoken]) > OUTLYING_DURATION_Z).sum()),
        phones_at_minimum_length=int(scores.at_minimum_length[spoken].sum()),
        excluded_s=round(excluded_s, 3),
    )


def _worst_first(row: UtteranceRow) -> tuple:
    """Unusable, then flagged, then the rest; without a transcript, the noisier is the worse."""
    return (
        row.problems in BLAMELESS,
        row.status != "dropped",
        row.status != "unaligned",
        not row.problems,
        row.status == "untranscribed",
        -(row.badness or 0),
        row.snr_db or 0,
    )
