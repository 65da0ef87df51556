import functools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.config import Reading
from pipeline.text import matching
from pipeline.text.articulation import phone_distances
from pipeline.text.pronouncing import pronounce


def completed(folder, text, labels):
    folder.audio("a.wav", seconds=3)
    folder.file("a.txt", text)
    rows = [f"{(k + 1) / 8} 125 {label}\n" for k, label in enumerate(labels.split())]
    folder.file("a.lab", "".join(["#\n", *rows]))
    corpus = folder.read()
    return matching.with_transcripts(corpus, pronounce(corpus, Reading())).utterances[0]


def test_phones_find_their_words_despite_extra_and_missing_ones(folder):
    utterance = completed(folder, "Last night, an apple", "l ae s n ay tcl t pau q ax n ae p el")
    assert [(8 * start_s, 8 * end_s, word) for start_s, end_s, word in utterance.given_words] == [
        *[(0, 3, "Last"), (3, 7, "night"), (8, 11, "an"), (11, 14, "apple")]
    ]


def test_another_sentences_words_are_not_forced_on_them(folder):
    assert completed(folder, "Who goes home", "l ae s t n ay t").given_words is None


def test_an_unknown_label_is_modelled_as_the_phone_that_it_replaces(folder):
    utterance = completed(folder, "she shall ship fish", "sch iː sch æ l sch ɪ p f ɪ sch")
    assert (utterance.given_labels[0].text, utterance.given_phones[0].label) == ("sch", "ʃ")


phones = st.lists(st.sampled_from(["p", "b", "s", "a", "i", "n"]), min_size=1, max_size=7)


@settings(derandomize=True, deadline=None, database=None)
@given(phones, phones)
def test_the_edit_is_the_cheapest(first, second):
    swaps, gap = phone_distances(first, second), matching._GAP_COST

    @functools.cache
    def least(i, j):
        if not (i and j):
            return gap * (i + j)
        return min(
            least(i - 1, j - 1) + swaps[i - 1, j - 1], min(least(i - 1, j), least(i, j - 1)) + gap
        )

    places, cost = matching.cheapest_edit(first, second)
    gaps = len(first) + len(second) - 2 * len(places)
    assert cost == pytest.approx(least(len(first), len(second)))
    assert cost == pytest.approx(gap * gaps + sum(swaps[pair] for pair in places.items()))
