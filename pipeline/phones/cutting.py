"""Cutting a long recording and its transcript into pieces, by a search in a moving window."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from hmmabn.inference import viterbi
from pipeline.parallel import with_progress
from pipeline.phones.general import GeneralModels
from pipeline.phones.models import PhoneModels
from pipeline.phones.pieces import admit_unknown_sounds
from pipeline.phones.records import Alignment
from pipeline.phones.seeds import seed_table
from pipeline.phones.transcript_graph import minimum_frames, transcript_graph
from pipeline.text.records import Word

WINDOW_FRAMES = 2400
PIECE_FRAMES = 800, 1600  # the rest of a window is there to confirm the path up to the cut
# The text searched, in phones around the next word: as a rule, and once the search is lost.
NEAR_PHONES = -200, 600
FAR_PHONES = -1000, 1500
MUMBLED_WORDS = 5
CONVINCING_SHARE = 0.3  # of the most that a window can gain over being outside the text


class Costs(NamedTuple):
    """What the search pays, in nats of its acoustic model's table."""

    outside: float  # a frame: more than the right text falls short of the best state, as a rule
    skip: float  # for each word that is passed over
    jump: float  # for beginning a window at another word than the next


SEED_COSTS = Costs(outside=1.5, skip=10.0, jump=30.0)
MODEL_COSTS = Costs(outside=6.0, skip=35.0, jump=250.0)


class Cut(NamedTuple):
    frames: slice
    word_numbers: np.ndarray  # of the words that were heard there


@dataclass(frozen=True)
class AcousticModel:
    """Turns observations into a table over the states of these phones."""

    phones: tuple[str, ...]
    states: int  # of each
    table: Callable[[np.ndarray], np.ndarray]
    costs: Costs
    reaches: tuple[tuple[int, int], ...]  # tried in turn, until one convinces

    @classmethod
    def untrained(cls, phones: tuple[str, ...], states: int) -> "AcousticModel":
        """Seeds find some text in any speech, so they always search far."""
        table = partial(seed_table, phones, states=states)
        return cls(phones, states, table, SEED_COSTS, (FAR_PHONES,))

    @classmethod
    def trained(cls, models: PhoneModels) -> "AcousticModel":
        table = partial(_widened, models.mixtures.log_likelihoods, models.states)
        return cls(models.phones, models.states, table, MODEL_COSTS, (NEAR_PHONES, FAR_PHONES))

    @classmethod
    def general(cls, phones: tuple[str, ...], states: int) -> "AcousticModel":
        """This one observes the encoder's output."""
        table = partial(_widened, GeneralModels.covering(phones, states).log_likelihoods, states)
        return cls(phones, states, table, MODEL_COSTS, (NEAR_PHONES, FAR_PHONES))


class _Hearing(NamedTuple):
    """A word heard in a piece, at the end of the best run of earlier words in earlier places."""

    word: int
    piece: int
    total_nats: float
    previous: int  # index of the hearing before it in that run


