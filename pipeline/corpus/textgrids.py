"""Timed transcripts: Praat TextGrids and Audacity label tracks."""

import dataclasses
import math
import re
import statistics
from bisect import bisect_left
from dataclasses import dataclass
from pathlib import Path

from pipeline.audio.files import cut
from pipeline.corpus import arpabet
from pipeline.corpus.records import Interval, Utterance
from pipeline.errors import InputError

Tier = tuple[Interval, ...]

_PAUSES = {"", "sil", "sp", "spn", "pau", "h#", "<eps>", "<sil>", "<p:>", "#", "_"}
_TIER_NAME = re.compile(
    r"(?:(?P<speaker>.*?)[\W_]+)?(?:(?P<phones>phones?|phonemes?|mau)|(?P<words>words?)"
    r"|(?P<sentences>sentences?|utterances?|phrases?|text|transcripts?|transcription))",
    re.IGNORECASE,
)
_NOT_SPEECH = re.compile(r"notes?|comments?|syllables?|tones?|translation|gloss|pos", re.IGNORECASE)
# Praat's rule: only free-standing numbers and quoted strings count, in the long and short form.
_VALUE = re.compile(r'"((?:[^"]|"")*+)"|!.*|(?<![^\s=])([-+]?[\d.]++(?:[eE][-+]?\d+)?)(?!\S)')
_AUDACITY_LABEL = re.compile(r"(\d+(?:[.,]\d+)?)\t(\d+(?:[.,]\d+)?)(?:\t(.*))?")
_TIMED_LINE = re.compile(r'^(?:"?\d+[.,]\d[\dEe+-]*"?[\t,;|]){2}', re.MULTILINE)
_MAX_WORD_S = 0.8  # a tier of shorter intervals without spaces holds words
_TURN_GAP_S = 0.5
_OVERHANG_S = 0.25


@dataclass(frozen=True)
class Marks:
    """One speaker's labelled intervals in one recording."""

    origin: Path
    sentences: Tier = ()
    words: Tier = ()
    phones: Tier = ()
    loose_end: bool = False  # the last sentence may stay on after the sound has ended


def parse_textgrid(content: str, origin: Path) -> dict[str | None, Marks]:
    """The marks of each speaker. Tiers name speakers only if several are of one kind."""
    kinds: dict[str | None, dict[str, Tier]] = {}
    for name, intervals in _read_tiers(content, origin):
        tier = tuple(one for one in intervals if one.label.lower() not in _PAUSES)
        if not tier or _NOT_SPEECH.fullmatch(name):
            continue
        if match := _TIER_NAME.fullmatch(name[-200:]):
            kinds.setdefault(match["speaker"], {})[str(match.lastgroup)] = tier
        else:
            kinds.setdefault(name, {})[_kind_of(tier)] = tier
    merged = {kind: tier for tiers in kinds.values() for kind, tier in tiers.items()}
    if len(merged) == sum(map(len, kinds.values())):
        return {None: _marks(origin, merged)} if merged else {}
    return {
        speaker or "unnamed": _marks(origin, {"sentences": _turns(tiers), **tiers})
        for speaker, tiers in kinds.items()
    }


def parse_label_track(content: str, origin: Path) -> Marks | None:
    """None where the text is not an Audacity label track."""
    if not _TIMED_LINE.search(content):
        return None
    labels = []
    for number, line in enumerate(content.split("\n"), 1):
        if match := _AUDACITY_LABEL.fullmatch(line):
            start_s, end_s = (float(time.replace(",", ".")) for time in match.group(1, 2))
            labels.append(Interval(start_s, end_s, " ".join((match[3] or "").split())))
        elif line.strip() and not line.startswith("\\"):  # a backslash leads a frequency range
            raise InputError(
                f"{origin}, line {number}: a timed transcript needs a start, an end and a text on "
                "every line, with tabs between them, as Audacity exports its labels"
            )
    tier = tuple(interval for interval in labels if interval.label)
    return _marks(origin, {_kind_of(tier): _in_order(tier, origin)}) if tier else Marks(origin)


