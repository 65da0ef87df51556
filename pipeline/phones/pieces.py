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
    word_of_frame: np.ndarray | None = None  # such places or -1, if the user has timed the words
    encoded: np.ndarray | None = None  # what the general models observe, if they take part


class Result(NamedTuple):
    alignment: Alignment
    evidence: Evidence
    by_general_models: bool  # whose evidence it is


def align_piece(piece: Piece, table: np.ndarray) -> Alignment:
    if isinstance(piece.text, Alignment):
        return piece.text
    return piece.text.alignment(viterbi(piece.text.graph, table).states)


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


def join(
    pieces: Sequence[Piece],
    results: Sequence[Result],
    fine_starts: Sequence[np.ndarray],
    words: tuple[str, ...],
) -> tuple[Result, np.ndarray]:
    """One utterance's result from its pieces', and its finer edges. Pauses that meet become one."""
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
    evidence = Evidence(*np.hstack([result.evidence for result in results])[:, kept])
    shifts = np.concatenate(fine_starts) - np.concatenate([part.edges[:-1] for part in parts])
    result = results[0]._replace(alignment=alignment, evidence=evidence)
    return result, alignment.edges + np.append(shifts[kept], 0)
