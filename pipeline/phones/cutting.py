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
from pipeline.phones.seeds import seed_classes, seed_table

WINDOW_FRAMES = 2400
PIECE_FRAMES = 800, 1600  # the rest of a window is there to confirm the path up to the cut
WINDOW_PHONES = 600  # half as many again as fast speech holds
WIDEST_SEARCH = 4  # times as much text, while the search is lost
MUMBLED_WORDS = 5
SKIPPED_WORD_FRAMES = 1  # passing over a word costs as much as so many frames outside the text
# What a frame outside the text costs: more than the right text falls short of the best state,
# and less than a wrong one does.
SEED_UNKNOWN_NATS = 0.8
MODEL_UNKNOWN_NATS = 9.0


class Cut(NamedTuple):
    frames: slice
    word_numbers: np.ndarray  # of the words that were heard there


@dataclass(frozen=True)
class Listener:
    """Turns observations into a table over the states of these phones."""

    phones: tuple[str, ...]
    table: Callable[[np.ndarray], np.ndarray]
    unknown_nats: float

    @classmethod
    def untrained(cls, phones: tuple[str, ...]) -> "Listener":
        return cls(phones, partial(seed_table, seed_classes(phones)), SEED_UNKNOWN_NATS)

    @classmethod
    def trained(cls, models: PhoneModels) -> "Listener":
        return cls(models.phones, models.mixtures.log_likelihoods, MODEL_UNKNOWN_NATS)


def cut(listener: Listener, observations: np.ndarray, words: Sequence[Word]) -> list[Cut]:
    """Pieces that tile the frames. Words that were not heard are in none of them."""
    phones_before = np.cumsum([0, *(len(word.pronunciations[0]) for word in words)])
    cuts, start, next_word, width = [], 0, 0, 1
    steps = range(0, len(observations), PIECE_FRAMES[0])
    for step in with_progress(steps, "Following the text", len(steps)):
        if start >= min(step + steps.step, len(observations)):
            continue
        window = observations[start : start + WINDOW_FRAMES]
        stop_word = np.searchsorted(phones_before, phones_before[next_word] + width * WINDOW_PHONES)
        lattice = build_lattice(words[next_word:stop_word], listener.phones)
        table = admit_unknown_sounds(listener.table(window), listener.unknown_nats)
        path = viterbi(lattice.open_ended(SKIPPED_WORD_FRAMES * listener.unknown_nats), table)
        found = lattice.alignment(path.states)
        length = _cutting_point(found) if start + len(window) < len(observations) else len(window)
        owners = found.word_of_phone[found.edges[:-1] < length]
        heard = next_word + np.unique(owners[owners >= 0])
        end = len(words) if start + length == len(observations) else heard.max(initial=0)
        filled = _fill_gaps(heard, next_word, end)
        if minimum_frames([words[number] for number in filled]) <= length:
            heard = filled
        cuts.append(Cut(slice(start, start + length), heard))
        start, next_word = start + length, max(next_word, heard.max(initial=-1) + 1)
        lost = np.diff(found.edges)[found.word_of_phone >= 0].sum() < len(window) / 3
        width = WIDEST_SEARCH if lost else 1
    return cuts


def _fill_gaps(heard: np.ndarray, first: int, stop: int) -> np.ndarray:
    """Put back short runs of words that the search passed over: they were more likely mumbled."""
    gaps = (range(a + 1, b) for a, b in pairwise([first - 1, *heard, stop]))
    return np.array(sorted(chain(heard, *(gap for gap in gaps if len(gap) <= MUMBLED_WORDS))), int)


def _cutting_point(found: Alignment) -> int:
    """The middle of the longest pause at a fitting distance, or else the start of a word."""
    starts, ends = found.edges[:-1].clip(*PIECE_FRAMES), found.edges[1:].clip(*PIECE_FRAMES)
    pauses = np.where(found.word_of_phone < 0, ends - starts, 0)
    if pauses.max() >= 2 * STATES_PER_PHONE:
        return int(starts[pauses.argmax()] + pauses.max() // 2)
    word_starts = found.edges[1:-1][np.diff(found.word_of_phone) != 0]
    return int(min(word_starts[word_starts >= PIECE_FRAMES[0]], default=found.edges[-1]))
