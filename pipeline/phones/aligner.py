"""Forced alignment of one speaker's corpus: train, align, score."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from operator import methodcaller

import numpy as np

from hmmabn.graph import Graph
from hmmabn.mixture import Mixtures, Moments
from pipeline.config import PhoneSettings
from pipeline.corpus.records import Corpus
from pipeline.errors import InputError
from pipeline.features.extraction import extract_features
from pipeline.features.records import Features
from pipeline.parallel import one_blas_thread, parallel_map
from pipeline.phones import scoring
from pipeline.phones.cutting import AcousticModel
from pipeline.phones.estimation import Trained, train_models
from pipeline.phones.evidence import weigh
from pipeline.phones.models import PhoneModels
from pipeline.phones.observations import observe
from pipeline.phones.pieces import (
    LONGEST_PIECE_FRAMES,
    Piece,
    Result,
    admit_unknown_sounds,
    align_within_words,
    into_chunks,
    join,
)
from pipeline.phones.records import Alignment, Scores, Speaker
from pipeline.phones.takes import Take, make_take
from pipeline.phones.transcript_graph import transcript_graph
from pipeline.text.records import PAUSE, Sentences, Word

FIRST_LESSON_FRAMES = 30_000  # of long recordings, for the models that then cut all of them
MOST_CUTTINGS = 3  # each with better models, until this share of the words is heard:
ENOUGH_HEARD = 0.99


def prepare_speaker(
    corpus: Corpus,
    words: Sentences,
    models: PhoneModels | None = None,
    settings: PhoneSettings = PhoneSettings(),
) -> Speaker:
    with one_blas_thread():
        return align_speaker(corpus, words, extract_features(corpus), models, settings)


def align_speaker(
    corpus: Corpus,
    words: Sequence[tuple[Word, ...] | None],
    features: Sequence[Features],
    models: PhoneModels | None = None,
    settings: PhoneSettings = PhoneSettings(),
) -> Speaker:
    """Align and score every transcript, with these models or with ones trained on the corpus."""
    if models and models.language != corpus.language:
        raise InputError(
            f"The phone models are for the language {models.language}, but {corpus.root} is read "
            f"as {corpus.language}. Pass --language {models.language}, or train new models."
        )
    states = models.states if models else settings.states
    alignments: list[Alignment | None] = [None] * len(words)
    scores: list[Scores | None] = [None] * len(words)
    takes, history = [], tuple[float, ...]()
    for number, utterance in enumerate(corpus.utterances):
        if words[number] or utterance.given_phones:
            take = make_take(number, utterance, words[number], features[number], states)
            if isinstance(take, Take):
                takes.append(take)
            else:
                scores[number] = scoring.unaligned_scores(features[number], take)

    if takes:
        said = set().union(*(take.phones for take in takes)) - {PAUSE}
        if models:
            trained = Trained(models.covering(said), {}, ())
            chunks = _chunks(takes, AcousticModel.trained(trained.models))
        else:
            trained, chunks = _train(takes, (PAUSE, *sorted(said)), settings)
        results = _align(trained, chunks, takes)
        norms = trained.models.norms or scoring.find_norms(results)
        for take, result in zip(takes, results, strict=True):
            owners = result.alignment.word_of_phone
            heard = len(np.unique(owners[owners >= 0]))
            complete = not take.needs_cutting or heard == len(take.words)
            result = result._replace(alignment=take.timeline.restore(result.alignment))
            alignments[take.number] = result.alignment
            own = features[take.number]
            scores[take.number] = scoring.score(result, own, norms, states, complete)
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
    utterance = speaker.corpus.utterances[number]
    if not (alignment and models):
        raise ValueError(f"{utterance.name} is not aligned")
    if not words or utterance.given_phones or utterance.given_words:
        words = tuple(Word(phone, ((phone,),)) for phone in alignment.phones if phone != PAUSE)
    graph = transcript_graph(words, models.phones, models.states).graph
    return graph, models.mixtures, observe(speaker.features[number])


def _train(
    takes: Sequence[Take], phones: tuple[str, ...], settings: PhoneSettings
) -> tuple[Trained, list[list[Piece]]]:
    """Long recordings need models to be cut well, so first models learn from their beginnings."""
    long_count = sum(take.needs_cutting for take in takes)
    head = max(FIRST_LESSON_FRAMES // max(long_count, 1), LONGEST_PIECE_FRAMES + 1)
    beginnings = [
        replace(take, observations=take.observations[:head]) if take.needs_cutting else take
        for take in takes
    ]
    chunks = _chunks(beginnings, AcousticModel.untrained(phones, settings.states))
    trained = train_models(chunks, phones, settings)
    word_count = sum(len(take.words) for take in takes)
    for _ in range(MOST_CUTTINGS if long_count else 0):
        chunks = _chunks(takes, AcousticModel.trained(trained.models))
        trained = train_models(chunks, phones, settings)
        heard = {(piece.utterance, word) for piece in chain(*chunks) for word in piece.word_numbers}
        if len(heard) >= ENOUGH_HEARD * word_count:
            break
    return trained, chunks


def _chunks(takes: Sequence[Take], acoustic_model: AcousticModel) -> list[list[Piece]]:
    pieces = parallel_map(methodcaller("pieces", acoustic_model), takes)
    return into_chunks(list(chain(*pieces)))


def _align(
    trained: Trained, chunks: Sequence[Sequence[Piece]], takes: Sequence[Take]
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
        alignment = align_within_words(piece, admit_unknown_sounds(table, models.states))
        results.append(Result(alignment, weigh(alignment, table, unbiased)))
    return results
