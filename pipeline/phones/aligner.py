"""Forced alignment of one speaker's corpus: train, align, score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby

import numpy as np

from hmmabn.graph import Graph
from hmmabn.mixture import Mixtures, Moments
from pipeline.corpus.records import Corpus, Utterance
from pipeline.errors import InputError
from pipeline.features.extraction import extract_features
from pipeline.features.records import Features
from pipeline.parallel import one_blas_thread, parallel_map
from pipeline.phones import given, pauses, scoring
from pipeline.phones.cutting import AcousticModel, cut
from pipeline.phones.estimation import Trained, train_models
from pipeline.phones.evidence import weigh
from pipeline.phones.models import PhoneModels
from pipeline.phones.observations import observe
from pipeline.phones.pieces import (
    CHUNK_FRAMES,
    LONGEST_PIECE_FRAMES,
    Piece,
    Result,
    admit_unknown_sounds,
    align_piece,
    into_chunks,
    join,
)
from pipeline.phones.records import Alignment, Scores, Speaker
from pipeline.phones.transcript_graph import TranscriptGraph, minimum_frames, transcript_graph
from pipeline.text.records import PAUSE, Sentences, Word

SILENT_DB = -90
FIRST_LESSON_FRAMES = 30_000  # of long recordings, for the models that then cut all of them
MOST_CUTTINGS = 3  # each with better models, until this share of the words is heard:
ENOUGH_HEARD = 0.99


@dataclass(frozen=True)
class _Take:
    """An utterance that can be aligned."""

    number: int
    observations: np.ndarray
    text: tuple[Word, ...] | Alignment
    repeats: np.ndarray  # how many of the utterance's frames each observation stands for

    @property
    def needs_cutting(self) -> bool:
        return isinstance(self.text, tuple) and len(self.observations) > LONGEST_PIECE_FRAMES

    @property
    def words(self) -> tuple[str, ...]:
        text = self.text
        return text.words if isinstance(text, Alignment) else tuple(word.text for word in text)

    @property
    def phones(self) -> set[str]:
        if isinstance(self.text, Alignment):
            return set(self.text.phones)
        return {phone for word in self.text for phone in chain(*word.pronunciations)}


def prepare_speaker(corpus: Corpus, words: Sentences, models: PhoneModels | None = None) -> Speaker:
    with one_blas_thread():
        return align_speaker(corpus, words, extract_features(corpus), models)


def align_speaker(
    corpus: Corpus,
    words: Sequence[tuple[Word, ...] | None],
    features: Sequence[Features],
    models: PhoneModels | None = None,
) -> Speaker:
    """Align and score every transcript, with these models or with ones trained on the corpus."""
    if models and models.language != corpus.language:
        raise InputError(
            f"The phone models are for the language {models.language}, but {corpus.root} is read "
            f"as {corpus.language}. Pass --language {models.language}, or train new models."
        )
    alignments: list[Alignment | None] = [None] * len(words)
    scores: list[Scores | None] = [None] * len(words)
    takes, history = [], tuple[float, ...]()
    for number, utterance in enumerate(corpus.utterances):
        text = _text(utterance, words[number], features[number])
        if isinstance(text, str):
            scores[number] = scoring.unaligned_scores(features[number], text)
        elif text:
            level_db = features[number].level_db
            repeats = (
                pauses.shortened(level_db)
                if isinstance(text, tuple)
                else np.ones(len(level_db), int)
            )
            takes.append(
                _Take(
                    number, observe(features[number])[np.cumsum(repeats) - repeats], text, repeats
                )
            )

    if takes:
        said = set().union(*(take.phones for take in takes)) - {PAUSE}
        if models:
            trained = Trained(models.covering(said), {}, ())
            chunks = _chunks(takes, AcousticModel.trained(trained.models))
        else:
            trained, chunks = _train(takes, (PAUSE, *sorted(said)))
        results = _align(trained, chunks, takes)
        norms = trained.models.norms or scoring.find_norms(results)
        for take, result in zip(takes, results, strict=True):
            owners = result.alignment.word_of_phone
            heard = len(np.unique(owners[owners >= 0]))
            complete = not take.needs_cutting or heard == len(take.words)
            result = result._replace(alignment=pauses.restored(result.alignment, take.repeats))
            alignments[take.number] = result.alignment
            scores[take.number] = scoring.score(result, features[take.number], norms, complete)
        models = replace(trained.models, language=corpus.language, norms=norms)
        history = trained.log_likelihood_by_round
    return Speaker(
        corpus, tuple(features), tuple(words), tuple(alignments), tuple(scores), history, models
    )


def utterance_hmm(speaker: Speaker, number: int) -> tuple[Graph, Mixtures, np.ndarray]:
    """The graph, densities and observations of an aligned utterance, as hmmabn takes them.

    The graph allows the whole transcript, or for a user's own alignment its sequence of phones.
    """
    alignment, models, words = speaker.alignments[number], speaker.models, speaker.words[number]
    if not (alignment and models):
        raise ValueError(f"{speaker.corpus.utterances[number].name} is not aligned")
    if not words or speaker.corpus.utterances[number].given_phones:
        words = tuple(Word(phone, ((phone,),)) for phone in alignment.phones if phone != PAUSE)
    graph = transcript_graph(words, models.phones).graph
    return graph, models.mixtures, observe(speaker.features[number])


def _text(
    utterance: Utterance, words: tuple[Word, ...] | None, features: Features
) -> tuple[Word, ...] | Alignment | str | None:
    """What to align the utterance to; or why that cannot be done; or None without a transcript."""
    if not (words or utterance.given_phones):
        return None
    frame_count = len(features.level_db)
    if features.level_db.max() < SILENT_DB:
        return scoring.NO_SPEECH
    if utterance.given_phones:
        alignment = given.given_alignment(utterance, frame_count)
        return alignment if any(alignment.phones) else scoring.NO_SPEECH
    return words if minimum_frames(words or ()) <= frame_count else scoring.TEXT_TOO_LONG


def _train(takes: Sequence[_Take], phones: tuple[str, ...]) -> tuple[Trained, list[list[Piece]]]:
    """Long recordings need models to be cut well, so first models learn from their beginnings."""
    long_count = sum(take.needs_cutting for take in takes)
    head = max(FIRST_LESSON_FRAMES // max(long_count, 1), LONGEST_PIECE_FRAMES + 1)
    beginnings = [
        replace(take, observations=take.observations[:head]) if take.needs_cutting else take
        for take in takes
    ]
    chunks = _chunks(beginnings, AcousticModel.untrained(phones))
    trained = train_models(chunks, phones)
    word_count = sum(len(take.text) for take in takes if isinstance(take.text, tuple))
    for _ in range(MOST_CUTTINGS if long_count else 0):
        chunks = _chunks(takes, AcousticModel.trained(trained.models))
        trained = train_models(chunks, phones)
        cut_pieces = (piece for piece in chain(*chunks) if isinstance(piece.text, TranscriptGraph))
        if sum(len(piece.word_numbers) for piece in cut_pieces) >= ENOUGH_HEARD * word_count:
            break
    return trained, chunks


def _chunks(takes: Sequence[_Take], acoustic_model: AcousticModel) -> list[list[Piece]]:
    pieces = parallel_map(partial(_pieces, acoustic_model), takes)
    return into_chunks(list(chain(*pieces)))


def _pieces(acoustic_model: AcousticModel, take: _Take) -> list[Piece]:
    number, observations, text = take.number, take.observations, take.text
    every_word = np.arange(len(take.words))
    if isinstance(text, Alignment):
        parts = given.split(text, CHUNK_FRAMES)
        return [Piece(number, observations[frames], part, every_word) for frames, part in parts]
    cuts = (
        cut(acoustic_model, observations, text)
        if take.needs_cutting
        else [(slice(None), every_word)]
    )
    return [
        Piece(
            number,
            observations[frames],
            transcript_graph([text[i] for i in heard], acoustic_model.phones),
            heard,
        )
        for frames, heard in cuts
    ]


def _align(
    trained: Trained, chunks: Sequence[Sequence[Piece]], takes: Sequence[_Take]
) -> list[Result]:
    """A result for each take."""
    jobs = [(chunk, trained.moments_by_chunk.get(i)) for i, chunk in enumerate(chunks)]
    results = parallel_map(partial(_align_chunk, trained.models), jobs, "Aligning")
    done = zip(chain(*chunks), chain(*results), strict=True)
    by_utterance = groupby(done, lambda pair: pair[0].utterance)
    return [
        join(list(pairs), take.words) for take, (_, pairs) in zip(takes, by_utterance, strict=True)
    ]


def _align_chunk(models: PhoneModels, job: tuple[Sequence[Piece], Moments | None]) -> list[Result]:
    """The models forget the chunk first, or they would vouch for a wrong transcript in it."""
    chunk, own = job
    unbiased = models.without(own) if own else models
    results = []
    for piece in chunk:
        table = unbiased.mixtures.log_likelihoods(piece.observations)
        alignment = align_piece(piece, admit_unknown_sounds(table))
        results.append(Result(alignment, weigh(alignment, table, unbiased)))
    return results
