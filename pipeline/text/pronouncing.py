"""Transcripts become words with their phones."""

import functools
from collections.abc import Iterator
from pathlib import Path

from pipeline import espeak, limits
from pipeline.config import Reading
from pipeline.corpus.records import Corpus, Utterance
from pipeline.errors import InputError
from pipeline.text import ipa
from pipeline.text.language import check_text_language, is_english_code, script_of
from pipeline.text.lexicon import Lexicon, Pronunciation, is_english, read_lexicon
from pipeline.text.records import Word
from pipeline.text.spelling import (
    Token,
    english_ordinal,
    english_readings,
    lower,
    roman_number,
    split_words,
)

_MAX_PHRASE_WORDS = 30
_QUOTES = "'"


def pronounce(corpus: Corpus, reading: Reading) -> tuple[tuple[Word, ...] | None, ...]:
    """A Word for each written word of each utterance; None where there is nothing to say."""
    language = corpus.language
    espeak.check_language(language)
    lexicon: Lexicon = {}
    if reading.lexicon:
        lexicon = read_lexicon(Path(reading.lexicon).expanduser(), reading.encoding, language)
    sentences = [_tokens(utterance) for utterance in corpus.utterances]
    spellings = (lower(token.text) for sentence in sentences for token in sentence)
    check_text_language(corpus, [word for word in spellings if word not in lexicon])
    return tuple(tuple(_words(sentence, language, lexicon)) or None for sentence in sentences)


def sentence_key(text: str) -> str:
    """Equal for the same sentence, whatever its case, spacing and punctuation."""
    letters = "".join(token.text for token in split_words(text)).casefold()
    return letters.translate(str.maketrans("ё", "е", "'-."))


@functools.lru_cache(maxsize=1 << 16)
def say(text: str, language: str) -> tuple[Pronunciation, ...]:
    """The phones of each word that espeak-ng speaks for a text."""
    words = (ipa.tidy(word, language) for word in espeak.transcribe(text, language).words)
    return tuple(filter(None, words))


def _tokens(utterance: Utterance) -> list[Token]:
    tokens = split_words(utterance.text or "")
    if any(len(token.text) > limits.MAX_WORD_CHARACTERS for token in tokens):
        raise InputError(
            f"{utterance.path}: its transcript has a word of over {limits.MAX_WORD_CHARACTERS} "
            "characters; put spaces between the words"
        )
    return tokens


def _words(sentence: list[Token], language: str, lexicon: Lexicon) -> Iterator[Word]:
    capitals_matter = not "".join(token.text for token in sentence).isupper()
    for phrase in _phrases(sentence):
        spellings = [lower(token.text) for token in phrase]
        in_context = _say_together(spellings, language)
        follows_name = [False, False, *(token.text.istitle() for token in phrase[1:])]
        for token, spelling, connected, is_titled in zip(
            phrase, spellings, in_context, follows_name, strict=False
        ):
            break_after = bool(token.punctuation.strip(_QUOTES))
            if spelling in lexicon:
                yield Word(token.text, lexicon[spelling], False, break_after)
                continue
            is_acronym = capitals_matter and len(token.text) > 1 and token.text.isupper()
            variants = _variants(token, connected, is_acronym, language)
            if variants := _with_numeral(token, variants, is_titled, language):
                guessed = is_acronym or _is_guess(spelling, language)
                yield Word(token.text, variants, guessed, break_after)


def _phrases(sentence: list[Token]) -> Iterator[list[Token]]:
    start = 0
    for end, token in enumerate(sentence, 1):
        if token.punctuation.strip(_QUOTES) or end in (len(sentence), start + _MAX_PHRASE_WORDS):
            yield sentence[start:end]
            start = end


def _say_together(spellings: list[str], language: str) -> list[Pronunciation]:
    """Each word's phones in connected speech, with its weak form or liaison."""
    if len(spellings) == 1:
        return [_say_alone(spellings[0], language)]
    # The bar keeps espeak-ng's English from merging pairs such as "of the" into one word.
    spoken = say(("| " if is_english_code(language) else " ").join(spellings), language)
    counts = [len(say(spelling, language)) for spelling in spellings]
    if sum(counts) != len(spoken):
        half = len(spellings) // 2
        return _say_together(spellings[:half], language) + _say_together(spellings[half:], language)
    remaining = iter(spoken)
    return [tuple(phone for _ in range(count) for phone in next(remaining)) for count in counts]


def _say_alone(text: str, language: str) -> Pronunciation:
    return tuple(phone for word in say(text, language) for phone in word)


def _variants(
    token: Token, connected: Pronunciation, is_acronym: bool, language: str
) -> tuple[Pronunciation, ...]:
    spelling = lower(token.text)
    variants = [connected]
    is_lone_consonant = (
        len(spelling) == 1 and len(connected) == 1 and connected[0][0] not in ipa.VOWELS
    )
    if not is_lone_consonant:  # alone, Russian в would be the letter's name
        variants.append(_say_alone(spelling, language))
    if is_acronym:
        as_typed = _say_alone(token.text, language)
        variants.insert(len(variants) if len(spelling) > 3 else 0, as_typed)
    if is_english_code(language):
        if (readings := english_readings(spelling)) != [spelling]:
            variants = [_say_alone(reading, language) for reading in readings]
    elif spelling.isdecimal() and token.punctuation == ".":  # an ordinal, in many languages
        variants.append(sum(say(f"{spelling}. a", language)[:-1], ()))
    return tuple(dict.fromkeys(filter(None, variants)))


def _with_numeral(
    token: Token, variants: tuple[Pronunciation, ...], follows_name: bool, language: str
) -> tuple[Pronunciation, ...]:
    """espeak-ng says "roman two" for II, and never takes the V of King Henry V for a number."""
    spelling, is_letter = lower(token.text), len(token.text) == 1
    number = roman_number(spelling)
    if not number or (is_letter and not (follows_name and token.text.isupper())):
        return variants
    is_english = is_english_code(language)
    readings = [_say_alone(str(number), language)]
    readings.append(
        _say_alone(english_ordinal(number), language)
        if is_english
        else sum(say(f"{number}. a", language)[:-1], ())
    )
    if not is_letter and len(say(spelling, language)) > len(say(str(number), language)):
        variants = (_say_alone(" ".join(token.text.upper()), language),)  # as in "an IV drip"
    elif not token.text.isupper():  # a word, such as the Italian vi
        return variants
    ordered = [*variants, *readings] if is_letter else [*readings, *variants]
    return tuple(dict.fromkeys(filter(None, ordered)))


@functools.lru_cache(maxsize=1 << 16)
def _is_guess(spelling: str, language: str) -> bool:
    """English has a word list. Elsewhere spelling is trusted, but not numbers, signs or loans."""
    if is_english_code(language):
        return not is_english(spelling)
    if not spelling[0].isalpha() or any(map(str.isdecimal, spelling)):
        return True
    return script_of(spelling) == "LATIN" and espeak.transcribe(spelling, language).switched
