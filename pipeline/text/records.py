"""A word with its phones."""

from dataclasses import dataclass

PAUSE = ""  # the phone of silence


@dataclass(frozen=True)
class Word:
    text: str
    pronunciations: tuple[tuple[str, ...], ...]  # IPA phones without stress; the likeliest first
    guessed: bool = False  # spelt out or expanded by rule, so worth showing to the user
    break_after: bool = False  # punctuation follows


Sentences = tuple[tuple[Word, ...] | None, ...]  # for each utterance; None without a transcript
