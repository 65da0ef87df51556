"""One speaker's share of a report: tables, TextGrids, and what a page shows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from pipeline.phones.records import Alignment, Speaker
from pipeline.reports.excerpts import Excerpt, make_excerpts
from pipeline.reports.formats import csv_bytes
from pipeline.reports.rows import (
    PhoneRow,
    Stretch,
    WordRow,
    aligned_utterances,
    segment_rows,
    word_rows,
)
from pipeline.reports.summary import Summary, UtteranceRow
from pipeline.reports.textgrids import textgrid_files
from pipeline.text.records import PAUSE

TABLES = {
    "utterances.csv": UtteranceRow._fields,
    "words.csv": WordRow._fields,
    "phones.csv": PhoneRow._fields,
    "excluded.csv": Stretch._fields,
}


@dataclass(frozen=True)
class View:
    label: str  # empty where the page has one speaker
    folder: str  # of the speaker's files, from the page
    lines: list[str]  # as the console prints them
    summary: Summary
    excerpts: list[Excerpt]
    excluded_s_by_reason: dict[str, float]


def speaker_view(
    speaker: Speaker,
    summary: Summary,
    lines: list[str],
    who: str = "",
    units: Sequence[Alignment] = (),
) -> View:
    excluded_s: dict[str, float] = defaultdict(float)
    for stretch in summary.stretches:
        excluded_s[stretch.reason] += stretch.end_s - stretch.start_s
    excerpts = make_excerpts(speaker, summary.rows, units)
    return View(who.capitalize(), who and f"{who}/", lines, summary, excerpts, excluded_s)


def speaker_files(speaker: Speaker, summary: Summary) -> dict[str, bytes]:
    phones, words = [], []
    for utterance, alignment, scores in aligned_utterances(speaker):
        segments = segment_rows(utterance, alignment, scores)
        phones += [segment for segment in segments if segment.phone != PAUSE]
        words += word_rows(alignment, segments)
    contents: list[Sequence[tuple]] = [summary.rows, words, phones, sorted(summary.stretches)]
    tables = zip(TABLES.items(), contents, strict=True)
    return textgrid_files(speaker) | {name: csv_bytes(head, rows) for (name, head), rows in tables}


def speaker_json(summary: Summary) -> dict[str, object]:
    return {
        "language": summary.language,
        "totals": summary.totals,
        "flagged": [row.name for row in summary.rows if row.flagged],
        "texts_without_audio": summary.texts_without_audio,
        "phone_counts": summary.phone_counts,
        "guessed_pronunciations": summary.guesses,
        "log_likelihood_by_round": summary.log_likelihood_by_round,
    }
