"""Training phone models by Viterbi re-estimation, from nothing but transcribed speech."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from hmmabn.mixture import Mixtures, Moments
from pipeline.config import PhoneSettings
from pipeline.parallel import parallel_map, with_progress
from pipeline.phones.models import PhoneModels, blank_mixtures
from pipeline.phones.pieces import Piece, admit_unknown_sounds, align_piece
from pipeline.phones.seeds import seed_table
from pipeline.phones.transcript_graph import even_positions, frame_densities

COMPONENTS_BY_ROUND = (1, 1, 1, 1, 1, 1, 4, 4, 4)
FRAMES_PER_COMPONENT = 50
ROUNDS_AFTER_SPLIT = 3
SEED_UNKNOWN_NATS = 5.0
MOST_CHUNKS = 30  # a quarter of an hour: these models learn little from more


@dataclass(frozen=True)
class Trained:
    models: PhoneModels
    moments_by_chunk: dict[int, Moments]  # what each chunk that was used gave to the models
    log_likelihood_by_round: tuple[float, ...]


class _Labelled(NamedTuple):
    """The frames of a chunk that the models should learn from."""

    frames: np.ndarray
    densities: np.ndarray
    log_likelihood: float


def train_models(
    chunks: Sequence[Sequence[Piece]], phones: tuple[str, ...], settings: PhoneSettings
) -> Trained:
    states = settings.states
    numbers = np.linspace(0, len(chunks) - 1, min(len(chunks), MOST_CHUNKS)).round().astype(int)
    used = [chunks[number] for number in numbers]
    frame_count = sum(len(piece.observations) for chunk in used for piece in chunk)
    labelled = parallel_map(partial(_label, phones, states, None), used)
    models, parts = _estimate(phones, blank_mixtures(states * len(phones)), labelled)
    history, grown = [], 1
    rounds = with_progress(COMPONENTS_BY_ROUND, "Training phone models", len(COMPONENTS_BY_ROUND))
    for components in rounds:
        if components > grown:
            grown = components
            wanted = np.clip(models.frame_counts // FRAMES_PER_COMPONENT, 1, components)
            models, parts = _estimate(phones, models.mixtures.split(wanted.astype(int)), labelled)
            for _ in range(ROUNDS_AFTER_SPLIT - 1):
                models, parts = _estimate(phones, models.mixtures, labelled)
        labelled = parallel_map(partial(_label, phones, states, models.mixtures), used)
        history.append(sum(chunk.log_likelihood for chunk in labelled) / frame_count)
        models, parts = _estimate(phones, models.mixtures, labelled)
    return Trained(models, dict(zip(numbers.tolist(), parts, strict=True)), tuple(history))


def _estimate(
    phones: tuple[str, ...], mixtures: Mixtures, labelled: Sequence[_Labelled]
) -> tuple[PhoneModels, list[Moments]]:
    parts = parallel_map(partial(_accumulate, mixtures), labelled)
    return PhoneModels(phones, reduce(add, parts)), parts


def _accumulate(mixtures: Mixtures, chunk: _Labelled) -> Moments:
    return mixtures.accumulate_labels(chunk.frames, chunk.densities)


def _label(
    phones: tuple[str, ...], states: int, mixtures: Mixtures | None, chunk: Sequence[Piece]
) -> _Labelled:
    """Align by the mixtures or, before there are any, by the seeds."""
    frames, densities, log_likelihood = [], [], 0.0
    for piece in chunk:
        if mixtures:
            table = mixtures.log_likelihoods(piece.observations)
            widened = admit_unknown_sounds(table, states)
            alignment = align_piece(piece, widened)
        else:
            table = seed_table(phones, piece.observations, states)
            widened = admit_unknown_sounds(table, states, SEED_UNKNOWN_NATS)
            alignment = align_piece(piece, widened)
            # A seed is the same for all of a phone's states, so it cannot tell where they change.
            alignment = replace(alignment, positions=even_positions(alignment.edges, states))
        labels = frame_densities(alignment, phones, states)
        cells = np.arange(len(labels)), labels
        known = (
            table[cells] == widened[cells]
        )  # the pause must not learn speech that the text lacks
        known |= not known.any()
        frames.append(piece.observations[known])
        densities.append(labels[known])
        log_likelihood += float(widened[cells].sum())
    return _Labelled(np.concatenate(frames), np.concatenate(densities), log_likelihood)
