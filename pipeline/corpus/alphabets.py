"""The alphabets that people write phones in. Labels stay theirs, and map to our IPA only inside."""

import functools
import re
from collections.abc import Collection, Iterable
from typing import Literal

from pipeline.corpus import arpabet, ipa, sampa, trigraphs
from pipeline.corpus.records import Label

# "timit" is ARPAbet in small letters, "mfa" is IPA with aj for aɪ, and "praat" has trigraphs.
Alphabet = Literal["ipa", "mfa", "praat", "arpabet", "timit", "x-sampa"]

_SAMPA_ONLY = re.compile(r'[A-Z@{}&?"%\\`=~:2-9]')
_GLIDE_SPELLINGS = {phone: label for label, phone in ipa.GLIDE_DIPHTHONGS.items()}
_PRAAT_SYMBOL = re.compile(f"{trigraphs.TRIGRAPH.pattern}|.")


def recognise(labels: Collection[str]) -> Alphabet:
    """Labels that every alphabet reads alike, such as `m i`, count as IPA."""
    text = " ".join(labels)
    if trigraphs.TRIGRAPH.search(text):
        return "praat"
    if arpabet.is_arpabet(labels):
        return "timit" if text.islower() else "arpabet"
    if text.isascii() and _SAMPA_ONLY.search(text):
        return "x-sampa"
    return "ipa" if ipa.GLIDE_DIPHTHONGS.keys().isdisjoint(labels) else "mfa"


@functools.lru_cache(maxsize=1 << 12)
def to_ipa(label: str, alphabet: Alphabet) -> str:
    """With any stress mark. An apostrophe before a label is one in every alphabet."""
    if label.startswith("'"):
        return "ˈ" + to_ipa(label[1:], alphabet)
    if alphabet in ("arpabet", "timit"):
        return arpabet.to_ipa(label)
    return sampa.to_ipa(label) if alphabet == "x-sampa" else trigraphs.to_unicode(label)


@functools.lru_cache(maxsize=1 << 12)
def written(phone: Label, alphabet: Alphabet) -> Label:
    """One of our phones in an alphabet. Only ARPAbet shows its stress."""
    text, stress = phone
    if alphabet == "arpabet":
        text = arpabet.from_ipa(text, stress)
    elif alphabet == "timit":
        text = arpabet.timit_from_ipa(text)
    elif alphabet == "x-sampa":
        text = sampa.from_ipa(text)
    elif alphabet == "praat":
        text = trigraphs.from_unicode(text)
    elif alphabet == "mfa":
        text = _GLIDE_SPELLINGS.get(text, text)
    return Label(text, stress)


def read_labels(
    labels: Collection[str], alphabet: Alphabet, language: str, wanted: Alphabet | None
) -> list[tuple[str, Label]]:
    """Our phone for each label, and the label as it is written back, with its stress.

    A stress mark belongs to the next vowel. Where no label has one, stress is unknown.
    """
    in_ipa = [to_ipa(label, alphabet) for label in labels]
    unmarked = 0 if any(map(_stress_of, in_ipa)) or _have_digits(labels, alphabet) else None
    is_kept = wanted is None or wanted == alphabet != "ipa"
    read, pending = [], None
    for label, sounds in zip(labels, in_ipa, strict=True):
        phone, stress = ipa.one_phone(sounds, language) or label, None
        pending = _stress_of(sounds) or pending
        if ipa.is_vowel(phone):
            stress, pending = pending or unmarked, None
        ours = written(Label(phone, stress), wanted or "ipa")
        read.append((phone, Label(label, stress) if is_kept else ours))
    return read


def split_phones(text: str, alphabet: Alphabet) -> list[str]:
    """The labels in a transcription without spaces, such as ˈtʃeɪndʒ."""
    labels: list[str] = []
    for symbol in sampa.symbols_of(text) if alphabet == "x-sampa" else _PRAAT_SYMBOL.findall(text):
        palatalises = alphabet == "x-sampa" and symbol == "'"
        is_stress = _stress_of(to_ipa(symbol, alphabet)) and not palatalises
        is_boundary = is_stress or symbol in {".", "-"}
        if labels and not is_boundary and sound_count(labels[-1] + symbol, alphabet) <= 1:
            labels[-1] += symbol
        else:
            labels.append(symbol.strip(".-"))
    return list(filter(None, labels))


@functools.lru_cache(maxsize=1 << 12)
def sound_count(label: str, alphabet: Alphabet) -> int:
    return len(ipa.sounds_of(to_ipa(label, alphabet)))


def without_lone_marks(labels: Iterable[str], alphabet: Alphabet) -> list[str]:
    """A stress mark joins the label after it. A syllable's boundary takes no time, so it goes."""
    kept, mark = [], ""
    for label in labels:
        if sound_count(label, alphabet):
            kept.append(mark + label)
            mark = ""
        elif _stress_of(to_ipa(label, alphabet)):
            mark = label
    return kept


def _stress_of(sounds: str) -> int | None:
    return next((stress for mark, stress in ipa.STRESS_MARKS.items() if mark in sounds), None)


def _have_digits(labels: Iterable[str], alphabet: Alphabet) -> bool:
    return alphabet in ("arpabet", "timit") and any(map(arpabet.has_stress_digit, labels))
