"""The ways to say a transcript, as a graph of phone states."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hmmabn.graph import Graph
from pipeline.phones.records import Alignment
from pipeline.text.records import PAUSE, Word

STAY = 0.65  # every state's self-loop: learning it for each state gave worse boundaries
PAUSE_AT_BREAK = 0.5
PAUSE_ELSEWHERE = 0.02
LATER_VARIANT = 0.3  # a pronunciation's weight against its word's first

_START = -1


@dataclass(frozen=True)
class TranscriptGraph:
    """Slots that each hold a phone or an optional pause. Each has `states` states in a row."""

    words: tuple[str, ...]
    phones: tuple[str, ...]  # (slots,)
    word_of_slot: np.ndarray  # (slots,) -1 for a pause
    graph: Graph

    @property
    def states(self) -> int:
        return self.graph.state_count // len(self.phones)

    def alignment(self, path: np.ndarray) -> Alignment:
        slots, positions = np.divmod(path, self.states)
        starts = np.flatnonzero(np.diff(slots, prepend=-1))
        return Alignment(
            phones=tuple(self.phones[slot] for slot in slots[starts].tolist()),
            edges=np.append(starts, len(path)),
            words=self.words,
            word_of_phone=self.word_of_slot[slots[starts]],
            positions=positions,
        )

    def for_searching(self, expected_word: int, jump_nats: float, skip_nats: float) -> Graph:
        """A path may stop anywhere and, at a cost, pass over words or begin at another word."""
        graph = self.graph
        # The last state of each pause. There is one before each word.
        pauses = self.states * (np.flatnonzero(self.word_of_slot < 0) + 1) - 1
        log_start = np.full(graph.state_count, -np.inf)
        log_start[pauses] = -jump_nats
        log_start[pauses[expected_word]] = 0.0
        return Graph(
            np.append(graph.sources, pauses[:-1]),
            np.append(graph.targets, pauses[1:]),
            np.append(graph.log_weights, np.full(len(self.words), -skip_nats)),
            log_start,
            densities=graph.densities,
        )


def minimum_frames(words: Sequence[Word], states: int) -> int:
    return states * sum(min(map(len, word.pronunciations)) for word in words)


def transcript_graph(
    words: Sequence[Word], inventory: Sequence[str], states: int
) -> TranscriptGraph:
    """Any pronunciation of each word, with an optional pause before, between and after."""
    phones, owners = [PAUSE], [-1]
    links = [(_START, 0, PAUSE_AT_BREAK)]  # from slot, to slot, probability
    exits = [(_START, 1 - PAUSE_AT_BREAK), (0, 1.0)]
    for number, word in enumerate(words):
        lasts = []
        for rank, pronunciation in enumerate(word.pronunciations):
            slots = range(len(phones), len(phones) + len(pronunciation))
            weight = LATER_VARIANT if rank else 1.0
            links += [(slot, slots[0], weight * chance) for slot, chance in exits]
            links += [(slot, slot + 1, 1.0) for slot in slots[:-1]]
            phones += pronunciation
            owners += [number] * len(slots)
            lasts.append(slots[-1])
        pause = PAUSE_AT_BREAK if word.break_after or number == len(words) - 1 else PAUSE_ELSEWHERE
        links += [(slot, len(phones), pause) for slot in lasts]
        exits = [*((slot, 1 - pause) for slot in lasts), (len(phones), 1.0)]
        phones.append(PAUSE)
        owners.append(-1)
    graph = expand(phone_numbers(phones, inventory), links, exits, states)
    return TranscriptGraph(
        tuple(word.text for word in words), tuple(phones), np.array(owners), graph
    )


def expand(
    phones: np.ndarray,
    links: list[tuple[int, int, float]],
    exits: list[tuple[int, float]],
    states: int,
) -> Graph:
    """Give each slot its phone's chain of states."""
    every, last = np.arange(states * len(phones)), states - 1
    inner = every[every % states < last]
    origins, goals, chances = (np.array(column) for column in zip(*links, strict=True))
    opening = origins == _START
    log_start, log_final = np.full((2, len(every)), -np.inf)
    log_start[states * goals[opening]] = np.log(chances[opening])
    for slot, chance in exits:
        if slot != _START:
            log_final[states * slot + last] = np.log(chance)
    moves = (1 - STAY) * np.append(np.ones(len(inner)), chances[~opening])
    return Graph(
        np.concatenate([every, inner, states * origins[~opening] + last]),
        np.concatenate([every, inner + 1, states * goals[~opening]]),
        np.log(np.append(np.full(len(every), STAY), moves)),
        log_start,
        log_final,
        states * phones.repeat(states) + every % states,
    )


def phone_numbers(phones: Sequence[str], inventory: Sequence[str]) -> np.ndarray:
    places = {phone: place for place, phone in enumerate(inventory)}
    return np.array([places[phone] for phone in phones])


def frame_densities(alignment: Alignment, inventory: Sequence[str], states: int) -> np.ndarray:
    """(frames,) the density that each frame is aligned to."""
    phones = phone_numbers(alignment.phones, inventory).repeat(np.diff(alignment.edges))
    return states * phones + alignment.positions


def even_positions(edges: np.ndarray, states: int) -> np.ndarray:
    """(frames,) each segment shared equally among its states."""
    lengths = np.diff(edges)
    into_segment = np.arange(edges[-1]) - edges[:-1].repeat(lengths)
    return states * (2 * into_segment + 1) // (2 * lengths.repeat(lengths))
