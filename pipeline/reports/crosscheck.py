"""Real utterances scored twice under one model: by the ABN, and by hmmlearn."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from hmmabn.graph import Graph
from hmmabn.interop import cross_check
from hmmabn.mixture import Mixtures
from pipeline.audio.files import cut
from pipeline.config import Reading
from pipeline.corpus.records import Corpus
from pipeline.features.extraction import extract_features
from pipeline.phones.aligner import prepare_speaker, utterance_hmm
from pipeline.phones.observations import observe
from pipeline.reports.records import LikelihoodCheck
from pipeline.text.pronouncing import pronounce

SAMPLE_SIZE = 3
TRAINING_UTTERANCES = 40
LONGEST_S = 10  # hmmlearn's time grows with the cube of a transcribed utterance's length
LOUDNESS_STATES = 8

Case = tuple[str, str, Graph, Mixtures, np.ndarray]  # utterance, kind of model, model, frames


def check_likelihoods(corpus: Corpus, reading: Reading) -> list[LikelihoodCheck]:
    """A voice holds no phone models, so the models are fitted to this corpus."""
    cases = list(_phone_cases(corpus, reading)) or list(_loudness_cases(corpus))
    checks = []
    for name, kind, graph, mixtures, frames in cases:
        both = cross_check(graph, mixtures, frames)
        model = f"{kind}, {graph.state_count} states"
        checks.append(LikelihoodCheck(name, model, len(frames), *both, both.relative_difference))
    return checks


def _phone_cases(corpus: Corpus, reading: Reading) -> Iterator[Case]:
    short = [u for u in corpus.utterances if u.text and u.duration_s <= LONGEST_S]
    if not short:
        return
    corpus = dataclasses.replace(corpus, utterances=tuple(short[:TRAINING_UTTERANCES]))
    speaker = prepare_speaker(corpus, pronounce(corpus, reading))
    aligned = [k for k, alignment in enumerate(speaker.alignments) if alignment]
    for k in aligned[:SAMPLE_SIZE]:
        yield corpus.utterances[k].name, "phone graph", *utterance_hmm(speaker, k)


def _loudness_cases(corpus: Corpus) -> Iterator[Case]:
    """Without text: a fully connected HMM whose states are bands of loudness."""
    sample = tuple(cut(utterance, 0, LONGEST_S) for utterance in corpus.utterances[:SAMPLE_SIZE])
    observed = list(map(observe, extract_features(dataclasses.replace(corpus, utterances=sample))))
    frames = np.concatenate(observed)
    states = frames[:, 0].argsort().argsort() * LOUDNESS_STATES // len(frames)
    bands = [frames[states == state] for state in range(LOUDNESS_STATES)]
    means, variances = ([moment(band, axis=0) for band in bands] for moment in (np.mean, np.var))
    mixtures = Mixtures.single(means, np.add(variances, 1e-2))
    moves = np.ones((LOUDNESS_STATES, LOUDNESS_STATES))
    np.add.at(moves, (states[:-1], states[1:]), 1)
    graph = Graph.from_matrix(moves.sum(axis=0) / moves.sum(), moves / moves.sum(axis=1)[:, None])
    for utterance, own in zip(sample, observed, strict=True):
        yield utterance.name, "loudness HMM", graph, mixtures, own
