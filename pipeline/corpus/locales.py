"""Language codes as people write them."""

from pipeline import espeak

_NEAREST = {
    **{"en": "en-us", "en-ca": "en-us", "en-ph": "en-us", "en-jm": "en-029"},
    **{"zh": "cmn", "zh-hk": "yue", "zh-mo": "yue", "nn": "nb", "iw": "he", "es-es": "es"},
}
_ELSEWHERE = {"en": "en-gb", "es": "es-419"}  # for any other region


def language_code(name: str) -> str:
    """espeak-ng's nearest code. One that it lacks stays as it is, to be refused if it is needed."""
    code = name.strip().lower().replace("_", "-").partition(".")[0]  # a locale may name an encoding
    language, *tags = code.split("-")
    if tags == [language]:  # such as de_DE
        code, tags = language, []
    for candidate in (code, "-".join([language, *tags[-1:]])):
        if candidate in _NEAREST or espeak.knows(candidate):
            return _NEAREST.get(candidate, candidate)
    if language in _NEAREST or espeak.knows(language):
        return _ELSEWHERE.get(language) or _NEAREST.get(language, language)
    return code


def base_language(code: str) -> str:
    """Without its region."""
    return code.partition("-")[0]


def is_english_code(code: str) -> bool:
    return base_language(code) == "en"
