"""Cutting a long recording and its transcript into pieces, by a search in a moving window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from hmmabn.inference import viterbi
from pipeline.parallel import with_progress
from pipeline.phones.lattice import build_lattice, minimum_frames
from pipeline.phones.models import PhoneModels
from pipeline.phones.pieces import admit_unknown_sounds
from pipeline.phones.records import STATES_PER_PHONE, Alignment, Word
from pipeline.phones.seeds import seed_table

WINDOW_FRAMES = 2400
PIECE_FRAMES = 800, 1600  # the rest of a window is there to confirm the path up to the cut
# The text searched, in phones around the next word: as a rule, and once the search is lost.
NEAR_PHONES = -200, 600
FAR_PHONES = -1000, 1500
MUMBLED_WORDS = 5
# More than a frame of the right text falls short of the best state, and less than a wrong one.
OUTSIDE_TEXT_NATS = 6.0


class Cut(NamedTuple):
    frames: slice
    word_numbers: np.ndarray  # of the words that were heard there


@dataclass(frozen=True)
class Listener:
    """Turns observations into a table over the states of these phones."""

    phones: tuple[str, ...]
    table: Callable[[np.ndarray], np.ndarray]
    jump_nats: float  # for beginning a window at another word than the next
    skip_nats: float  # for each word that is passed over
    reaches: tuple[tuple[int, int], ...]  # tried in turn, until words fill half of the window

    @classmethod
    def untrained(cls, phones: tuple[str, ...]) -> "Listener":
        """Seeds find some text in any speech, so they cannot tell when they are lost."""
        return cls(phones, partial(seed_table, phones), 30.0, 10.0, (FAR_PHONES,))

    @classmethod
    def trained(cls, models: PhoneModels) -> "Listener":
        return cls(
            models.phones, partial(_trained_table, models), 250.0, 35.0, (NEAR_PHONES, FAR_PHONES)
        )


def cut(listener: Listener, observations: np.ndarray, words: Sequence[Word]) -> list[Cut]:
    """Pieces that tile the frames. Each word is in one of them, in order, or was not heard."""
    phones_before = np.cumsum([0, *(len(word.pronunciations[0]) for word in words)])
    piece_of_word = np.full(len(words), -1)
    edges, next_word = [0], 0
    steps = range(0, len(observations), PIECE_FRAMES[0])
    for step in with_progress(steps, "Following the text", len(steps)):
        start = edges[-1]
        if start >= min(step + steps.step, len(observations)):
            continue
        table = listener.table(observations[start : start + WINDOW_FRAMES])
        for reach in listener.reaches:
            first, stop = np.searchsorted(phones_before, phones_before[next_word] + reach)
            lattice = build_lattice(words[first:stop], listener.phones)
            graph = lattice.for_searching(next_word - first, listener.jump_nats, listener.skip_nats)
            found = lattice.alignment(viterbi(graph, table).states)
            if np.diff(found.edges)[found.word_of_phone >= 0].sum() > len(table) / 2:
                break
        last = start + len(table) == len(observations)
        length = len(table) if last else _cutting_point(found)
        owners = found.word_of_phone[found.edges[:-1] < length]
        heard = first + np.unique(owners[owners >= 0])
        filled = _fill_gaps(heard, next_word, len(words) if last else 0)
        if minimum_frames([words[number] for number in filled]) <= length:
            heard = filled
        if len(heard):
            piece_of_word[heard[0] : next_word] = -1  # the search had run ahead
            piece_of_word[heard], next_word = len(edges) - 1, heard[-1] + 1
        edges.append(start + length)
    return [
        Cut(slice(*span), np.flatnonzero(piece_of_word == piece))
        for piece, span in enumerate(pairwise(edges))
    ]


def _trained_table(models: PhoneModels, observations: np.ndarray) -> np.ndarray:
    return admit_unknown_sounds(models.mixtures.log_likelihoods(observations), OUTSIDE_TEXT_NATS)


def _cutting_point(found: Alignment) -> int:
    """The middle of the longest pause at a fitting distance, or else the start of a word."""
    starts, ends = found.edges[:-1].clip(*PIECE_FRAMES), found.edges[1:].clip(*PIECE_FRAMES)
    pauses = np.where(found.word_of_phone < 0, ends - starts, 0)
    if pauses.max() >= 2 * STATES_PER_PHONE:
        return int(starts[pauses.argmax()] + pauses.max() // 2)
    word_starts = found.edges[1:-1][np.diff(found.word_of_phone) != 0]
    return int(min(word_starts[word_starts >= PIECE_FRAMES[0]], default=found.edges[-1]))


def _fill_gaps(heard: np.ndarray, first: int, stop: int) -> np.ndarray:
    """Put back short runs of words that the search passed over: they were more likely mumbled."""
    gaps = (range(before + 1, after) for before, after in pairwise([first - 1, *heard, stop]))
    return np.array(sorted(chain(heard, *(gap for gap in gaps if len(gap) <= MUMBLED_WORDS))), int)
