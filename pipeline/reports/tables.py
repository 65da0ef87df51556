"""One speaker's results as tables: CSV for R and spreadsheets, and CTM for scoring tools."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pipeline.corpus.discovery import name_audio
from pipeline.corpus.ipa import is_vowel
from pipeline.phones.records import Speaker
from pipeline.phonetics.formants import FORMANTS
from pipeline.phonetics.measuring import VOWEL_POINTS, Acoustics
from pipeline.reports.formats import csv_bytes, text_bytes
from pipeline.reports.rows import (
    PhoneRow,
    Stretch,
    WordRow,
    labelled_utterances,
    segment_rows,
    word_rows,
)
from pipeline.reports.summary import Summary, UtteranceRow
from pipeline.text.coverage import unlisted_words

TABLES = ("utterances.csv", "words.csv", "phones.csv", "excluded.csv", "words.ctm", "phones.ctm")
VOWELS = "vowels.csv"  # only where formants are measured
UNLISTED = "lexicon-missing.txt"  # only where there is a lexicon

_VOWEL_CONTEXT = (
    *("name", "start_s", "end_s", "duration_s", "phone", "ipa", "stress"),
    *("previous_phone", "next_phone", "word", "word_number", "excluded"),
)
_FORMANT_COLUMNS = [
    f"f{number + 1}_{point:.0%}".replace("%", "_hz")
    for point in VOWEL_POINTS
    for number in range(FORMANTS)
]


def table_files(
    speaker: Speaker, summary: Summary, acoustics: Acoustics | None = None
) -> dict[str, bytes]:
    """With `acoustics`, the phones gain their pitch, and the vowels a table of their own."""
    segments, words = {}, []
    for span in labelled_utterances(speaker):
        segments[span.utterance.name] = rows = segment_rows(*span)
        words += word_rows(span.alignment, rows)
    phones = [row for rows in segments.values() for row in rows if row.phone]
    recordings = _recording_names(speaker)
    files = {
        "utterances.csv": csv_bytes(UtteranceRow._fields, summary.rows),
        "words.csv": csv_bytes(WordRow._fields, words),
        "excluded.csv": csv_bytes(Stretch._fields, sorted(summary.stretches)),
        "words.ctm": _ctm(words, [row.word for row in words], recordings),
        "phones.ctm": _ctm(phones, [row.phone for row in phones], recordings),
    }
    if acoustics:
        header = (*_VOWEL_CONTEXT, "pitch_hz", *_FORMANT_COLUMNS, "ceiling_hz")
        pitched = _with_pitch(segments, acoustics)
        files["phones.csv"] = csv_bytes((*PhoneRow._fields, "pitch_hz"), pitched)
        files[VOWELS] = csv_bytes(header, _vowel_rows(segments, acoustics))
    else:
        files["phones.csv"] = csv_bytes(PhoneRow._fields, phones)
    return files


def unlisted_file(speaker: Speaker) -> bytes:
    """Lexicon lines for the words that the user's lexicon lacks, to mend and add to it."""
    lines = (
        f"{spelling}\t{' '.join(word.written(variant))}\n"
        for spelling, word in unlisted_words(speaker.words).items()
        for variant in range(len(word.pronunciations))
    )
    return text_bytes("".join(lines))


def _with_pitch(segments: dict[str, list[PhoneRow]], acoustics: Acoustics) -> Iterator[tuple]:
    for name, pitches_hz in acoustics.pitch_hz.items():
        for row, pitch_hz in zip(segments[name], pitches_hz.tolist(), strict=True):
            if row.phone:
                yield *row, _measured(pitch_hz, 1)


def _vowel_rows(segments: dict[str, list[PhoneRow]], acoustics: Acoustics) -> Iterator[tuple]:
    for name, pitches_hz in acoustics.pitch_hz.items():
        formants_hz = acoustics.formants_hz[name].reshape(len(pitches_hz), -1).tolist()
        for row, pitch_hz, found_hz in zip(segments[name], pitches_hz, formants_hz, strict=True):
            if is_vowel(row.ipa):
                context = [getattr(row, column) for column in _VOWEL_CONTEXT]
                whole_hz = [_measured(hz) for hz in [*found_hz, acoustics.ceiling_hz]]
                yield *context, _measured(float(pitch_hz), 1), *whole_hz


def _measured(value: float, digits: int | None = None) -> float | None:
    """R and pandas read an empty cell as a missing number."""
    return None if math.isnan(value) else round(value, digits)


def _recording_names(speaker: Speaker) -> dict[str, str]:
    """By the utterance's name, which for a marked sentence is not its file's."""
    corpus = speaker.corpus
    paths = dict.fromkeys(utterance.path for utterance in corpus.utterances)
    names: dict[Path, str] = {path: name for name, path in name_audio(corpus.root, paths).items()}
    return {utterance.name: _one_field(names[utterance.path]) for utterance in corpus.utterances}


def _ctm(
    rows: Sequence[PhoneRow | WordRow], labels: Iterable[str], recordings: dict[str, str]
) -> bytes:
    """NIST's lines of a recording, a channel, a start, a duration, a label and a confidence."""
    entries = sorted(
        (recordings[row.name], row.start_s, row.end_s - row.start_s, label, row.posterior)
        for row, label in zip(rows, labels, strict=True)
    )
    lines = (
        f"{recording} 1 {start_s:.6f} {duration_s:.6f} {_one_field(label)} {confidence:.3f}\n"
        for recording, start_s, duration_s, label, confidence in entries
    )
    return text_bytes("".join(lines))


def _one_field(text: str) -> str:
    return re.sub(r"\s+", "_", text)