def apply_marks(recording: Utterance, marks: Marks) -> list[Utterance]:
    """The recording with its given alignment, cut into its sentences if any are marked."""
    tiers = [tier for tier in (marks.sentences, marks.words, marks.phones) if tier]
    lasts = [tier[-1] for tier in tiers]
    ends_s = [
        one.start_s if marks.loose_end or one.end_s == math.inf else one.end_s for one in lasts
    ]
    end_s = max(ends_s, default=0)
    if end_s > recording.duration_s + _OVERHANG_S:
        raise InputError(
            f"{marks.origin}: has labels up to {end_s:.1f} s, but {recording.path.name} lasts "
            f"{recording.duration_s:.1f} s; use the labels that were made for this recording"
        )
    text = recording.text or " ".join(word.label for word in marks.words)
    sentences = marks.sentences or (Interval(0, recording.duration_s, text),)
    digits = len(str(len(sentences)))
    return [
        dataclasses.replace(
            cut(recording, sentence.start_s, min(sentence.end_s, recording.duration_s)),
            name=recording.name + (f"#{number:0{digits}}" if len(sentences) > 1 else ""),
            text=sentence.label or None,
            given_words=_within(marks.words, sentence, recording) if marks.phones else None,
            given_phones=_within(marks.phones, sentence, recording),
        )
        for number, sentence in enumerate(sentences, 1)
    ]


def _read_tiers(content: str, origin: Path) -> list[tuple[str, Tier]]:
    """The interval tiers. Every declared count is held to, so that a truncated file is refused."""
    values = (
        match[2] or match[1].replace('""', '"')
        for match in _VALUE.finditer(content)
        if match.lastindex
    )

    def take(count: int) -> list[str]:
        return [" ".join(next(values).split()) for _ in range(count)]

    tiers = []
    try:
        _, kind, _, _, tier_count = take(5)
        if kind != "TextGrid":
            raise ValueError(kind)
        for _ in range(int(tier_count)):
            kind, name, _, _, count = take(5)
            entries = [take(3 if kind == "IntervalTier" else 2) for _ in range(int(count))]
            if kind == "IntervalTier":
                tier = tuple(
                    Interval(float(start), float(end), text) for start, end, text in entries
                )
                tiers.append((name, _in_order(tier, origin)))
    except InputError:
        raise
    except (StopIteration, ValueError) as error:
        message = f"{origin}: is damaged or not a TextGrid; in Praat, use 'Save as text file'"
        raise InputError(message) from error
    return tiers


def _in_order(tier: Tier, origin: Path) -> Tier:
    ordered, previous_end_s = tuple(sorted(tier)), -math.inf
    for start_s, end_s, _ in ordered:
        if not (previous_end_s - 1e-3 <= start_s <= end_s and math.isfinite(end_s - start_s)):
            raise InputError(
                f"{origin}: intervals overlap or run backwards at {start_s:g} s; mend it"
            )
        previous_end_s = end_s
    return ordered


def _kind_of(tier: Tier) -> str:
    is_short = statistics.median(one.end_s - one.start_s for one in tier) < _MAX_WORD_S
    has_spaces = sum(" " in one.label for one in tier) > len(tier) / 5
    return "words" if is_short and not has_spaces else "sentences"


def _marks(origin: Path, tiers: dict[str, Tier]) -> Marks:
    marks = Marks(
        origin, tiers.get("sentences", ()), tiers.get("words", ()), tiers.get("phones", ())
    )
    if not arpabet.is_arpabet([phone.label for phone in marks.phones]):
        return marks
    phones = tuple(phone._replace(label=arpabet.to_ipa(phone.label)) for phone in marks.phones)
    return dataclasses.replace(marks, phones=phones)


def _turns(tiers: dict[str, Tier]) -> Tier:
    """The stretches where one of several speakers talks, so that the others stay out."""
    turns: list[list[Interval]] = []
    for interval in tiers.get("words") or tiers.get("phones", ()):
        if not turns or interval.start_s - turns[-1][-1].end_s > _TURN_GAP_S:
            turns.append([])
        turns[-1].append(interval)
    return tuple(
        Interval(
            turn[0].start_s, turn[-1].end_s, " ".join(w.label for w in turn if "words" in tiers)
        )
        for turn in turns
    )


def _within(tier: Tier, span: Interval, recording: Utterance) -> Tier | None:
    """The intervals centred in a span, timed from its start."""
    start_s, end_s = max(span.start_s, 0), min(span.end_s, recording.duration_s)
    first, last = (
        bisect_left(tier, time_s, key=lambda one: (one.start_s + one.end_s) / 2)
        for time_s in (start_s, end_s)
    )
    clipped = (
        Interval(max(one.start_s, start_s) - start_s, min(one.end_s, end_s) - start_s, one.label)
        for one in tier[first:last]
    )
    return tuple(clipped) or None
