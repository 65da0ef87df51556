"""Alignments and their scores as flat rows. Times count from the start of the audio file."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pipeline.corpus.records import Label, Utterance
from pipeline.phones.records import Alignment, Scores, Speaker
from pipeline.text.records import Word

Aligned = tuple[Utterance, Alignment, Scores]

_TIME_DIGITS = 6


class Labelled(NamedTuple):
    utterance: Utterance
    alignment: Alignment
    scores: Scores
    labels: list[Label]  # for each segment


class PhoneRow(NamedTuple):
    name: str
    start_s: float
    end_s: float
    phone: str
    word: str
    fit: float
    posterior: float
    posterior_low: float
    posterior_high: float
    duration_z: float
    at_minimum_length: int
    excluded: str
    duration_s: float
    ipa: str  # the phone that the models know it as
    stress: int | None
    previous_phone: str  # empty for a pause
    next_phone: str
    word_number: int | None  # in the utterance, from 1


class WordRow(NamedTuple):
    name: str
    start_s: float
    end_s: float
    word: str
    phones: str
    fit: float
    posterior: float
    posterior_low: float
    posterior_high: float
    largest_duration_z: float
    phones_at_minimum_length: int
    excluded: str
    duration_s: float
    word_number: int


class Stretch(NamedTuple):
    """Neighbouring segments that stay out of training for one reason."""

    name: str
    start_s: float
    end_s: float
    words: str
    reason: str


def aligned_utterances(speaker: Speaker) -> list[Aligned]:
    results = zip(speaker.corpus.utterances, speaker.alignments, speaker.scores, strict=True)
    return [(spoken, found, scores) for spoken, found, scores in results if found and scores]


def labelled_utterances(speaker: Speaker) -> list[Labelled]:
    columns = speaker.corpus.utterances, speaker.words, speaker.alignments, speaker.scores
    return [
        Labelled(spoken, found, scores, segment_labels(spoken, words, found))
        for spoken, words, found, scores in zip(*columns, strict=True)
        if found and scores
    ]


def segment_labels(
    utterance: Utterance, words: tuple[Word, ...] | None, alignment: Alignment
) -> list[Label]:
    """Each segment's label as the user wrote it, or as --phones asks. A pause's is empty."""
    if utterance.given_labels:
        given = iter(utterance.given_labels)
        return [next(given) if phone else Label(phone) for phone in alignment.phones]
    labels = list(map(Label, alignment.phones))
    if utterance.given_phones or not words:
        return labels
    for number, first, stop in _runs(alignment.word_of_phone.tolist()):
        word, phones = words[number], alignment.phones[first:stop]
        if number >= 0 and word.labels and phones in word.pronunciations:
            labels[first:stop] = word.labels[word.pronunciations.index(phones)]
    return labels


def edge_times_s(utterance: Utterance, alignment: Alignment) -> list[float]:
    offset_s = utterance.first_sample / utterance.rate_hz
    return (alignment.times_s + offset_s).round(_TIME_DIGITS).tolist()


def word_spans(alignment: Alignment) -> Iterator[tuple[str, int, int]]:
    """Each word with its first segment, and the segment after its last."""
    for index, first, stop in _runs(alignment.word_of_phone.tolist()):
        if index >= 0:
            yield alignment.words[index], first, stop


def segment_rows(
    utterance: Utterance, alignment: Alignment, scores: Scores, labels: list[Label]
) -> list[PhoneRow]:
    """A row for each segment, pauses included."""
    times_s = edge_times_s(utterance, alignment)
    owners = alignment.word_of_phone.tolist()
    phones, stresses = zip(*labels, strict=True)
    columns = zip(
        times_s[:-1],
        times_s[1:],
        phones,
        [alignment.words[k] if k >= 0 else "" for k in owners],
        _rounded(scores.fit),
        _rounded(scores.posterior),
        _rounded(scores.posterior_low),
        _rounded(scores.posterior_high),
        _rounded(scores.duration_z),
        scores.at_minimum_length.astype(int).tolist(),
        scores.excluded,
        np.diff(times_s).round(_TIME_DIGITS).tolist(),
        alignment.phones,
        stresses,
        ("", *phones[:-1]),
        (*phones[1:], ""),
        [k + 1 if k >= 0 else None for k in owners],
        strict=True,
    )
    return [PhoneRow(utterance.name, *values) for values in columns]


def word_rows(alignment: Alignment, segments: list[PhoneRow]) -> list[WordRow]:
    """A word's fit is the mean over its time, and its posteriors the mean over its phones."""
    rows = []
    for word, first, stop in word_spans(alignment):
        phones = segments[first:stop]
        start_s, end_s = phones[0].start_s, phones[-1].end_s
        fit_s = sum(phone.fit * (phone.end_s - phone.start_s) for phone in phones)
        rows.append(
            WordRow(
                phones[0].name,
                start_s,
                end_s,
                word,
                phones=" ".join(phone.phone for phone in phones),
                fit=round(fit_s / (end_s - start_s or 1), 3),
                posterior=_mean([phone.posterior for phone in phones]),
                posterior_low=_mean([phone.posterior_low for phone in phones]),
                posterior_high=_mean([phone.posterior_high for phone in phones]),
                largest_duration_z=max((phone.duration_z for phone in phones), key=abs),
                phones_at_minimum_length=sum(phone.at_minimum_length for phone in phones),
                excluded="; ".join(dict.fromkeys(p.excluded for p in phones if p.excluded)),
                duration_s=round(end_s - start_s, _TIME_DIGITS),
                word_number=int(alignment.word_of_phone[first]) + 1,
            )
        )
    return rows


def excluded_stretches(utterance: Utterance, alignment: Alignment, scores: Scores) -> list[Stretch]:
    if not any(scores.excluded):
        return []
    times_s = edge_times_s(utterance, alignment)
    stretches = []
    for reason, first, stop in _runs(list(scores.excluded)):
        if reason:
            indices = dict.fromkeys(alignment.word_of_phone[first:stop].tolist())
            words = " ".join(alignment.words[k] for k in indices if k >= 0)
            stretches.append(Stretch(utterance.name, times_s[first], times_s[stop], words, reason))
    return stretches


def _runs(values: list) -> Iterator[tuple]:
    first = 0
    for value, run in groupby(values):
        stop = first + len(list(run))
        yield value, first, stop
        first = stop


def _rounded(values: np.ndarray) -> list[float]:
    return (values.astype(float).round(3) + 0.0).tolist()  # adding zero clears the sign of -0.0


def _mean(values: list[float]) -> float:
    return round(sum(values) / len(values), 3)
