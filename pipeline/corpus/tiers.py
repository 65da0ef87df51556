"""Which tiers of a grid hold sentences, words and phones, and whose they are."""

import re
import statistics
from bisect import bisect_right
from collections.abc import Iterable
from typing import Literal

from pipeline.config import Reading
from pipeline.corpus import trigraphs
from pipeline.corpus.discovery import fold
from pipeline.corpus.records import Corpus, Grid, Interval, Roles, Tier

Kind = Literal["sentences", "words", "phones"]
Intervals = tuple[Interval, ...]
Claims = dict[tuple[str | None, Kind], int]  # a tier's place, by its speaker and kind

OURS_BESIDE = "-aligned"  # ends the name of a tier of ours, where the user has one of that name

_PAUSES = {"", "sil", "sp", "spn", "pau", "epi", "h#", "#", "_"}
_PAUSES |= {"<eps>", "<sil>", "<p>", "<p:>", "<usb>", "<nib>"}
_SPEAKER = r"(?:(.*?)[\W_]+)?"
_NAMES: dict[Kind, re.Pattern[str]] = {
    "sentences": re.compile(
        _SPEAKER + "(?:sentences?|utterances?|phrases?|text|transcripts?|transcription)", re.I
    ),
    "words": re.compile(f"ORT(?:-MAU)?|{_SPEAKER}words?", re.I),
    "phones": re.compile(f"MAU|{_SPEAKER}(?:phones?|phonemes?)", re.I),
}
_NOT_SPEECH = re.compile(
    f"notes?|comments?|syllables?|tones?|translation|gloss|pos|.*(?:-MAU|{OURS_BESIDE})", re.I
)
_MAX_WORD_S, _MAX_PHONE_S = 0.8, 0.15  # of the median interval
_MAX_PHONE_LETTERS = 3


def spoken(tier: Tier) -> Intervals:
    """The intervals that are neither blank nor pauses."""
    tidy = (one._replace(label=" ".join(one.label.split())) for one in tier.intervals)
    return tuple(
        one for one in tidy if one.label.lower() not in _PAUSES and one.start_s < one.end_s
    )


def kind_by_shape(intervals: Intervals, expects_phones: bool = False) -> Kind:
    usual_s = statistics.median(one.end_s - one.start_s for one in intervals)
    labels = [trigraphs.to_unicode(one.label) for one in intervals]
    are_symbols = sum(len(label) <= _MAX_PHONE_LETTERS for label in labels) >= 0.9 * len(labels)
    if are_symbols and (expects_phones or usual_s < _MAX_PHONE_S):
        return "phones"
    has_spaces = sum(" " in label for label in labels) > len(labels) / 5
    return "words" if usual_s < _MAX_WORD_S and not has_spaces else "sentences"


def chosen_names(reading: Reading) -> dict[Kind, str]:
    names: dict[Kind, str | None] = {
        "sentences": reading.sentence_tier,
        "words": reading.word_tier,
        "phones": reading.phone_tier,
    }
    return {kind: name for kind, name in names.items() if name}


def has_name(tier: Tier, name: str) -> bool:
    return tier.points is None and fold(tier.name.strip()) == fold(name.strip())


def find_roles(grid: Grid, text: str | None, reading: Reading) -> list[Roles]:
    """The tiers of each speaker. Tiers name speakers only if several are of one kind.

    Names decide. A tier of any other name counts only if it says what the transcript says.
    """
    said = {place: found for place, tier in enumerate(grid.tiers) if (found := spoken(tier))}
    names = {place: grid.tiers[place].name.strip(' "')[-200:] for place in said}
    claims = _by_name(grid, names, reading)
    written = [said[place] for (_, kind), place in claims.items() if kind != "phones"]
    transcript = _vocabulary(written) or _words_of(text or "")
    strangers = {
        place: kind_by_shape(said[place])
        for place, name in names.items()
        if place not in claims.values() and not (_named_role(name) or _NOT_SPEECH.fullmatch(name))
    }
    strangers = {place: kind for place, kind in strangers.items() if kind != "phones"}
    if not claims or not {speaker for speaker, _ in claims}.isdisjoint(map(names.get, strangers)):
        agreeing = strangers if claims else _agreeing(strangers, said, transcript)
        for place, kind in agreeing.items():
            claims.setdefault((names[place], kind), place)
    else:
        claims = _completed(claims, _agreeing(strangers, said, transcript), said, names)
    return _by_speaker(claims)


