"""Alignments and their scores as flat rows. Times count from the start of the audio file."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from pipeline.clock import edges_to_seconds
from pipeline.corpus.records import Utterance
from pipeline.phones.records import Alignment, Scores, Speaker

Aligned = tuple[Utterance, Alignment, Scores]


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


def edge_times_s(utterance: Utterance, alignment: Alignment) -> list[float]:
    offset_s = utterance.first_sample / utterance.rate_hz
    return (edges_to_seconds(alignment.edges, utterance.duration_s) + offset_s).round(4).tolist()


def word_spans(alignment: Alignment) -> Iterator[tuple[str, int, int]]:
    """Each word with its first segment, and the segment after its last."""
    for index, first, stop in _runs(alignment.word_of_phone.tolist()):
        if index >= 0:
            yield alignment.words[index], first, stop


def segment_rows(utterance: Utterance, alignment: Alignment, scores: Scores) -> list[PhoneRow]:
    """A row for each segment, pauses included."""
    times_s = edge_times_s(utterance, alignment)
    words = [alignment.words[k] if k >= 0 else "" for k in alignment.word_of_phone.tolist()]
    columns = zip(
        times_s[:-1],
        times_s[1:],
        alignment.phones,
        words,
        _rounded(scores.fit),
        _rounded(scores.posterior),
        _rounded(scores.posterior_low),
        _rounded(scores.posterior_high),
        _rounded(scores.duration_z),
        scores.at_minimum_length.astype(int).tolist(),
        scores.excluded,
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
