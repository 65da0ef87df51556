"""Alignments as Praat TextGrids: one for each audio file, at its path within the corpus."""

from collections import defaultdict
from pathlib import Path

from praatio.utilities.textgrid_io import getTextgridAsStr

from pipeline.corpus.discovery import name_audio
from pipeline.corpus.records import Corpus, Interval
from pipeline.phones.records import Speaker
from pipeline.reports.formats import text_bytes
from pipeline.reports.rows import Aligned, aligned_utterances, edge_times_s, word_spans


def textgrid_names(corpus: Corpus) -> dict[Path, str]:
    paths = dict.fromkeys(utterance.path for utterance in corpus.utterances)
    return {path: f"{name}.TextGrid" for name, path in name_audio(corpus.root, paths).items()}


def textgrid_files(speaker: Speaker) -> dict[str, bytes]:
    """A file with nothing aligned gets none: an empty grid would claim that it is silent."""
    spans_by_path = defaultdict(list)
    for result in aligned_utterances(speaker):
        spans_by_path[result[0].path].append(result)
    names = textgrid_names(speaker.corpus)
    return {names[path]: _textgrid(spans) for path, spans in spans_by_path.items()}


def _textgrid(spans: list[Aligned]) -> bytes:
    tiers: dict[str, list[Interval]] = {"words": [], "phones": [], "sentences": []}
    for utterance, alignment, _ in spans:
        times_s = edge_times_s(utterance, alignment)
        text = " ".join((utterance.text or " ".join(alignment.phones)).split())
        tiers["words"] += [Interval(times_s[a], times_s[b], w) for w, a, b in word_spans(alignment)]
        tiers["phones"] += map(Interval, times_s[:-1], times_s[1:], alignment.phones)
        tiers["sentences"].append(Interval(times_s[0], times_s[-1], text))
    # Where only parts of a file are aligned, this tier keeps the rest from passing for a pause.
    if utterance.sample_count == utterance.file_sample_count:
        del tiers["sentences"]
    end_s = utterance.file_sample_count / utterance.rate_hz
    written = [
        {"class": "IntervalTier", "name": name, "xmin": 0, "xmax": end_s}
        | {"entries": _labelled_apart(intervals, end_s)}
        for name, intervals in tiers.items()
    ]
    grid = {"xmin": 0, "xmax": end_s, "tiers": written}
    return text_bytes(getTextgridAsStr(grid, "long_textgrid", includeBlankSpaces=True))


def _labelled_apart(intervals: list[Interval], file_end_s: float) -> list[Interval]:
    """Praat allows no overlap, and the spans of two joined speakers can have some."""
    kept: list[Interval] = []
    for start_s, end_s, label in sorted(intervals):
        start_s = max(start_s, kept[-1].end_s) if kept else start_s
        end_s = file_end_s if end_s > file_end_s - 1e-4 else end_s  # undoes the rounding of times
        if label and start_s < end_s:
            kept.append(Interval(start_s, end_s, label))
    return kept
