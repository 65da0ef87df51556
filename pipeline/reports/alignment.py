"""What `hmmvc align` writes and prints."""

from collections.abc import MutableMapping

from pipeline.corpus.records import Corpus
from pipeline.phones.records import Speaker
from pipeline.phonetics.measuring import Acoustics
from pipeline.reports import advice
from pipeline.reports.advice import Link, Phrase, Step, Verdict
from pipeline.reports.formats import counted, duration, html_bytes, json_bytes
from pipeline.reports.listening import Listening, bundle_names
from pipeline.reports.provenance import corpus_title, provenance
from pipeline.reports.speaker import speaker_files, speaker_json
from pipeline.reports.summary import Side, Summary, describe_totals, summarise
from pipeline.reports.tables import TABLES
from pipeline.reports.textgrids import textgrid_names
from pipeline.text.coverage import phone_coverage

_HEADLINES = {
    "good": "The transcripts fit the recordings.",
    "fair": "The alignments are usable, with things to check.",
    "poor": "Check these alignments before you rely on them.",
}


def alignment_files(
    speaker: Speaker, acoustics: Acoustics | None = None, settings: object = None
) -> MutableMapping[str, bytes]:
    """TextGrids, tables, summary.json, the page and its sound, by their paths in the folder."""
    summary = summarise(speaker)
    verdict = _verdict(summary)
    files = speaker_files(speaker, summary, acoustics)
    listening, made = Listening(), provenance(settings)
    listening.add(speaker, summary, files)
    page = html_bytes(
        "alignment.html",
        subject=corpus_title(speaker.corpus),
        verdict=verdict,
        sides=[Side("", summary, describe_totals(summary.totals), list(files))],
        coverage=phone_coverage(summary.phone_counts, summary.language),
        data=listening.page_data(),
        made=made,
    )
    totals = json_bytes({"verdict": verdict.as_json(), **speaker_json(summary), **made})
    return listening.beside(files | {"summary.json": totals, "index.html": page})


def alignment_names(corpus: Corpus) -> list[str]:
    """Every path that `alignment_files` may return for this corpus."""
    grids = textgrid_names(corpus)
    transcribed = {grids[u.path]: None for u in corpus.utterances if u.text or u.given_phones}
    return [*transcribed, *TABLES, *bundle_names(corpus), "summary.json", "index.html"]


def describe_alignment(speaker: Speaker) -> str:
    summary = summarise(speaker)
    return advice.console_text(describe_totals(summary.totals), _verdict(summary))


def _verdict(summary: Summary) -> Verdict:
    totals, trained_here = summary.totals, bool(summary.log_likelihood_by_round)
    steps = advice.repairs(summary)
    if names := [row.name for row in summary.rows if row.status == "untranscribed"]:
        action = f"Transcribe {counted(len(names), 'file')}, to get a TextGrid for each:"
        links: list[Phrase] = [[Link(name, "", name)] for name in sorted(names)]
        steps.append(Step(action, [*advice.listed(links), "."], "fair"))
    if trained_here and totals.learnt_s < advice.ENOUGH_S:
        detail = f"With {duration(totals.learnt_s)} to learn from, the boundaries are less sure."
        steps.append(Step("Align more of this speaker at once, if you have it.", detail, "fair"))
    if totals.aligned:
        steps.append(
            Step("Open the TextGrids in Praat,", "starting from the top of utterances.csv.")
        )
    grade = advice.worst(step.grade for step in steps) if totals.aligned else "poor"
    return Verdict(
        grade,
        _HEADLINES[grade] if totals.aligned else "Nothing could be aligned.",
        f"Aligned {totals.aligned:,} of {counted(totals.utterances, 'utterance')}, "
        f"and flagged {totals.flagged:,}.",
        advice.worst_first(steps),
    )
