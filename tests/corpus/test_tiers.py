"""Which tiers are taken for speech, where their names do not say."""

import pytest

from pipeline.errors import InputError

WORDS = [(0.5, 1.0, "the"), (1.0, 1.5, "cat"), (2.5, 3.0, "we"), (3.0, 3.5, "left")]
ANN, BOB = [(0.4, 1.6, "The cat.")], [(2.4, 3.6, "We left.")]
WHOLE = {"a": "The cat. We left."}


@pytest.mark.parametrize(
    ("tiers", "texts"),
    [
        ({"VOT": [(1.0, 1.05, "vot")], "quality": [(0.5, 3.5, "creaky voice")]}, WHOLE),
        ({"target": WORDS[1:2]}, WHOLE),
        ({"words": WORDS, "Deutsch": [(0.4, 3.6, "Die Katze. Wir gingen.")]}, WHOLE),
        ({"words": WORDS, "focus": ANN}, WHOLE),
        ({"words": WORDS, "Mary": ANN + BOB}, {"a#1": "The cat.", "a#2": "We left."}),
        ({"ortho": [*WORDS[:3], (3.0, 3.5, "laughed")]}, {"a": "the cat we laughed"}),
    ],
    ids=["remarks", "a few words", "a translation", "a phrase", "sentences", "corrected"],
)
def test_another_name_counts_only_if_it_says_the_transcript(folder, tiers, texts):
    folder.audio("a.wav", seconds=4)
    folder.file("a.txt", WHOLE["a"])
    folder.textgrid("a.TextGrid", tiers, 4)
    assert folder.texts() == texts


@pytest.mark.parametrize(
    "tiers",
    [
        {"Ann": ANN, "Bob": BOB, "words": WORDS},
        {"Ann": ANN, "Bob": BOB, "Bob - words": WORDS[2:]},
        {"words": WORDS[:2], "Bob - words": WORDS[2:]},
    ],
)
def test_speakers_are_still_never_blended(folder, tiers):
    folder.audio("a.wav", seconds=4)
    folder.textgrid("a.TextGrid", tiers, 4)
    with pytest.raises(InputError, match="2 speakers"):
        folder.read()
    (utterance,) = folder.read(speaker="Bob").utterances
    assert [word.label for word in utterance.given_words] == ["we", "left"]


def test_trigraphs_in_words_are_letters(folder):
    folder.audio("a.wav", seconds=4)
    folder.textgrid("a.TextGrid", {"words": [(0.5, 1.0, r"sch\o" '"n')]}, 4)
    assert folder.texts() == {"a": "schön"}
