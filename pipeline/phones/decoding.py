"""The last pass over the pieces: each one's path, and the evidence for its segments."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from hmmabn.inference import viterbi
from hmmabn.mixture import Moments
from pipeline.parallel import parallel_map
from pipeline.phones.boundaries import Draft
from pipeline.phones.estimation import Trained
from pipeline.phones.evidence import weigh
from pipeline.phones.general import GeneralModels
from pipeline.phones.models import PhoneModels
from pipeline.phones.pieces import Piece, Result, admit_unknown_sounds, align_piece
from pipeline.phones.records import Alignment

HALF_SAY_FRAMES = 1000  # own models that rest on so many have half the say of the general ones


class Decoded(NamedTuple):
    piece: Piece
    result: Result
    draft: Draft


def decode(trained: Trained, chunks: Sequence[Sequence[Piece]]) -> list[list[Decoded]]:
    jobs = [(chunk, trained.moments_by_chunk.get(i)) for i, chunk in enumerate(chunks)]
    return parallel_map(partial(_decode_chunk, trained.models), jobs, "Aligning")


def _decode_chunk(
    models: PhoneModels, job: tuple[Sequence[Piece], Moments | None]
) -> list[Decoded]:
    """The models forget the chunk first, or they would vouch for a wrong transcript in it."""
    chunk, own = job
    unbiased = models.without(own) if own else models
    return [_decode_piece(unbiased, piece) for piece in chunk]


def _decode_piece(models: PhoneModels, piece: Piece) -> Decoded:
    """Where the general models observe the piece, they help to align it, and they judge it."""
    judge: PhoneModels | GeneralModels = models
    table = judged = models.mixtures.log_likelihoods(piece.observations)
    if piece.encoded is not None:
        judge = GeneralModels.covering(models.phones, models.states)
        judged = judge.log_likelihoods(piece.encoded)
        say = float(models.frame_counts.sum() / (models.frame_counts.sum() + HALF_SAY_FRAMES))
        table = (judged[:, : table.shape[1]] + say * table) / (1 + say)
    table = admit_unknown_sounds(table, models.states)
    alignment = _align_within_words(piece, table)
    draft = Draft.of(piece.observations, alignment, table, models.phones, _fixed_edges(piece))
    evidence = weigh(alignment, judged, judge)
    return Decoded(piece, Result(alignment, evidence, judge is not models), draft)


def _align_within_words(piece: Piece, table: np.ndarray) -> Alignment:
    """Where the user has timed the words, no phone leaves its own."""
    text = piece.text
    if piece.word_of_frame is None or isinstance(text, Alignment):
        return align_piece(piece, table)
    word_of_state = np.append(piece.word_numbers, -1)[text.word_of_slot].repeat(text.states)
    allowed = piece.word_of_frame[:, None] == word_of_state
    by_state = np.where(allowed, table[:, text.graph.densities], -np.inf)
    untied = text.graph.with_densities(np.arange(len(word_of_state)))
    return text.alignment(viterbi(untied, by_state).states)


def _fixed_edges(piece: Piece) -> np.ndarray:
    """The piece's ends, and those that the user has placed."""
    if isinstance(piece.text, Alignment):
        return piece.text.edges
    if piece.word_of_frame is None:
        return np.array([0, len(piece.observations)])
    return np.flatnonzero(np.diff(piece.word_of_frame, prepend=-2, append=-2))
