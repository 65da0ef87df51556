"""What a transcript tells about the phones that a user has timed: their words and their sounds."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pipeline.corpus.records import Corpus, Interval, Utterance
from pipeline.text.articulation import phone_distances
from pipeline.text.records import Word

MAX_PHONES = 3_000  # of an utterance, about four minutes: the costs grow with the square
_GAP_COST = 0.45  # of a phone that only one side has, on the scale of phone_distances
_MOST_COST = 0.2  # a phone: right transcripts reach 0.12, and other sentences start at 0.29
_FEWEST_CASES = 3


class _Expected(NamedTuple):
    phone: str
    word_number: int


Matches = dict[int, _Expected]  # by the place of a given phone


def with_transcripts(corpus: Corpus, sentences: Sequence[tuple[Word, ...] | None]) -> Corpus:
    """The corpus with words for phones that have none, and our phones for labels we do not know.

    Such a label, like `sch` or `tʰ`, is modelled as the phone that it usually stands in place of.
    """
    pairs = list(zip(corpus.utterances, sentences, strict=True))
    matches = [_match(utterance.given_phones or (), words or ()) for utterance, words in pairs]
    if not any(matches):
        return corpus
    known = {p for words in sentences for w in words or () for v in w.pronunciations for p in v}
    meanings = _meanings(corpus.utterances, matches, known)
    completed = (
        _completed(utterance, words or (), found, meanings)
        for (utterance, words), found in zip(pairs, matches, strict=True)
    )
    return dataclasses.replace(corpus, utterances=tuple(completed))


def _completed(
    utterance: Utterance, words: Sequence[Word], matches: Matches, meanings: dict[str, str]
) -> Utterance:
    if not (phones := utterance.given_phones):
        return utterance
    if matches and utterance.roles.words is None and not utterance.given_words:
        utterance = dataclasses.replace(utterance, given_words=_words(phones, words, matches))
    ours = tuple(one._replace(label=meanings.get(one.label, one.label)) for one in phones)
    return dataclasses.replace(utterance, given_phones=ours)


def _meanings(
    utterances: Sequence[Utterance], matches: list[Matches], known: set[str]
) -> dict[str, str]:
    cases: dict[str, Counter[str]] = defaultdict(Counter)
    for utterance, found in zip(utterances, matches, strict=True):
        for place, given in enumerate(utterance.given_phones or () if found else ()):
            if given.label not in known:
                cases[given.label][found[place].phone if place in found else given.label] += 1
    commonest = {label: counts.most_common(1)[0] for label, counts in cases.items()}
    return {label: phone for label, (phone, count) in commonest.items() if count >= _FEWEST_CASES}


def _words(
    phones: Sequence[Interval], words: Sequence[Word], matches: Matches
) -> tuple[Interval, ...]:
    """An extra phone joins the word before it, or after a pause the word that follows."""
    owners: dict[int, int] = {}
    for place, phone in enumerate(phones):
        if place in matches:
            owners[place] = matches[place].word_number
        elif place - 1 in owners and phone.start_s <= phones[place - 1].end_s:
            owners[place] = owners[place - 1]
    for place in reversed(range(len(phones))):
        owners.setdefault(place, owners.get(place + 1, matches[max(matches)].word_number))
    runs = ((number, list(run)) for number, run in groupby(range(len(phones)), owners.__getitem__))
    return tuple(
        Interval(phones[places[0]].start_s, phones[places[-1]].end_s, words[number].text)
        for number, places in runs
    )


def _match(phones: Sequence[Interval], words: Sequence[Word]) -> Matches:
    """By the cheapest edit of the words' usual phones. Empty where that would be a guess."""
    if not phones:
        return {}
    expected = [
        _Expected(phone, number)
        for number, word in enumerate(words)
        for variant in word.pronunciations[:1]
        for phone in variant
    ]
    if not expected or max(len(phones), len(expected)) > MAX_PHONES:
        return {}
    places, cost = cheapest_edit([one.label for one in phones], [one.phone for one in expected])
    fits = cost <= _MOST_COST * len(phones)
    return {given: expected[usual] for given, usual in places.items()} if fits else {}


def cheapest_edit(first: list[str], second: list[str]) -> tuple[dict[int, int], float]:
    """The place in `second` that each phone of `first` takes, if any, and the cost of it all."""
    inventory, numbers = np.unique(first + second, return_inverse=True)
    swaps = phone_distances(inventory.tolist(), inventory.tolist())[:, numbers[len(first) :]]
    gaps = _GAP_COST * np.arange(len(second) + 1)
    costs = [gaps]
    for phone in numbers[: len(first)]:
        row = costs[-1] + _GAP_COST
        row[1:] = np.minimum(row[1:], costs[-1][:-1] + swaps[phone])
        costs.append(np.minimum.accumulate(row - gaps) + gaps)

    places, i, j = {}, len(first), len(second)
    while i and j:
        swapped = costs[i - 1][j - 1] + swaps[numbers[i - 1], j - 1]
        if swapped <= min(costs[i - 1][j], costs[i][j - 1]) + _GAP_COST:
            i, j = i - 1, j - 1
            places[i] = j
        elif costs[i - 1][j] < costs[i][j - 1]:
            i -= 1
        else:
            j -= 1
    return places, float(costs[-1][-1])
