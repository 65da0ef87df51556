"""X-SAMPA, and the SAMPA alphabets that it extends, to and from IPA."""

import csv
import functools
import importlib.util
import re
from pathlib import Path

# What PanPhon's table lacks or misspells.
_AMENDMENTS = {
    **{"h\\": "ɦ", "I\\": "ᵻ", "U\\": "ᵿ", "v\\": "ʋ", "x\\": "ɧ", "=\\": "ǂ", "`": "˞"},
    **{"_j": "ʲ", "_~": "\u0303", "_=": "\u0329", "_X": "\u0306"},
}


def panphon_rows(name: str) -> list[dict[str, str]]:
    """One of PanPhon's tables. Importing the package would load pandas, which is slow."""
    package = importlib.util.find_spec("panphon")
    assert package and package.origin
    with (Path(package.origin).parent / "data" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def symbols_of(text: str) -> list[str]:
    return _symbol().findall(text)


def to_ipa(text: str) -> str:
    return "".join(_ipa().get(symbol, symbol) for symbol in symbols_of(text))


def from_ipa(phone: str) -> str:
    return "".join(_symbols().get(letter, letter) for letter in phone)


@functools.cache
def _ipa() -> dict[str, str]:
    rows = reversed(panphon_rows("ipa-xsampa.csv"))
    return {row["X-SAMPA"]: row["IPA"] for row in rows if len(row["IPA"]) == 1} | _AMENDMENTS


@functools.cache
def _symbols() -> dict[str, str]:
    longest_first = sorted(_ipa(), key=len, reverse=True)
    return {_ipa()[symbol]: symbol for symbol in longest_first}


@functools.cache
def _symbol() -> re.Pattern[str]:
    longest_first = sorted(_ipa(), key=len, reverse=True)
    return re.compile("|".join([*map(re.escape, longest_first), "."]))
