"""One speaker's share of a report: tables, TextGrids and totals."""

from pipeline.phones.records import Speaker
from pipeline.phonetics.measuring import Acoustics
from pipeline.reports.summary import Summary
from pipeline.reports.tables import table_files
from pipeline.reports.textgrids import textgrid_files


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
