"""What a corpus lacks of its language's phones, and a lexicon of the corpus's words."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pipeline.corpus import arpabet, ipa
from pipeline.text.pronouncing import say
from pipeline.text.records import Sentences, Word
from pipeline.text.spelling import lower

RARE_BELOW = 5  # occurrences


class Coverage(NamedTuple):
    missing: tuple[str, ...]
    rare: dict[str, int]  # the rarest first


def count_phones(words: Iterable[tuple[Word, ...] | None]) -> Counter[str]:
    """By each word's likeliest pronunciation."""
    said = (word for sentence in words for word in sentence or () if word.pronunciations)
    return Counter(phone for word in said for phone in word.pronunciations[0])


def unlisted_words(sentences: Sentences) -> dict[str, Word]:
    """Those that the user's lexicon lacks, by their lower-case spelling, the commonest first."""
    words = (word for sentence in sentences for word in sentence or ())
    unlisted = [part for word in words for part in word.parts or [word] if part.unlisted]
    counts = Counter(lower(word.text) for word in unlisted)
    first = {lower(word.text): word for word in reversed(unlisted)}
    return {spelling: first[spelling] for spelling, _ in counts.most_common()}


def phone_coverage(counts: Mapping[str, int], language: str) -> Coverage:
    """Nothing is missing from a corpus without transcripts, as nothing is known of it."""
    missing = sorted(_expected_phones(language) - set(counts)) if counts else []
    rare = sorted((count, phone) for phone, count in counts.items() if count < RARE_BELOW)
    return Coverage(tuple(missing), {phone: count for count, phone in rare})


def _expected_phones(language: str) -> set[str]:
    """All those of English. espeak-ng lists none, so elsewhere those needed to count."""
    if language in {"en-us", "en-gb"}:
        return {ipa.one_phone(phone, language) for phone in arpabet.CMUDICT.values()}
    numbers = ", ".join(map(str, [*range(21), *range(30, 101, 10), 1000]))
    return {phone.text for word in say(numbers, language) for phone in word}
