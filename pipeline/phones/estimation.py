"""Training phone models from nothing but transcribed speech, by Viterbi or Baum-Welch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from hmmabn.mixture import Mixtures, Moments
from hmmabn.training import Method, Round, Statistics, expect, train
from pipeline.config import PhoneSettings
from pipeline.parallel import parallel_map, with_progress
from pipeline.phones.models import PhoneModels, blank_mixtures
from pipeline.phones.pieces import Piece, admit_unknown_sounds, align_piece
from pipeline.phones.records import Alignment
from pipeline.phones.seeds import seed_table
from pipeline.phones.transcript_graph import even_positions, frame_densities

FRAMES_PER_COMPONENT = 50
REFITS_AFTER_SPLIT = 3
SEED_UNKNOWN_NATS = 5.0
MOST_CHUNKS = 30  # a quarter of an hour: these models learn little from more
NEGLIGIBLE_SHARE = 1e-9  # of a frame; nearly all of Baum-Welch's are smaller


@dataclass(frozen=True)
class Trained:
    models: PhoneModels
    moments_by_chunk: dict[int, Moments]  # what each chunk that was used gave to the models
    log_likelihood_by_round: tuple[float, ...]  # a frame, under the models that began the round


class _Labelled(NamedTuple):
    """What the models should learn from. A frame is listed for each density that shares it."""

    frames: np.ndarray
    densities: np.ndarray
    shares: np.ndarray


class _Lesson(NamedTuple):
    """What one chunk teaches."""

    labelled: _Labelled
    moments: Moments


@dataclass(frozen=True)
class Learner:
    """Phone models as `hmmabn.training.train` takes them.

    Its moments are a list of lessons, so that their sum still tells the chunks apart.
    """

    models: PhoneModels

    def statistics(self, chunk: Sequence[Piece], method: Method) -> Statistics:
        scores, labelled = zip(*(self._label(piece, method) for piece in chunk), strict=True)
        return Statistics(np.array(scores), [_lesson(self.models.mixtures, _join(labelled))])

    def update(self, statistics: Statistics) -> "Learner":
        return Learner(_estimate(self.models.phones, statistics.moments))

    def _label(self, piece: Piece, method: Method) -> tuple[float, _Labelled]:
        table = self.models.mixtures.log_likelihoods(piece.observations)
        widened = admit_unknown_sounds(table, self.models.states)
        if isinstance(piece.text, Alignment):
            occupancy = frame_densities(piece.text, self.models.phones, self.models.states)
            score = widened[np.arange(len(table)), occupancy].sum(dtype=float)
        else:
            expected = expect(piece.text.graph, method, widened)
            score, occupancy = expected.scores[0], expected.occupancy
        return score, _known_sounds(piece, occupancy, table, widened)


def train_models(
    chunks: Sequence[Sequence[Piece]], phones: tuple[str, ...], settings: PhoneSettings
) -> Trained:
    numbers = np.linspace(0, len(chunks) - 1, min(len(chunks), MOST_CHUNKS)).round().astype(int)
    used = [chunks[number] for number in numbers]
    frame_count = sum(len(piece.observations) for chunk in used for piece in chunk)
    rounds = with_progress(
        _rounds(used, phones, settings), "Training phone models", settings.rounds
    )
    history = []
    for log_likelihood, latest in rounds:
        history.append(log_likelihood / frame_count)
        lessons = latest
    moments = {n: lesson.moments for n, lesson in zip(numbers.tolist(), lessons, strict=True)}
    return Trained(_estimate(phones, lessons), moments, tuple(history))


def _rounds(
    chunks: Sequence[Sequence[Piece]], phones: tuple[str, ...], settings: PhoneSettings
) -> Iterator[tuple[float, list[_Lesson]]]:
    """Each round's log-likelihood, and the lessons behind the models that it leaves."""

    def train_from(lessons: list[_Lesson]) -> Iterator[Round[Learner]]:
        return train(Learner(_estimate(phones, lessons)), chunks, settings.training, parallel_map)

    lessons = first = parallel_map(partial(_seed, phones, settings.states), chunks)
    rounds = train_from(first)
    for number in range(settings.rounds):
        if number == single_gaussian_rounds(settings):
            sizes = _estimate(phones, lessons).frame_counts // FRAMES_PER_COMPONENT
            if sizes.max() > 1:
                first = _split(phones, lessons, sizes.clip(1, settings.gaussians).astype(int))
                rounds = train_from(first)
        done = next(rounds)
        lessons = done.statistics.moments if done.statistics else first
        yield done.log_likelihood, lessons


def single_gaussian_rounds(settings: PhoneSettings) -> int:
    """How many come before the mixtures are split, which leaves them the last third."""
    return settings.rounds - (max(settings.rounds // 3, 1) if settings.gaussians > 1 else 0)


def _seed(phones: tuple[str, ...], states: int, chunk: Sequence[Piece]) -> _Lesson:
    """Before there are any models, align by the broad classes."""
    labelled = []
    for piece in chunk:
        table = seed_table(phones, piece.observations, states)
        widened = admit_unknown_sounds(table, states, SEED_UNKNOWN_NATS)
        alignment = align_piece(piece, widened)
        # A seed is the same for all of a phone's states, so it cannot tell where they change.
        alignment = replace(alignment, positions=even_positions(alignment.edges, states))
        labels = frame_densities(alignment, phones, states)
        labelled.append(_known_sounds(piece, labels, table, widened))
    return _lesson(blank_mixtures(states * len(phones)), _join(labelled))


def _split(phones: tuple[str, ...], lessons: list[_Lesson], sizes: np.ndarray) -> list[_Lesson]:
    """Grow the mixtures to these sizes, and fit them to the same alignment."""
    labelled = [lesson.labelled for lesson in lessons]
    for _ in range(REFITS_AFTER_SPLIT):
        mixtures = _estimate(phones, lessons).mixtures.split(sizes)
        lessons = parallel_map(partial(_lesson, mixtures), labelled)
    return lessons


def _known_sounds(
    piece: Piece, occupancy: np.ndarray, table: np.ndarray, widened: np.ndarray
) -> _Labelled:
    """The pause must not learn speech that the text lacks."""
    if occupancy.ndim == 1:
        times, densities, shares = np.arange(len(table)), occupancy, np.ones(len(table))
    else:
        times, densities = np.divmod(np.flatnonzero(occupancy > NEGLIGIBLE_SHARE), table.shape[1])
        shares = occupancy[times, densities]
    known = table[times, densities] == widened[times, densities]
    known |= not known.any()
    return _Labelled(piece.observations[times[known]], densities[known], shares[known])


def _join(parts: Sequence[_Labelled]) -> _Labelled:
    return _Labelled(*map(np.concatenate, zip(*parts, strict=True)))


def _lesson(mixtures: Mixtures, labelled: _Labelled) -> _Lesson:
    return _Lesson(labelled, mixtures.accumulate_labels(*labelled))


def _estimate(phones: tuple[str, ...], lessons: Sequence[_Lesson]) -> PhoneModels:
    return PhoneModels(phones, reduce(add, (lesson.moments for lesson in lessons)))
