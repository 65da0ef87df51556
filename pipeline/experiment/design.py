"""What the study compares, and on which sentences."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from pipeline.config import Settings, assigned, load_settings
from pipeline.corpus.records import Corpus, Utterance
from pipeline.errors import InputError
from pipeline.text.pronouncing import sentence_key
from pipeline.training.clustering import spread
from pipeline.training.dtw import same_sentences

PRESETS, TRAININGS = ("default", "gmm", "joint"), ("viterbi", "baum-welch")
HELD_OUT_ONE_IN, FEWEST_HELD_OUT, MOST_HELD_OUT = 5, 3, 40  # utterances of each speaker


class Split(NamedTuple):
    train: Corpus
    test: Corpus


def conditions(base: Settings, transcribed: bool = True) -> dict[str, Settings]:
    """By name. The others are compared with the first. Only transcripts train phone HMMs."""
    usual = Settings()
    if base.encoder or base.method != usual.method or base.phones.training != usual.phones.training:
        raise InputError("The study chooses method, encoder and phones.training. Leave them out.")
    return {
        f"{preset}-{training}": assigned(
            base, [f"method={load_settings(preset).method}", f"phones.training={training}"]
        )
        for preset, training in product(PRESETS, TRAININGS if transcribed else TRAININGS[:1])
    }


def hold_out(source: Corpus, target: Corpus, by_name: bool) -> tuple[Split, Split]:
    """The test sentences are ones that both read, where there are enough of those."""
    count = min(_spare(source), _spare(target), MOST_HELD_OUT)
    shared = np.array(same_sentences(source, target, by_name))
    if len(shared) >= FEWEST_HELD_OUT:
        chosen = spread(shared, count).T
    else:
        chosen = np.array([spread(np.arange(len(c.utterances)), count) for c in (source, target)])
    ours, theirs = (
        tuple(corpus.utterances[k] for k in np.unique(numbers))
        for corpus, numbers in zip((source, target), chosen, strict=True)
    )
    return _split(source, ours, theirs), _split(target, theirs, ours)


def _spare(corpus: Corpus) -> int:
    if (count := len(corpus.utterances) // HELD_OUT_ONE_IN) < FEWEST_HELD_OUT:
        raise InputError(
            f"{corpus.root} has {len(corpus.utterances)} utterance(s), and the study needs "
            f"{FEWEST_HELD_OUT * HELD_OUT_ONE_IN} to hold some out. Give a file for each sentence."
        )
    return count


def _split(corpus: Corpus, test: tuple[Utterance, ...], others: tuple[Utterance, ...]) -> Split:
    """No other reading of either speaker's test sentences is trained on."""
    unseen = {sentence_key(each.text or "") for each in test + others} - {""}
    train = tuple(
        each
        for each in corpus.utterances
        if each not in test and sentence_key(each.text or "") not in unseen
    )
    return Split(replace(corpus, utterances=train), replace(corpus, utterances=test))
