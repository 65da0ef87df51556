"""A user's own phone boundaries, on our frame clock."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from pipeline.clock import seconds_to_edges
from pipeline.corpus.records import Utterance
from pipeline.phones.records import Alignment
from pipeline.phones.transcript_graph import even_positions
from pipeline.text.records import PAUSE


def given_alignment(utterance: Utterance, frame_count: int) -> Alignment:
    """Gaps become pauses. A phone too short to hold a frame's centre gets no segment."""
    phones, words = utterance.given_phones or (), utterance.given_words or ()
    times_s = np.array([(phone.start_s, phone.end_s) for phone in phones]).reshape(-1, 2)
    spans = seconds_to_edges(times_s).clip(0, frame_count)
    spans[times_s >= utterance.duration_s - 1e-6] = frame_count
    owner = np.full(frame_count, len(phones))
    for number, (start, end) in enumerate(spans):
        owner[start:end] = number
    edges = np.append(np.flatnonzero(np.diff(owner, prepend=-1)), frame_count)
    segments = owner[edges[:-1]]

    middles_s = times_s.mean(axis=1)
    latest = np.searchsorted([word.start_s for word in words], middles_s, side="right") - 1
    word_ends_s = np.array([*(word.end_s for word in words), 0.0])
    word_of_phone = np.append(np.where(middles_s < word_ends_s[latest], latest, -1), -1)
    labels = [*(phone.label for phone in phones), PAUSE]
    return Alignment(
        phones=tuple(labels[segment] for segment in segments),
        edges=edges,
        words=tuple(word.label for word in words),
        word_of_phone=word_of_phone[segments],
        positions=even_positions(edges),
    )


def split(alignment: Alignment, piece_frames: int) -> Iterator[tuple[slice, Alignment]]:
    """Runs of whole segments, each about so long, with their frames."""
    firsts = np.flatnonzero(np.diff(alignment.edges[:-1] // piece_frames, prepend=-1))
    for first, stop in pairwise([*firsts, len(alignment.phones)]):
        edges, owners = alignment.edges[first : stop + 1], alignment.word_of_phone[first:stop]
        frames = slice(edges[0], edges[-1])
        phones, positions = alignment.phones[first:stop], alignment.positions[frames]
        yield frames, Alignment(phones, edges - edges[0], alignment.words, owners, positions)
