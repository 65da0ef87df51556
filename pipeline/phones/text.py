"""Transcripts become words with their phones."""

import re

from pipeline.config import Reading
from pipeline.corpus.records import Corpus
from pipeline.phones import espeak
from pipeline.phones.records import Word


def pronounce(corpus: Corpus, reading: Reading) -> tuple[tuple[Word, ...] | None, ...]:
    def word(text: str) -> Word:
        ipa = re.sub(r"[ˈˌ]|\(.*?\)", "", espeak.transcribe(text, corpus.language))
        return Word(text, (tuple(ipa.replace("_", " ").split()),))

    return tuple(
        tuple(map(word, sentence_key(u.text).split())) if u.text else None
        for u in corpus.utterances
    )


def sentence_key(text: str) -> str:
    return " ".join(re.findall(r"[\w']+", text.lower().replace("+", "")))
