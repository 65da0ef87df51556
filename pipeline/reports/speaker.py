"""One speaker's share of a report: tables, TextGrids, and what a page shows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from pipeline.phones.records import Alignment, Speaker
from pipeline.phonetics.measuring import Acoustics
from pipeline.reports.excerpts import Excerpt, make_excerpts
from pipeline.reports.summary import Summary
from pipeline.reports.tables import table_files
from pipeline.reports.textgrids import textgrid_files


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


def speaker_files(
    speaker: Speaker, summary: Summary, acoustics: Acoustics | None = None
) -> dict[str, bytes]:
    return textgrid_files(speaker) | table_files(speaker, summary, acoustics)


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