def cut(
    acoustic_model: AcousticModel, observations: np.ndarray, words: Sequence[Word]
) -> list[Cut]:
    """Pieces that tile the frames. Each word is in one of them, in order, or was not heard.

    A lost search hears words in wrong places too. The run with the most evidence in all is kept.
    """
    phones_before = np.cumsum([0, *(len(word.pronunciations[0]) for word in words)])
    hearings, leaders = [_Hearing(-1, -1, 0.0, 0)], [0]
    edges, next_word = [0], 0
    steps = range(0, len(observations), PIECE_FRAMES[0])
    for step in with_progress(steps, "Following the text", len(steps)):
        start = edges[-1]
        if start >= min(step + steps.step, len(observations)):
            continue
        table = acoustic_model.table(observations[start : start + WINDOW_FRAMES])
        for reach in acoustic_model.reaches:
            first, stop = np.searchsorted(phones_before, phones_before[next_word] + reach)
            found, gains = _search(acoustic_model, table, words[first:stop], next_word - first)
            if convincing := gains.mean() > CONVINCING_SHARE * acoustic_model.costs.outside:
                break
        last = start + len(table) == len(observations)
        length = len(table) if last else _cutting_point(found, acoustic_model.states)
        owners = found.word_of_phone[found.edges[:-1] < length]
        heard = first + np.unique(owners[owners >= 0])
        filled = _fill_gaps(heard, next_word, len(words) if last else 0)
        if minimum_frames([words[number] for number in filled], acoustic_model.states) <= length:
            heard = filled
        piece, gain = len(edges) - 1, max(gains[:length].sum(), 1.0)
        for word in heard.tolist():
            _note(hearings, leaders, word, piece, gain / len(heard))
        if len(heard) and (convincing or heard[0] == next_word):
            next_word = heard[-1] + 1
        edges.append(start + length)

    kept: list[list[int]] = [[] for _ in edges[1:]]
    hearing = hearings[leaders[-1]]
    while hearing.word >= 0:
        kept[hearing.piece].insert(0, hearing.word)
        hearing = hearings[hearing.previous]
    spans = zip(pairwise(edges), kept, strict=True)
    return [Cut(slice(*span), np.array(numbers, int)) for span, numbers in spans]


def _note(hearings: list[_Hearing], leaders: list[int], word: int, piece: int, nats: float) -> None:
    """Add a hearing. `leaders` indexes, in word order, those that beat all of earlier words."""
    place = stop = bisect_left(leaders, word, key=lambda index: hearings[index].word)
    total_nats = hearings[leaders[place - 1]].total_nats + nats
    hearings.append(_Hearing(word, piece, total_nats, leaders[place - 1]))
    while stop < len(leaders) and hearings[leaders[stop]].total_nats <= total_nats:
        stop += 1
    if stop == len(leaders) or hearings[leaders[stop]].word > word:
        leaders[place:stop] = [len(hearings) - 1]


def _search(
    acoustic_model: AcousticModel, table: np.ndarray, words: Sequence[Word], expected_word: int
) -> tuple[Alignment, np.ndarray]:
    """The best path, and for each frame the nats by which it beats being outside the text."""
    transcript = transcript_graph(words, acoustic_model.phones, acoustic_model.states)
    graph = transcript.for_searching(
        expected_word, acoustic_model.costs.jump, acoustic_model.costs.skip
    )
    states = viterbi(graph, table).states
    shortfalls = table.max(axis=1) - table[np.arange(len(table)), graph.densities[states]]
    return transcript.alignment(states), acoustic_model.costs.outside - shortfalls


def _widened(
    table: Callable[[np.ndarray], np.ndarray], states: int, observations: np.ndarray
) -> np.ndarray:
    return admit_unknown_sounds(table(observations), states, MODEL_COSTS.outside)


def _cutting_point(found: Alignment, states: int) -> int:
    """The middle of the longest pause at a fitting distance, or else the start of a word."""
    starts, ends = found.edges[:-1].clip(*PIECE_FRAMES), found.edges[1:].clip(*PIECE_FRAMES)
    pauses = np.where(found.word_of_phone < 0, ends - starts, 0)
    if pauses.max() >= 2 * states:
        return int(starts[pauses.argmax()] + pauses.max() // 2)
    word_starts = found.edges[1:-1][np.diff(found.word_of_phone) != 0]
    return int(min(word_starts[word_starts >= PIECE_FRAMES[0]], default=found.edges[-1]))


def _fill_gaps(heard: np.ndarray, first: int, stop: int) -> np.ndarray:
    """Put back short runs of words that the search passed over: they were more likely mumbled."""
    gaps = (range(before + 1, after) for before, after in pairwise([first - 1, *heard, stop]))
    return np.array(sorted(chain(heard, *(gap for gap in gaps if len(gap) <= MUMBLED_WORDS))), int)
