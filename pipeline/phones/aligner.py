"""Forced alignment of one speaker's corpus: train, align, score."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from operator import methodcaller

import numpy as np

from hmmabn.graph import Graph
from hmmabn.mixture import Mixtures
from pipeline.config import PhoneSettings
from pipeline.corpus.records import Corpus, Utterance
from pipeline.errors import InputError
from pipeline.features.extraction import extract_features
from pipeline.features.records import Features
from pipeline.parallel import one_blas_thread, parallel_map
from pipeline.phones import general, scoring
from pipeline.phones.boundaries import fine_starts
from pipeline.phones.cutting import AcousticModel
from pipeline.phones.decoding import Decoded, decode
from pipeline.phones.estimation import Trained, train_models
from pipeline.phones.models import PhoneModels
from pipeline.phones.observations import observe
from pipeline.phones.pieces import LONGEST_PIECE_FRAMES, Piece, Result, into_chunks, join
from pipeline.phones.records import Alignment, Scores, Speaker
from pipeline.phones.takes import Take, make_take
from pipeline.phones.transcript_graph import transcript_graph
from pipeline.text.matching import with_transcripts
from pipeline.text.records import PAUSE, Sentences, Word

FIRST_LESSON_FRAMES = 30_000  # of long recordings, for the models that then cut all of them
MOST_CUTTINGS = 3  # each with better models, until this share of the words is heard:
ENOUGH_HEARD = 0.99
ENOUGH_FRAMES = 12_000  # for a speaker's models to do without the general ones

Encode = Callable[[Utterance], np.ndarray]


def prepare_speaker(
    corpus: Corpus,
    words: Sentences,
    models: PhoneModels | None = None,
    settings: PhoneSettings = PhoneSettings(),
    encode: Encode | None = general.observe,
) -> Speaker:
    with one_blas_thread():
        return align_speaker(corpus, words, extract_features(corpus), models, settings, encode)


def align_speaker(
    corpus: Corpus,
    words: Sequence[tuple[Word, ...] | None],
    features: Sequence[Features],
    models: PhoneModels | None = None,
    settings: PhoneSettings = PhoneSettings(),
    encode: Encode | None = None,
) -> Speaker:
    """Align and score every transcript, with these models or with ones trained on the corpus.

    `encode` gives what the general models observe of an utterance. Without it they take no part.
    """
    if models and models.language != corpus.language:
        raise InputError(
            f"The phone models are for the language {models.language}, but {corpus.root} is read "
            f"as {corpus.language}. Pass --language {models.language}, or train new models."
        )
    corpus = with_transcripts(corpus, words)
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
        listen = partial(_with_encoded, corpus, encode)
        if models:
            models = models.covering(said)
            decoded = _reuse(models, takes, listen)
        else:
            little = sum(len(take.observations) for take in takes) < ENOUGH_FRAMES
            trained, chunks = _train(listen(takes) if little else takes, said, settings)
            decoded, history = decode(trained, chunks), trained.log_likelihood_by_round
            norms = scoring.find_norms(_own_results(trained, decoded))
            models = replace(trained.models, language=corpus.language, norms=norms)
        for take, result in zip(takes, _joined(takes, decoded, models), strict=True):
            complete = take.is_all_heard(result.alignment)
            alignments[take.number] = result.alignment
            scores[take.number] = scoring.score(result, features[take.number], models, complete)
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
    takes: Sequence[Take], said: set[str], settings: PhoneSettings
) -> tuple[Trained, list[list[Piece]]]:
    """Long recordings need models to be cut well, so first models learn from their beginnings."""
    phones = (PAUSE, *sorted(said))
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


def _reuse(
    models: PhoneModels, takes: Sequence[Take], listen: Callable[[Sequence[Take]], list[Take]]
) -> list[list[Decoded]]:
    """Saved models need the general ones if they know too little, or know another voice."""
    trained, own = Trained(models, {}, ()), AcousticModel.trained(models)
    doubted = takes
    if models.frame_counts.sum() >= ENOUGH_FRAMES:
        decoded = decode(trained, _chunks(takes, own))
        by_take = groupby(chain(*decoded), lambda each: each.piece.utterance)
        suited = [scoring.suits(models, [each.result for each in parts]) for _, parts in by_take]
        doubted = [take for take, is_suited in zip(takes, suited, strict=True) if not is_suited]
        if not doubted:
            return decoded
    helped = {take.number: take for take in listen(doubted)}
    takes = [helped.get(take.number, take) for take in takes]
    return decode(trained, _chunks(takes, own, AcousticModel.general(own.phones, own.states)))


def _chunks(
    takes: Sequence[Take], own: AcousticModel, general_model: AcousticModel | None = None
) -> list[list[Piece]]:
    pieces = parallel_map(methodcaller("pieces", own, general_model), takes)
    return into_chunks(list(chain(*pieces)))


def _with_encoded(corpus: Corpus, encode: Encode | None, takes: Sequence[Take]) -> list[Take]:
    if encode is None:
        return list(takes)
    encoded = parallel_map(encode, [corpus.utterances[take.number] for take in takes], "Listening")
    pairs = zip(takes, encoded, strict=True)
    return [replace(take, encoded=frames[take.timeline.frames]) for take, frames in pairs]


def _own_results(trained: Trained, decoded: Sequence[Sequence[Decoded]]) -> list[Result]:
    """By the speaker's models alone, since it is their norms that are saved."""
    if decoded[0][0].result.by_general_models:
        chunks = [[replace(each.piece, encoded=None) for each in chunk] for chunk in decoded]
        decoded = decode(trained, chunks)
    return [each.result for each in chain(*decoded)]


def _joined(
    takes: Sequence[Take], decoded: Sequence[Sequence[Decoded]], models: PhoneModels
) -> Iterator[Result]:
    """Each take's result, with finer boundaries and in its utterance's own time."""
    drafts = [[each.draft for each in chunk] for chunk in decoded]
    starts = fine_starts(drafts, len(models.mixtures))
    rows = ((e.piece, e.result, own) for e, own in zip(chain(*decoded), starts, strict=True))
    for take, (_, own) in zip(takes, groupby(rows, lambda row: row[0].utterance), strict=True):
        pieces, results, own_starts = zip(*own, strict=True)
        result, fine_edges = join(pieces, results, own_starts, take.words)
        yield result._replace(alignment=take.timeline.restore(result.alignment, fine_edges))
