"""A word with its phones."""

from dataclasses import dataclass

from pipeline.corpus.records import Label

PAUSE = ""  # the phone of silence


@dataclass(frozen=True)
class Word:
    text: str
    pronunciations: tuple[tuple[str, ...], ...]  # IPA phones without stress; the likeliest first
    guessed: bool = False  # spelt out or expanded by rule, so worth showing to the user
    break_after: bool = False  # punctuation follows
    labels: tuple[tuple[Label, ...], ...] = ()  # how each pronunciation is written for the user
    unlisted: bool = False  # the user gave a lexicon, which lacks it
    parts: tuple["Word", ...] = ()  # of a timed interval, which may hold several: "New York"

    def written(self, variant: int = 0) -> tuple[str, ...]:
        if not self.labels:
            return self.pronunciations[variant]
        return tuple(label.text for label in self.labels[variant])


Sentences = tuple[tuple[Word, ...] | None, ...]  # for each utterance; None without a transcript
