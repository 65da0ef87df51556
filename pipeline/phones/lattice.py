"""The ways to say a transcript, as a graph of phone states."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hmmabn.graph import Graph
from pipeline.phones.records import PAUSE, STATES_PER_PHONE, Alignment, Word

PAUSE_AT_BREAK = 0.5
PAUSE_ELSEWHERE = 0.02
LATER_VARIANT = 0.3  # a pronunciation's weight against its word's first


@dataclass(frozen=True)
class Lattice:
    """Slots that each hold a phone or an optional pause. State 3i + k is state k of slot i."""

    words: tuple[str, ...]
    phones: np.ndarray  # (slots,) index into the inventory
    word_of_slot: np.ndarray  # (slots,) -1 for a pause
    usual: np.ndarray  # the slots of each word's first pronunciation, in order
    topology: Graph  # its weights lack the phones' own transitions

    def graph(self, stay: np.ndarray) -> Graph:
        """The graph for models whose densities have these probabilities of a self-loop."""
        base = self.topology
        stays = stay[base.densities[base.sources]]
        weights = base.log_weights + np.log(
            np.where(base.sources == base.targets, stays, 1 - stays)
        )
        return Graph(
            base.sources, base.targets, weights, base.log_start, base.log_final, base.densities
        )

    def alignment(self, states: np.ndarray, inventory: Sequence[str]) -> Alignment:
        slots, positions = np.divmod(states, STATES_PER_PHONE)
        starts = np.flatnonzero(np.diff(slots, prepend=-1))
        visited = slots[starts]
        return Alignment(
            phones=tuple(inventory[phone] for phone in self.phones[visited]),
            edges=np.append(starts, len(states)),
            words=self.words,
            word_of_phone=self.word_of_slot[visited],
            positions=positions,
        )


def minimum_frames(words: Sequence[Word]) -> int:
    return STATES_PER_PHONE * sum(min(map(len, word.pronunciations)) for word in words)


def build_lattice(words: Sequence[Word], inventory: Sequence[str]) -> Lattice:
    """Any pronunciation of each word, with an optional pause before, between and after."""
    index = {phone: i for i, phone in enumerate(inventory)}
    phones, owners, usual = [index[PAUSE]], [-1], []
    # A link is (from slot, to slot, probability); -1 is the start.
    links = [(-1, 0, PAUSE_AT_BREAK)]
    exits = [(-1, 1 - PAUSE_AT_BREAK), (0, 1.0)]
    for number, word in enumerate(words):
        lasts = []
        for rank, pronunciation in enumerate(word.pronunciations):
            slots = range(len(phones), len(phones) + len(pronunciation))
            weight = LATER_VARIANT if rank else 1.0
            links += [(slot, slots[0], weight * chance) for slot, chance in exits]
            links += [(slot, slot + 1, 1.0) for slot in slots[:-1]]
            phones += [index[phone] for phone in pronunciation]
            owners += [number] * len(slots)
            usual += [] if rank else slots
            lasts.append(slots[-1])
        pause = PAUSE_AT_BREAK if word.break_after or number == len(words) - 1 else PAUSE_ELSEWHERE
        links += [(slot, len(phones), pause) for slot in lasts]
        exits = [*((slot, 1 - pause) for slot in lasts), (len(phones), 1.0)]
        phones.append(index[PAUSE])
        owners.append(-1)
    topology = _expand(np.array(phones), links, exits)
    texts = tuple(word.text for word in words)
    return Lattice(texts, np.array(phones), np.array(owners), np.array(usual, int), topology)


def _expand(
    phones: np.ndarray, links: list[tuple[int, int, float]], exits: list[tuple[int, float]]
) -> Graph:
    """Give each slot its chain of states."""
    last = STATES_PER_PHONE - 1
    states = np.arange(STATES_PER_PHONE * len(phones))
    inner = states[states % STATES_PER_PHONE < last]
    origins, goals, chances = (np.array(column) for column in zip(*links, strict=True))
    opening = origins < 0
    log_start, log_final = np.full((2, len(states)), -np.inf)
    log_start[STATES_PER_PHONE * goals[opening]] = np.log(chances[opening])
    for slot, chance in exits:
        log_final[STATES_PER_PHONE * slot + last] = np.log(chance)
    return Graph(
        np.concatenate([states, inner, STATES_PER_PHONE * origins[~opening] + last]),
        np.concatenate([states, inner + 1, STATES_PER_PHONE * goals[~opening]]),
        np.concatenate([np.zeros(len(states) + len(inner)), np.log(chances[~opening])]),
        log_start,
        log_final,
        densities_of(phones).ravel(),
    )


def densities_of(phones: np.ndarray) -> np.ndarray:
    """(phones, states) the densities of the phones with these places in the inventory."""
    return STATES_PER_PHONE * phones[:, None] + np.arange(STATES_PER_PHONE)
