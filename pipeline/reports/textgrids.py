"""Alignments as Praat TextGrids: one for each audio file, at its path within the corpus.

The user's tiers come back first and as they were. Ours fill their blanks, or follow them.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from praatio.utilities.textgrid_io import getTextgridAsStr

from pipeline.corpus.discovery import name_audio
from pipeline.corpus.records import Corpus, Grid, Interval, Roles, Tier
from pipeline.corpus.tiers import OURS_BESIDE, Kind, spoken
from pipeline.phones.records import Speaker
from pipeline.reports.formats import text_bytes
from pipeline.reports.rows import Labelled, edge_times_s, labelled_utterances, word_spans

Domain = tuple[float, float]

_SAME_TIME_S = 1e-4  # a marked sentence starts and ends on the nearest sample


def textgrid_names(corpus: Corpus) -> dict[Path, str]:
    paths = dict.fromkeys(utterance.path for utterance in corpus.utterances)
    return {path: f"{name}.TextGrid" for name, path in name_audio(corpus.root, paths).items()}


def textgrid_files(speaker: Speaker) -> dict[str, bytes]:
    """A file with nothing aligned gets none: an empty grid would claim that it is silent."""
    spans_by_path = defaultdict(list)
    for span in labelled_utterances(speaker):
        spans_by_path[span.utterance.path].append(span)
    names, grids = textgrid_names(speaker.corpus), speaker.corpus.grids
    return {
        names[path]: _textgrid(grids.get(path, Grid(path, ())), spans)
        for path, spans in spans_by_path.items()
    }


def _textgrid(grid: Grid, spans: list[Labelled]) -> bytes:
    first = spans[0].utterance
    domain_s = grid.domain_s or (0.0, first.file_sample_count / first.rate_hz)
    tiers = list(grid.tiers)
    for roles in dict.fromkeys(span.utterance.roles for span in spans):
        own = [span for span in spans if span.utterance.roles == roles]
        kinds: list[Kind] = ["words", "phones"]
        # Where only parts of a file are aligned, this tier keeps the rest from passing for a pause.
        if first.sample_count < first.file_sample_count and not roles.speaker:
            kinds.append("sentences")
        for kind in kinds:
            _add(tiers, kind, roles, own, domain_s)
    tiers = [tier if tier.domain_s else _stretched(tier, domain_s) for tier in tiers]
    starts_s, ends_s = zip(domain_s, *(tier.domain_s or domain_s for tier in tiers), strict=True)
    written = {"xmin": min(starts_s), "xmax": max(ends_s), "tiers": list(map(_for_praatio, tiers))}
    return text_bytes(getTextgridAsStr(written, "long_textgrid", includeBlankSpaces=False))


def _add(
    tiers: list[Tier], kind: Kind, roles: Roles, spans: list[Labelled], domain_s: Domain
) -> None:
    """Put in whatever of this kind the user did not give."""
    name = f"{roles.speaker} - {kind}" if roles.speaker else kind
    place = getattr(roles, kind)
    theirs = set() if place is None else {one.label for one in spoken(tiers[place])}
    new_spans = [span for span in spans if not _is_given(span, kind, theirs)]
    if not new_spans:
        return
    used = [tiers[p] for p in (roles.sentences, roles.words, roles.phones) if p is not None]
    their_times_s = sorted({*domain_s, *(t for u in used for one in u.intervals for t in one[:2])})
    if place is None:
        place = next((p for p, tier in enumerate(tiers) if _is_blank(tier, name)), None)
    new = _intervals(new_spans, kind, their_times_s)
    if place is not None and (filled := _filled(tiers[place], new, domain_s)):
        tiers[place] = filled
    elif new:
        is_taken = place is not None or any(tier.name == name for tier in tiers)
        tiers.append(Tier(name + OURS_BESIDE * is_taken, _intervals(spans, kind, their_times_s)))


def _is_given(span: Labelled, kind: Kind, their_labels: set[str]) -> bool:
    utterance = span.utterance
    if kind == "sentences":
        return utterance.roles.sentences is not None
    if kind == "words":
        return utterance.roles.words is not None and bool(utterance.given_words)
    written = {label.text for label in span.labels if label.text}  # --phones may have changed them
    return bool(utterance.given_phones) and written <= their_labels


def _is_blank(tier: Tier, name: str) -> bool:
    is_interval_tier = tier.points is None
    return is_interval_tier and tier.name == name and not any(one.label for one in tier.intervals)


def _intervals(
    spans: list[Labelled], kind: Kind, their_times_s: list[float]
) -> tuple[Interval, ...]:
    found: list[Interval] = []
    for utterance, alignment, _, labels in spans:
        times_s = [_snapped(time_s, their_times_s) for time_s in edge_times_s(utterance, alignment)]
        phones = [label.text for label in labels]
        if kind == "words":
            found += [Interval(times_s[a], times_s[b], w) for w, a, b in word_spans(alignment)]
        elif kind == "phones":
            found += map(Interval, times_s[:-1], times_s[1:], phones)
        else:
            text = " ".join((utterance.text or " ".join(phones)).split())
            found.append(Interval(times_s[0], times_s[-1], text))
    return _labelled_apart(found)


def _snapped(time_s: float, their_times_s: list[float]) -> float:
    """Praat takes boundaries for the same only if they are equal to the last digit."""
    place = bisect_left(their_times_s, time_s)
    near_s = their_times_s[max(place - 1, 0) : place + 1]
    before_s, after_s = near_s[0], near_s[-1]
    nearest_s = before_s if time_s - before_s < after_s - time_s else after_s
    return nearest_s if abs(nearest_s - time_s) < _SAME_TIME_S else time_s


def _labelled_apart(intervals: list[Interval]) -> tuple[Interval, ...]:
    """Praat allows no overlap, and the spans of two joined speakers can have some."""
    kept: list[Interval] = []
    for start_s, end_s, label in sorted(intervals):
        start_s = max(start_s, kept[-1].end_s) if kept else start_s
        if label and start_s < end_s:
            kept.append(Interval(start_s, end_s, label))
    return tuple(kept)


def _filled(tier: Tier, new: tuple[Interval, ...], domain_s: Domain) -> Tier | None:
    """The tier with the new intervals, if each of them lies within one of its blanks."""
    intervals: list[Interval] = []
    placed = 0
    for interval in _tiled(tier.intervals, tier.domain_s or domain_s):
        first, stop = (bisect_left(new, time_s, key=lambda one: one[0]) for time_s in interval[:2])
        inside = [one for one in new[first:stop] if one.end_s <= interval.end_s]
        if inside and not interval.label:
            intervals += _tiled(inside, interval[:2])
            placed += len(inside)
        else:
            intervals.append(interval)
    return tier._replace(intervals=tuple(intervals)) if placed == len(new) else None


def _stretched(tier: Tier, domain_s: Domain) -> Tier:
    """A tier of ours or of a label file, over at least the whole grid."""
    times_s = [*domain_s, *(time_s for one in tier.intervals for time_s in one[:2])]
    domain_s = min(times_s), max(times_s)
    return tier._replace(intervals=tuple(_tiled(tier.intervals, domain_s)), domain_s=domain_s)


def _tiled(intervals: Iterable[Interval], domain_s: Domain) -> list[Interval]:
    tiled, (reached_s, end_s) = [], domain_s
    for interval in intervals:
        if interval.start_s > reached_s:
            tiled.append(Interval(reached_s, interval.start_s, ""))
        tiled.append(interval)
        reached_s = interval.end_s
    return [*tiled, Interval(reached_s, end_s, "")] if end_s > reached_s else tiled


def _for_praatio(tier: Tier) -> dict[str, object]:
    assert tier.domain_s
    return {
        "class": "IntervalTier" if tier.points is None else "TextTier",
        "name": tier.name,
        "xmin": tier.domain_s[0],
        "xmax": tier.domain_s[1],
        "entries": tier.intervals if tier.points is None else tier.points,
    }