def unused_tiers(corpus: Corpus) -> list[str]:
    """The names of those that might have held speech, in files that lack timed words or phones."""
    names: dict[str, None] = {}
    for path, roles in {one.path: one.roles for one in corpus.utterances}.items():
        if path in corpus.grids and not roles.speaker and None in (roles.words, roles.phones):
            tiers = enumerate(corpus.grids[path].tiers)
            names |= dict.fromkeys(t.name for place, t in tiers if place not in roles and spoken(t))
    return [name for name in names if not _NOT_SPEECH.fullmatch(name)]


def _by_name(grid: Grid, names: dict[int, str], reading: Reading) -> Claims:
    """Options come first, and then the first tier of each usual name."""
    chosen: Claims = {}
    for kind, name in chosen_names(reading).items():
        places = [place for place, tier in enumerate(grid.tiers) if has_name(tier, name)]
        if places:
            chosen[None, kind] = places[0]
    claims = dict(chosen)
    for place, name in names.items():
        if (role := _named_role(name)) and place not in chosen.values():
            claims.setdefault(role, place)

    def is_remark(speaker: str | None, kind: Kind) -> bool:
        """As "target words" is beside "words". Speakers' tiers are named "Ann - words"."""
        if speaker is None or (None, kind) not in claims:
            return False
        return (None, kind) in chosen or " - " not in names[claims[speaker, kind]]

    return {role: p for role, p in claims.items() if p in names and not is_remark(*role)}


def _named_role(name: str) -> tuple[str | None, Kind] | None:
    matches = ((pattern.fullmatch(name), kind) for kind, pattern in _NAMES.items())
    return next(((match[1] or None, kind) for match, kind in matches if match), None)


def _agreeing(
    strangers: dict[int, Kind], said: dict[int, Intervals], transcript: set[str]
) -> dict[int, Kind]:
    """Those with the transcript's words. A tier of a few of its words only marks those."""
    if not transcript:
        return strangers
    agreeing = {
        place: kind
        for place, kind in strangers.items()
        if _share(_vocabulary([said[place]]), transcript) > 0.5
    }
    words = _vocabulary(said[place] for place, kind in agreeing.items() if kind == "words")
    has_all_words = _share(transcript, words) > 0.7
    return {place: kind for place, kind in agreeing.items() if kind != "words" or has_all_words}


def _completed(
    claims: Claims, strangers: dict[int, Kind], said: dict[int, Intervals], names: dict[int, str]
) -> Claims:
    """The named tiers, with others for the kinds that they lack, if those span all their speech."""
    speech = [one for place in claims.values() for one in said[place]]
    kinds = [kind for _, kind in claims]
    lacking = {place: kind for place, kind in strangers.items() if kind not in kinds}
    if len(set(kinds)) < len(kinds):
        return claims
    claims = {(None, kind): place for (_, kind), place in claims.items()}
    for place, kind in lacking.items():
        if _spans(said[place], speech):
            claims.setdefault((None, kind), place)
    turns = [place for place, kind in lacking.items() if kind == "sentences"]
    if (None, "sentences") in claims or not _spans([o for p in turns for o in said[p]], speech):
        return claims
    shared = {(names[turn], kind): place for turn in turns for (_, kind), place in claims.items()}
    return shared | {(names[turn], "sentences"): turn for turn in turns}


def _by_speaker(claims: Claims) -> list[Roles]:
    def roles(speaker: str | None, places: dict[Kind, int]) -> Roles:
        return Roles(speaker, places.get("sentences"), places.get("words"), places.get("phones"))

    merged = {kind: place for (_, kind), place in claims.items()}
    if len(merged) == len(claims):
        return [roles(None, merged)] if claims else []
    return [
        roles(speaker or "unnamed", {k: p for (who, k), p in claims.items() if who == speaker})
        for speaker in dict.fromkeys(speaker for speaker, _ in claims)
    ]


def _spans(outer: Iterable[Interval], inner: list[Interval]) -> bool:
    ordered = sorted(outer)

    def holds(time_s: float) -> bool:
        after = bisect_right(ordered, time_s, key=lambda one: one.start_s)
        return after > 0 and time_s <= ordered[after - 1].end_s

    return sum(holds((one.start_s + one.end_s) / 2) for one in inner) >= 0.95 * len(inner)


def _vocabulary(tiers: Iterable[Intervals]) -> set[str]:
    return _words_of(" ".join(one.label for tier in tiers for one in tier))


def _words_of(text: str) -> set[str]:
    return set(re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", fold(trigraphs.to_unicode(text))))


def _share(some: set[str], among: set[str]) -> float:
    return len(some & among) / max(len(some), 1)
