"""Transcripts become words with their phones."""

import dataclasses
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, product
from pathlib import Path

from pipeline import espeak, limits
from pipeline.config import Reading
from pipeline.corpus import alphabets, ipa
from pipeline.corpus.alphabets import Alphabet
from pipeline.corpus.locales import is_english_code
from pipeline.corpus.records import Corpus, Label, Utterance
from pipeline.errors import InputError
from pipeline.text.language import check_text_language, script_of
from pipeline.text.lexicon import Lexicon, is_english, read_lexicon
from pipeline.text.records import Sentences, Word
from pipeline.text.spelling import (
    Token,
    english_ordinal,
    english_readings,
    lower,
    roman_number,
    split_words,
)

Pronunciation = tuple[Label, ...]  # our phones, with their stress

_MAX_PHRASE_WORDS = 30
_MAX_JOINED_VARIANTS = 8
_QUOTES = "'"


@dataclass(frozen=True)
class _Pronouncer:
    language: str
    lexicon: Lexicon
    wanted: Alphabet | None  # None: as the lexicon writes

    def words(self, sentence: list[Token]) -> Iterator[Word]:
        """One for each token, with no pronunciation where there is nothing to say."""
        capitals_matter = not "".join(token.text for token in sentence).isupper()
        for phrase in _phrases(sentence):
            in_context = _say_together([lower(token.text) for token in phrase], self.language)
            follows_name = [False, False, *(token.text.istitle() for token in phrase[1:])]
            for token, connected, is_titled in zip(phrase, in_context, follows_name, strict=False):
                if lower(token.text) in self.lexicon.entries:
                    word = self._listed(token)
                else:
                    is_acronym = capitals_matter and len(token.text) > 1 and token.text.isupper()
                    word = self._by_rule(token, connected, is_acronym, is_titled)
                yield dataclasses.replace(word, break_after=bool(token.punctuation.strip(_QUOTES)))

    def _listed(self, token: Token) -> Word:
        variants = [
            alphabets.read_labels(labels, alphabet, self.language, self.wanted)
            for labels, alphabet in self.lexicon.entries[lower(token.text)]
        ]
        labels: dict[tuple[str, ...], tuple[Label, ...]] = {}
        for variant in variants:  # the models cannot tell apart those that differ only in stress
            phones, written = zip(*variant, strict=True)
            labels.setdefault(phones, written)
        return Word(token.text, tuple(labels), labels=tuple(labels.values()))

    def _by_rule(
        self, token: Token, connected: Pronunciation, is_acronym: bool, is_titled: bool
    ) -> Word:
        variants = _variants(token, connected, is_acronym, self.language)
        variants = _with_numeral(token, variants, is_titled, self.language)
        alphabet = self.wanted or self.lexicon.alphabet
        # Of variants with the same phones, the later is the word alone, with its lexical stress.
        labels = {
            tuple(phone.text for phone in variant): _written(variant, alphabet)
            for variant in variants
        }
        if not labels:
            return Word(token.text, ())
        return Word(
            token.text,
            tuple(labels),
            guessed=is_acronym or _is_guess(lower(token.text), self.language),
            labels=tuple(labels.values()),
            unlisted=bool(self.lexicon.entries),
        )


def pronounce(corpus: Corpus, reading: Reading) -> Sentences:
    """A Word for each written word of each utterance; None where there is nothing to say.

    Where the user has timed the words but not their phones, there is one for each interval.
    """
    espeak.check_language(corpus.language)
    lexicon = Lexicon()
    if reading.lexicon:
        lexicon = read_lexicon(Path(reading.lexicon).expanduser(), reading.encoding)
    sentences = [_tokens(utterance) for utterance in corpus.utterances]
    spellings = (lower(token.text) for parts in sentences for token in chain(*parts))
    check_text_language(corpus, [word for word in spellings if word not in lexicon.entries])
    pronouncer = _Pronouncer(corpus.language, lexicon, reading.phones)
    pronounced = []
    for utterance, parts in zip(corpus.utterances, sentences, strict=True):
        words = pronouncer.words(list(chain(*parts)))
        if labels := _timed_words(utterance):
            found = [
                _joined(label, list(islice(words, len(part))))
                for label, part in zip(labels, parts, strict=True)
            ]
        else:
            found = [word for word in words if word.pronunciations]
        pronounced.append(tuple(found) if any(word.pronunciations for word in found) else None)
    return tuple(pronounced)


def sentence_key(text: str) -> str:
    """Equal for the same sentence, whatever its case, spacing and punctuation."""
    letters = "".join(token.text for token in split_words(text)).casefold()
    return letters.translate(str.maketrans("ё", "е", "'-."))


@functools.lru_cache(maxsize=1 << 16)
def say(text: str, language: str) -> tuple[Pronunciation, ...]:
    """The phones of each word that espeak-ng speaks for a text."""
    words = (ipa.tidy(word, language) for word in espeak.transcribe(text, language).words)
    return tuple(filter(None, words))


@functools.lru_cache(maxsize=1 << 16)
def _written(variant: Pronunciation, alphabet: Alphabet) -> tuple[Label, ...]:
    return tuple(alphabets.written(phone, alphabet) for phone in variant)


def _timed_words(utterance: Utterance) -> list[str]:
    return [] if utterance.given_phones else [word.label for word in utterance.given_words or ()]


def _tokens(utterance: Utterance) -> list[list[Token]]:
    """Those of each timed word, or all those of the transcript."""
    parts = [split_words(text) for text in _timed_words(utterance) or [utterance.text or ""]]
    if any(len(token.text) > limits.MAX_WORD_CHARACTERS for token in chain(*parts)):
        raise InputError(
            f"{utterance.path}: its transcript has a word of over {limits.MAX_WORD_CHARACTERS} "
            "characters; put spaces between the words"
        )
    return parts


def _joined(label: str, words: list[Word]) -> Word:
    """The words of one interval, such as "New York", as one."""
    words = [word for word in words if word.pronunciations]
    if not words:
        return Word(label, ())

    def combined(choices: list[tuple]) -> tuple:
        return tuple(tuple(chain(*one)) for one in islice(product(*choices), _MAX_JOINED_VARIANTS))

    return Word(
        label,
        combined([word.pronunciations for word in words]),
        guessed=any(word.guessed for word in words),
        break_after=words[-1].break_after,
        labels=combined([word.labels for word in words]),
        unlisted=any(word.unlisted for word in words),
        parts=tuple(words),
    )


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


def _with_main_stress(word: Pronunciation) -> Pronunciation:
    """espeak-ng leaves "he" and "had" weak even alone. A dictionary stresses their full vowel."""
    full = [phone for phone in word if phone.stress is not None and phone.text not in ipa.SCHWAS]
    if not full or any(phone.stress == 1 for phone in full):
        return word
    place = word.index(max(full, key=lambda phone: phone.stress or 0))
    return (*word[:place], word[place]._replace(stress=1), *word[place + 1 :])


def _variants(
    token: Token, connected: Pronunciation, is_acronym: bool, language: str
) -> tuple[Pronunciation, ...]:
    spelling = lower(token.text)
    variants = [connected]
    is_lone_consonant = len(spelling) == len(connected) == 1 and not ipa.is_vowel(connected[0].text)
    if not is_lone_consonant:  # alone, Russian в would be the letter's name
        variants.append(_with_main_stress(_say_alone(spelling, language)))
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
