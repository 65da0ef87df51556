"""What `hmmvc align` writes and prints."""

from pipeline.corpus.records import Corpus
from pipeline.phones.records import Speaker
from pipeline.phonetics.measuring import Acoustics
from pipeline.reports import advice
from pipeline.reports.advice import Step, Verdict
from pipeline.reports.formats import counted, html_bytes, json_bytes, some_of
from pipeline.reports.speaker import speaker_files, speaker_json, speaker_view
from pipeline.reports.summary import Summary, describe_totals, summarise
from pipeline.reports.tables import TABLES
from pipeline.reports.textgrids import textgrid_names
from pipeline.text.coverage import phone_coverage

_HEADLINES = {
    "good": "The transcripts fit the recordings.",
    "fair": "The alignments are usable, with things to check.",
    "poor": "Check these alignments before you rely on them.",
}


def alignment_files(speaker: Speaker, acoustics: Acoustics | None = None) -> dict[str, bytes]:
    """TextGrids, tables, summary.json and index.html, by their paths in the output folder."""
    summary = summarise(speaker)
    verdict = _verdict(summary)
    view = speaker_view(speaker, summary, describe_totals(summary.totals))
    coverage = phone_coverage(summary.phone_counts, summary.language)
    return {
        **speaker_files(speaker, summary, acoustics),
        "summary.json": json_bytes({"verdict": verdict, **speaker_json(summary)}),
        "index.html": html_bytes(
            "alignment.html", verdict=verdict, views=[view], coverage=coverage
        ),
    }


def alignment_names(corpus: Corpus) -> list[str]:
    """Every path that `alignment_files` may return for this corpus."""
    grids = textgrid_names(corpus)
    transcribed = {grids[u.path]: None for u in corpus.utterances if u.text or u.given_phones}
    return [*transcribed, *TABLES, "summary.json", "index.html"]


def describe_alignment(speaker: Speaker) -> str:
    summary = summarise(speaker)
    return advice.console_text(describe_totals(summary.totals), _verdict(summary))


def _verdict(summary: Summary) -> Verdict:
    totals, trained_here = summary.totals, bool(summary.log_likelihood_by_round)
    grade = advice.grade(summary, learnt_from=trained_here) if totals.aligned else "poor"
    steps = advice.repairs(summary)
    if names := [row.name for row in summary.rows if row.status == "untranscribed"]:
        action = f"Transcribe {counted(len(names), 'file')}, to get a TextGrid for each:"
        steps.append(Step(action, some_of(sorted(names)) + "."))
        grade = "fair" if grade == "good" else grade
    if trained_here:
        steps += advice.more_speech(summary, "this speaker")
    if totals.aligned:
        steps.append(
            Step("Open the TextGrids in Praat,", "starting from the top of utterances.csv.")
        )
    return Verdict(
        grade,
        _HEADLINES[grade] if totals.aligned else "Nothing could be aligned.",
        f"Aligned {totals.aligned:,} of {counted(totals.utterances, 'utterance')}, "
        f"and flagged {totals.flagged:,}.",
        steps,
    )
