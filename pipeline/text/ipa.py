"""espeak-ng's phonemes become a compact inventory of single IPA phones."""

import functools
import re
import unicodedata
from collections.abc import Iterable

VOWELS = frozenset("aeiouyæøœɐɑɒɔɘəɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏᵻᵿ")
_STOPS, _FRICATIVES = "ptdʈɖ", "fszʃʒɕʑʂʐɬ"
_MODIFIERS = "ːʰʱʲʷˤˠᵝʼ\u0300-\u036f"
_VOWEL = f"[{''.join(sorted(VOWELS - {'ɚ'}))}][{_MODIFIERS}]*"
_PHONE = re.compile(
    f"{_VOWEL}(?:{_VOWEL})?|(?:pf|[{_STOPS[1:]}][{_FRICATIVES[1:]}]|[^\\W{_MODIFIERS}])[{_MODIFIERS}]*"
)
_NOT_SOUND = re.compile(r"[ˈˌˑ\u0361\u035c\u032f\d]|[^\w\u0300-\u036f]")  # stress, tone, ties

# Where espeak-ng has no IPA for a phoneme, its own ASCII name shows through.
_MNEMONICS = {
    **{"s.": "ʂ", "z.": "ʐ", "t.": "ʈ", "d.": "ɖ", "n.": "ɳ", "l.": "ɭ", "r.": "ɽ", "i.": "ɨ"},
    **{"S": "ʃ", "Z": "ʒ", "N": "ŋ", "g": "ɡ", ":": "ː", "ʧ": "tʃ", "ʤ": "dʒ", "ʦ": "ts"},
}
_TONAL = {"cmn", "yue", "hak", "zh", "vi", "th", "shn", "my"}  # their tone 3 comes out as ɜ
_SYLLABIC = {"n̩": "ə n", "l̩": "ə l", "m̩": "ə m"}
_ENGLISH = {"ᵻ": "ɪ", "ɐ": "ə", "i": "iː", "u": "uː", "ʔ": "t", "r": "ɹ", "ɝ": "ɜː", **_SYLLABIC}
# Variants too rare to learn from minutes of speech, and symbols that mean another sound in IPA.
_REWRITES = {
    "en": _ENGLISH,
    "en-us": _ENGLISH | {"ɔ": "ɔː", "oː": "ɔː", "o": "oʊ", "ɑ": "ɑː", "iə": "iː ə", "ɪə": "iː ə"},
    "en-gb": _ENGLISH | {"oʊ": "əʊ", "æ": "a", "ɚ": "ə", "ɾ": "t"},
    "de": {"ɜ": "ɐ", "ʊɐ": "ʊ ɐ", "ɔø": "ɔʏ", "ɑ": "a", "ɑː": "aː", "i": "iː", "r": "ʁ"},
    "ru": {"y": "ɨ", "ɭ": "ɫ", "ɭʲ": "lʲ", "ɵ": "o", "ɔ": "o", "tʃʲ": "tɕ", "ʑ": "zʲ", "ʌ": "ə"},
}


def tidy(phonemes: Iterable[str], language: str) -> tuple[str, ...]:
    """One word's phones: no stress or tone, and no compound but diphthongs and affricates."""
    phones: list[str] = []
    for phoneme in phonemes:
        parts = _split(phoneme, language)
        if language == "ru" and phones and _softens(phoneme, phones[-1]):
            phones[-1] = {"ɫ": "lʲ"}.get(phones[-1], phones[-1].rstrip("ʲ") + "ʲ")
            parts = parts[1:]
        for phone in parts:
            if not (phones and _is_held(phones[-1], phone, language)):
                phones.append(phone)
    return tuple(phones)


@functools.cache
def _split(phoneme: str, language: str) -> tuple[str, ...]:
    if language.split("-")[0] in _TONAL:
        phoneme = phoneme.replace("ɜ", "")
    for mnemonic, symbol in _MNEMONICS.items():
        phoneme = phoneme.replace(mnemonic, symbol)
    phoneme = re.sub("(?<=[ptksɕʂ])h", "ʰ", _NOT_SOUND.sub("", phoneme).lower())
    phoneme = re.sub("^ʲ", "j", phoneme)
    # A precomposed letter hides its base from the pattern; ç alone is a base of its own.
    phoneme = unicodedata.normalize("NFD", phoneme).replace("c\u0327", "ç")
    rewrites = _REWRITES.get(language) or _REWRITES.get(language.split("-")[0], {})
    return tuple(
        part for phone in _PHONE.findall(phoneme) for part in rewrites.get(phone, phone).split()
    )


def _softens(phoneme: str, previous: str) -> bool:
    """Russian я, ю and ь after a consonant mark it as soft; they add no sound of their own."""
    return phoneme.lstrip("ˈˌ") in {"ja", "ju", "ɪ^"} and previous[0] in "bdfɡkɫlmnprstvxz"


def _is_held(previous: str, phone: str, language: str) -> bool:
    """Whether a phone only prolongs the one before, so that no boundary could be found."""
    if language == "en-us" and phone == "ɹ" and previous in {"ɚ", "ɜː"}:
        return True
    return phone == previous and phone[0] not in VOWELS
