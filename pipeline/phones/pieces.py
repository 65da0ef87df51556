"""Stretches of speech short enough to align in one go, and the chunks in which they are worked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hmmabn.inference import viterbi
from pipeline.phones.evidence import Evidence
from pipeline.phones.records import Alignment
from pipeline.phones.transcript_graph import TranscriptGraph
from pipeline.text.records import PAUSE

LONGEST_PIECE_FRAMES = 4000
CHUNK_FRAMES = 3000
FEWEST_CHUNKS = 10
UNKNOWN_SOUND_NATS = 20.0  # a frame, under the best state's likelihood


@dataclass(frozen=True)
class Piece:
    """A short utterance, or part of a long one."""

    utterance: int
    observations: np.ndarray
    text: TranscriptGraph | Alignment  # an alignment where the user has given one
    word_numbers: np.ndarray  # (words,) the places of its words in the utterance
    word_of_frame: np.ndarray | None = (
        None  # such a place or -1, where the user has timed the words
    )


class Result(NamedTuple):
    alignment: Alignment
    evidence: Evidence


def align_piece(piece: Piece, table: np.ndarray) -> Alignment:
    if isinstance(piece.text, Alignment):
        return piece.text
    return piece.text.alignment(viterbi(piece.text.graph, table).states)


def align_within_words(piece: Piece, table: np.ndarray) -> Alignment:
    """The same, but where the user has timed the words, no phone leaves its own."""
    text = piece.text
    if piece.word_of_frame is None or isinstance(text, Alignment):
        return align_piece(piece, table)
    word_of_state = np.append(piece.word_numbers, -1)[text.word_of_slot].repeat(text.states)
    allowed = piece.word_of_frame[:, None] == word_of_state
    by_state = np.where(allowed, table[:, text.graph.densities], -np.inf)
    untied = text.graph.with_densities(np.arange(len(word_of_state)))
    return text.alignment(viterbi(untied, by_state).states)


def admit_unknown_sounds(
    table: np.ndarray, states: int, cost_nats: float = UNKNOWN_SOUND_NATS
) -> np.ndarray:
    """The table in which a pause can hold anything at a cost, as speech that the text lacks."""
    widened = table.copy()
    pause = widened[:, :states]
    np.maximum(pause, table.max(axis=1, keepdims=True) - cost_nats, out=pause)
    return widened


def into_chunks(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """Runs of pieces, in order. They depend on the corpus alone, not on the number of workers."""
    lengths = np.array([len(piece.observations) for piece in pieces])
    size = min(CHUNK_FRAMES, lengths.sum() / FEWEST_CHUNKS)
    chunks: dict[int, list[Piece]] = {}
    for piece, start in zip(pieces, np.cumsum(lengths) - lengths, strict=True):
        chunks.setdefault(start // size, []).append(piece)
    return list(chunks.values())


def join(done: Sequence[tuple[Piece, Result]], words: tuple[str, ...]) -> Result:
    """One utterance's result from those of its pieces. Pauses that meet become one."""
    pieces, results = zip(*done, strict=True)
    parts = [result.alignment for result in results]
    phones = np.concatenate([part.phones for part in parts])
    lengths = np.concatenate([np.diff(part.edges) for part in parts])
    owners = np.concatenate(
        [
            np.append(piece.word_numbers, -1)[part.word_of_phone]
            for part, piece in zip(parts, pieces, strict=True)
        ]
    )
    pause = (phones == PAUSE) & (owners < 0)
    # A user's alignment is split between its segments, so each of its pauses is whole.
    kept = np.append(True, ~(pause[1:] & pause[:-1])) | isinstance(pieces[0].text, Alignment)
    alignment = Alignment(
        phones=tuple(phones[kept].tolist()),
        edges=np.append((np.cumsum(lengths) - lengths)[kept], lengths.sum()),
        words=words,
        word_of_phone=owners[kept],
        positions=np.concatenate([part.positions for part in parts]),
    )
    return Result(alignment, Evidence(*np.hstack([result.evidence for result in results])[:, kept]))
