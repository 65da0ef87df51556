"""How far apart phones are, by the way they are made."""

import functools
import unicodedata
from collections.abc import Sequence

import numpy as np

from pipeline.corpus.sampa import panphon_rows

# What a difference in each of PanPhon's features costs. Major class counts most, then manner.
_WEIGHTS = {
    **{"syl": 0.2, "son": 0.2, "cons": 0.2, "cont": 0.15, "nas": 0.15, "voi": 0.1},
    **{"delrel": 0.08, "lat": 0.08, "strid": 0.08, "sg": 0.03, "cg": 0.03, "velaric": 0.1},
    **{"ant": 0.08, "cor": 0.1, "distr": 0.04, "lab": 0.1},
    **{"hi": 0.12, "lo": 0.12, "back": 0.12, "round": 0.08, "tense": 0.06, "long": 0.02},
}
_SIGNS = {"+": 1.0, "0": 0.5, "-": 0.0}
_NEAREST_DISTINCT = 0.02
_SPELT_OUT = {"ɚ": "əɹ", "ɝ": "ɜɹ", "ᵻ": "ɨ", "ᵿ": "ʉ", "g": "ɡ", "˞": "ɹ"}
_DIACRITICS = {
    "ː": {"long": 1.0},
    "ʲ": {"hi": 1.0, "back": 0.0},
    "ʷ": {"round": 1.0},
    "ʰ": {"sg": 1.0},
    "ʼ": {"cg": 1.0},
    "\u0303": {"nas": 1.0},
    "\u0325": {"voi": 0.0},
    "\u0329": {"syl": 1.0},
}
_CENTRAL_VOWELS = "ɨʉɘɵəɜɞɐa"  # binary features have to call them front or back
# Sounds that stand in for each other across languages and accents, however they are made.
_FAMILIES = ("ɹ ɻ r ɾ ɽ ʀ ʁ", "ʃ ɕ ʂ", "ʒ ʑ ʐ", "tʃ tɕ ʈʂ", "dʒ dʑ ɖʐ", "h x χ ɦ", "n ŋ ɲ", "w ʋ v")
_WITHIN_FAMILY = 0.3  # scales their distances


def phone_distances(a: Sequence[str], b: Sequence[str]) -> np.ndarray:
    """(len(a), len(b)) distances: 0 only for equal phones, and 1 for unrelated or unknown ones."""
    shape = (-1, 2, len(_WEIGHTS))
    first, second = (np.reshape([_features(phone) for phone in side], shape) for side in (a, b))
    by_end = np.abs(first[:, None] - second[None]) @ np.array(list(_WEIGHTS.values()))
    distances = np.nan_to_num(by_end @ (0.65, 0.35), nan=1.0)
    for family in map(str.split, _FAMILIES):
        rows, columns = ([phone in family for phone in side] for side in (a, b))
        distances[np.ix_(rows, columns)] *= _WITHIN_FAMILY
    distances = distances.clip(_NEAREST_DISTINCT, 1.0)
    distances[np.array([*a], dtype=str)[:, None] == np.array([*b], dtype=str)] = 0.0
    return distances


@functools.cache
def _features(phone: str) -> np.ndarray:
    """(2, features) at the phone's start and end, which differ in a diphthong or an affricate."""
    table = _feature_table()
    letters = unicodedata.normalize("NFD", phone).replace("c\u0327", "ç")
    sounds: list[dict[str, float]] = []
    for letter in letters.translate(str.maketrans(_SPELT_OUT)):
        if letter in table:
            sounds.append(table[letter])
        elif sounds:
            sounds[-1] = sounds[-1] | _DIACRITICS.get(letter, {})
    if not sounds:
        return np.full((2, len(_WEIGHTS)), np.nan)
    start, end = sounds[0], sounds[-1]
    if start["syl"]:  # a vowel only glides towards its second sound
        end = {name: (start[name] + end[name]) / 2 for name in _WEIGHTS}
    elif len(sounds) > 1:  # an affricate closes where its fricative is made
        start = end | {"cont": 0.0, "delrel": 1.0}
    return np.array([[sound[name] for name in _WEIGHTS] for sound in (start, end)])


@functools.cache
def _feature_table() -> dict[str, dict[str, float]]:
    table = {
        row["ipa"]: {name: _SIGNS[row[name]] for name in _WEIGHTS}
        for row in panphon_rows("ipa_bases.csv")
    }
    for vowel in _CENTRAL_VOWELS:
        table[vowel]["back"] = 0.5
    return table
