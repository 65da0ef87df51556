"""Whether transcripts are in the language that the user named."""

import unicodedata
from collections import Counter

from pipeline import espeak
from pipeline.corpus.locales import is_english_code
from pipeline.corpus.records import Corpus
from pipeline.errors import InputError
from pipeline.text.lexicon import is_english

_SAMPLE_WORDS = 100
_ENOUGH_WORDS = 15  # fewer could all be names
_MAX_PHONES_A_LETTER = 3.2  # above this, espeak-ng is naming the letters
_LANGUAGE_OF_SCRIPT = {
    **{"LATIN": "en-us", "CYRILLIC": "ru", "GREEK": "el", "ARABIC": "ar", "HEBREW": "he"},
    **{"DEVANAGARI": "hi", "BENGALI": "bn", "TAMIL": "ta", "HANGUL": "ko"},
    **{"CJK": "cmn", "HIRAGANA": "ja", "KATAKANA": "ja", "ARMENIAN": "hy", "GEORGIAN": "ka"},
}


def script_of(word: str) -> str:
    return unicodedata.name(word[0], "?").split()[0]


def check_text_language(corpus: Corpus, words: list[str]) -> None:
    """Refuse lower-case words that are in another script, or wrongly are or are not English."""
    words = [word for word in words if len(word) > 2 or script_of(word) == "CJK"]
    words = [word for word in words if word[0].isalpha()]
    sample = words[:: len(words) // _SAMPLE_WORDS + 1]
    unread = [word for word in sample if not _can_read(word, corpus.language)]
    if len(unread) > len(sample) / 2:
        script = Counter(map(script_of, unread)).most_common(1)[0][0]
        name = "Chinese" if script == "CJK" else script.title()
        finding = f"are in {name} script, which '{corpus.language}' cannot read"
        raise _wrong_language(corpus, finding, unread, _LANGUAGE_OF_SCRIPT.get(script, "ru"))
    sample = list(dict.fromkeys(sample))
    if len(sample) < _ENOUGH_WORDS or not any(map(str.isascii, sample)):
        return
    foreign = [word for word in sample if not is_english(word)]
    if is_english_code(corpus.language) and len(foreign) > 0.4 * len(sample):
        raise _wrong_language(corpus, "do not look like English", foreign, "de, es or fr")
    if not is_english_code(corpus.language) and len(foreign) < len(sample) / 10:
        raise _wrong_language(
            corpus, f"look like English, not '{corpus.language}'", sample, "en-us"
        )


def _can_read(word: str, language: str) -> bool:
    spoken = espeak.transcribe(word, language)
    letters = len(unicodedata.normalize("NFD", word))
    phones = sum(map(len, spoken.words))
    return (
        not spoken.switched and len(spoken.words) == 1 and phones <= _MAX_PHONES_A_LETTER * letters
    )


def _wrong_language(corpus: Corpus, finding: str, words: list[str], example: str) -> InputError:
    return InputError(
        f"{corpus.root}: the transcripts ({', '.join(words[:3])}, ...) {finding}. Set --language, "
        f"or --src-language or --trg-language for one speaker, to their code, such as {example}; "
        "or leave them out, as training needs none"
    )
