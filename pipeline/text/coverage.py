"""Which of its language's phones a corpus has too few of."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pipeline.corpus import arpabet
from pipeline.text import ipa
from pipeline.text.pronouncing import say
from pipeline.text.records import Word

RARE_BELOW = 5  # occurrences


class Coverage(NamedTuple):
    missing: tuple[str, ...]
    rare: dict[str, int]  # the rarest first


def count_phones(words: Iterable[tuple[Word, ...] | None]) -> Counter[str]:
    """By each word's likeliest pronunciation."""
    return Counter(
        p for sentence in words for word in sentence or () for p in word.pronunciations[0]
    )


def phone_coverage(counts: Mapping[str, int], language: str) -> Coverage:
    """Nothing is missing from a corpus without transcripts, as nothing is known of it."""
    missing = sorted(_expected_phones(language) - set(counts)) if counts else []
    rare = sorted((count, phone) for phone, count in counts.items() if count < RARE_BELOW)
    return Coverage(tuple(missing), {phone: count for count, phone in rare})


def _expected_phones(language: str) -> set[str]:
    """All those of English. espeak-ng lists none, so elsewhere those needed to count."""
    if language in {"en-us", "en-gb"}:
        return {ipa.tidy([phone], language)[0] for phone in arpabet.IPA.values() if phone != "ɾ"}
    numbers = ", ".join(map(str, [*range(21), *range(30, 101, 10), 1000]))
    return {phone for word in say(numbers, language) for phone in word}
