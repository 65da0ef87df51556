"""Our inventory: single IPA phones, from espeak-ng's phonemes or from a user's labels."""

import functools
import re
import unicodedata
from collections.abc import Iterable

from pipeline.corpus.locales import base_language, is_english_code
from pipeline.corpus.records import Label

STRESS_MARKS = {"ˈ": 1, "ˌ": 2}
VOWELS = frozenset("aeiouyæøœɐɑɒɔɘəɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏᵻᵿ")
SCHWAS = {"ə", "ɚ"}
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
    **{"S": "ʃ", "Z": "ʒ", "N": "ŋ"},
}
_RESPELT = str.maketrans({"g": "ɡ", ":": "ː", "ʧ": "tʃ", "ʤ": "dʒ", "ʦ": "ts"})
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
GLIDE_DIPHTHONGS = {"aj": "aɪ", "aw": "aʊ", "ej": "eɪ", "ow": "oʊ", "ɔj": "ɔɪ", "əw": "əʊ"}
# As Montreal Forced Aligner and Praat spell English sounds that are one phone of ours.
_ENGLISH_LABELS = {
    "n̩": "n",
    "m̩": "m",
    "l̩": "l",
    "ɫ̩": "l",
    "ʉ": "u",
    "ʉː": "u",
    "ə˞": "ɚ",
    "ɜ˞": "ɝ",
}


def is_vowel(phone: str) -> bool:
    return phone[:1] in VOWELS


def tidy(phonemes: Iterable[str], language: str) -> tuple[Label, ...]:
    """One word of espeak-ng's, with no tone, and no compound but diphthongs and affricates."""
    phones: list[Label] = []
    for phoneme in phonemes:
        parts = _split_phoneme(phoneme, language)
        if language == "ru" and phones and _softens(phoneme, last := phones[-1].text):
            phones[-1] = Label({"ɫ": "lʲ"}.get(last, last.rstrip("ʲ") + "ʲ"))
            parts = parts[1:]
        for phone in parts:
            if not (phones and _is_held(phones[-1].text, phone.text, language)):
                phones.append(phone)
    return tuple(phones)


@functools.lru_cache(maxsize=1 << 12)
def one_phone(ipa: str, language: str) -> str:
    """The phone that stands for a label, however many sounds it names; empty if it names none."""
    sounds = _NOT_SOUND.sub("", ipa)
    if is_english_code(language):
        sounds = _ENGLISH_LABELS.get(ipa.lstrip("ˈˌ"), sounds)
    return "".join(_rewritten(sounds_of(GLIDE_DIPHTHONGS.get(sounds, sounds)), language))


def sounds_of(ipa: str) -> list[str]:
    """The single sounds, diphthongs and affricates in some IPA."""
    letters = _NOT_SOUND.sub("", ipa.translate(_RESPELT)).lower()
    # A precomposed letter hides its base from the pattern; ç alone is a base of its own.
    return _PHONE.findall(unicodedata.normalize("NFD", letters).replace("c\u0327", "ç"))


@functools.cache
def _split_phoneme(phoneme: str, language: str) -> tuple[Label, ...]:
    stress = STRESS_MARKS.get(phoneme[:1], 0)
    if base_language(language) in _TONAL:
        phoneme = phoneme.replace("ɜ", "")
    for mnemonic, symbol in _MNEMONICS.items():
        phoneme = phoneme.replace(mnemonic, symbol)
    phoneme = _NOT_SOUND.sub("", phoneme.translate(_RESPELT)).lower()
    phoneme = re.sub("^ʲ", "j", re.sub("(?<=[ptksɕʂ])h", "ʰ", phoneme))
    phones = _rewritten(sounds_of(phoneme), language)
    nucleus = next(filter(is_vowel, phones), None)
    if nucleus in SCHWAS and is_english_code(language):
        stress = 0  # espeak-ng stresses a word that stands alone, even "the"
    return tuple(
        Label(phone, stress * (phone == nucleus) if is_vowel(phone) else None) for phone in phones
    )


def _rewritten(phones: list[str], language: str) -> list[str]:
    rewrites = _REWRITES.get(language) or _REWRITES.get(base_language(language), {})
    return [part for phone in phones for part in rewrites.get(phone, phone).split()]


def _softens(phoneme: str, previous: str) -> bool:
    """Russian я, ю and ь after a consonant mark it as soft; they add no sound of their own."""
    return phoneme.lstrip("ˈˌ") in {"ja", "ju", "ɪ^"} and previous[0] in "bdfɡkɫlmnprstvxz"


def _is_held(previous: str, phone: str, language: str) -> bool:
    """Whether a phone only prolongs the one before, so that no boundary could be found."""
    if language == "en-us" and phone == "ɹ" and previous in {"ɚ", "ɜː"}:
        return True
    return phone == previous and not is_vowel(phone)
