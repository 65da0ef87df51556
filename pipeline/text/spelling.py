"""Written text becomes written words."""

import functools
import re
import unicodedata
from typing import NamedTuple

_PLAIN = str.maketrans("’‘ʼ`´‐‑", "'''''--", "\u00ad\u200b\u200e\u200f\u2060\ufeff")
_STRESS_MARK = re.compile(r"\+(?=[аеёиоуыэюяіїє])|(?<=[а-яёіїє])[\u0300\u0301]", re.IGNORECASE)
# Brackets never hold speech. Parentheses and stars often do, so they must name a sound.
_SOUNDS = (
    r"(?:cough|laugh|chuckl|giggl|sigh|gasp|sniff|sneez|groan|grunt|sob|cr(?:ies|ying)|breath|inhal"
    r"|exhal|whisper|mumbl|applau|clap|cheer|paus|overlap|ring|beep)(?:e?s|e|ing|ter|se|ping|bing)?"
    r"|throat|music|noises?|silence|inaudible|unintelligible|indistinct|crosstalk"
)
_ANNOTATION = re.compile(
    r"\[[^\[\]]{1,60}\]|</?[A-Za-z_]{1,20} ?/?>"
    rf"|[(*] ?(?:\w+ ){{0,2}}(?:{_SOUNDS})(?: [\w:]+)?\.? ?[)*]",
    re.IGNORECASE,
)
# Matched against the kinds of the characters, as \w leaves out the vowel signs of many scripts.
_WORD = re.compile(
    r"""H | (?<![a0]) a (?:\.a)+ (?![a0])
      | \$? [a0]+ (?: (?: ['-] | (?<=0)[.,:/](?=0) ) [a0]+ )* [$%]?
      | [$%&]""",
    re.VERBOSE,
)


class Token(NamedTuple):
    text: str
    punctuation: str  # whatever stands before the next word, without spaces


def split_words(text: str) -> list[Token]:
    """The words of a transcript, without stress marks, [remarks] and <tags>."""
    parts = text.translate(_PLAIN).split("№")  # which would be normalised to "No"
    text = "№".join(unicodedata.normalize("NFKC", part) for part in parts)
    text = _ANNOTATION.sub(" , ", _STRESS_MARK.sub("", text))
    spans = [match.span() for match in _WORD.finditer("".join(map(_kind, text)))]
    next_starts = [start for start, _ in spans[1:]] + [len(text)]
    return [
        Token(text[start:end], "".join(text[end:following].split()))
        for (start, end), following in zip(spans, next_starts, strict=False)
    ]


def lower(word: str) -> str:
    return word.replace("İ", "i").lower()


def roman_number(word: str) -> int | None:
    """The value of a lower-case numeral up to 39. Letters for more are seldom meant as one."""
    numeral = re.fullmatch(r"(x{0,3})(ix|iv|v?i{0,3})", word)
    units = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
    return 10 * len(numeral[1]) + units.index(numeral[2]) if word and numeral else None


def english_ordinal(number: int) -> str:
    ending = {1: "st", 2: "nd", 3: "rd"}.get(0 if 10 < number < 14 else number % 10, "th")
    return f"the {number}{ending}"


def english_readings(word: str) -> list[str]:
    """How people say years and prices, the likeliest first; espeak-ng reads both literally."""
    if year := re.fullmatch(r"(1[1-9]|20)(\d\d)('?s)?", word):
        century, rest, plural = year.groups("")
        if plural:
            return [f"{century} hundreds" if rest == "00" else f"{century} {rest}s", word]
        paired = {"00": "hundred"}.get(rest, f"oh {rest[1]}" if rest[0] == "0" else rest)
        readings = [f"{century} {paired}", word]
        return readings[::-1] if century == "20" and rest < "10" else readings
    if price := re.fullmatch(r"([$£€])(\d[\d,]*)(?:\.(\d\d))?", word):
        sign, whole, fraction = price.groups("00")
        unit = {"$": "dollar", "£": "pound", "€": "euro"}[sign] + "s" * (whole != "1")
        if fraction == "00":
            return [f"{whole} {unit}"]
        change = f"{int(fraction)} {'pence' if sign == '£' else 'cents'}"
        return [f"{whole} {unit} and {change}", f"{whole} {unit} {fraction}", f"{whole} {fraction}"]
    return [word]


@functools.cache
def _kind(character: str) -> str:
    """a for a letter, 0 for a digit, H for a Chinese character, $ % & for spoken signs."""
    category = unicodedata.category(character)
    if unicodedata.name(character, "").startswith("CJK UNIFIED"):
        return "H"
    if category[0] in "LM" or character in "\u200c\u200d":
        return "a"
    if category == "Nd":
        return "0"
    if category == "Sc":
        return "$"
    if character in "%°":
        return "%"
    if character in "&@+=#§№":
        return "&"
    return character if character in "'-.,:/" else " "
