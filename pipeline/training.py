"""Training: from two corpora to a voice."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pipeline.config import Reading, Settings, validated
from pipeline.conversion.fitting import fit_function
from pipeline.conversion.matching import match
from pipeline.conversion.material import prepare
from pipeline.conversion.records import Matching
from pipeline.corpus.reading import read_corpus
from pipeline.corpus.records import SURPLUS, Corpus, Dropped
from pipeline.features.encoder import Encoder
from pipeline.features.extraction import extract_features, extract_timbres, find_pitch
from pipeline.limits import MAX_TRAINING_HOURS
from pipeline.parallel import one_blas_thread
from pipeline.phones.aligner import align_speaker
from pipeline.phones.models import PhoneModels
from pipeline.phones.records import Speaker
from pipeline.text.pronouncing import pronounce
from pipeline.voice import Voice

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Training:
    """A voice, with everything that went into it."""

    voice: Voice
    source: Speaker
    target: Speaker
    matching: Matching


def train(src: Location, trg: Location, settings: Settings = Settings()) -> Voice:
    """The voice that makes the speaker recorded in `src` sound like the one in `trg`."""
    settings = validated(settings)
    source, target = (
        read_corpus(Path(src), settings.source),
        read_corpus(Path(trg), settings.target),
    )
    return run_training(source, target, settings).voice


def run_training(source: Corpus, target: Corpus, settings: Settings = Settings()) -> Training:
    settings = validated(settings)
    source, target = thinned(source), thinned(target)
    random = np.random.default_rng(settings.seed)
    encoder = Encoder.at(settings.encoder) if settings.encoder else None
    with one_blas_thread():
        speakers = (
            prepare_speaker(source, settings.source),
            prepare_speaker(target, settings.target),
        )
        materials = prepare(*speakers, encoder)
        pitches = find_pitch(source), find_pitch(target)
        timbres = extract_timbres(target, pitches[1])
        matched = match(*materials, settings.same_names_same_text, random)
        function = fit_function(*materials, timbres, matched, settings.method, encoder, random)
    return Training(Voice(*pitches, function), *speakers, matched.matching)


def thinned(corpus: Corpus, hours: float = MAX_TRAINING_HOURS) -> Corpus:
    """About so many hours of whole utterances, from all over the corpus. The rest are dropped."""
    share = 3600 * hours / sum(each.duration_s for each in corpus.utterances)
    kept, dropped, owed_s = [], list(corpus.dropped), 0.0
    for each in corpus.utterances:
        owed_s += share * each.duration_s
        if owed_s > 0:
            kept.append(each)
            owed_s -= each.duration_s
        else:
            dropped.append(Dropped(each.name, each.duration_s, SURPLUS))
    return replace(corpus, utterances=tuple(kept), dropped=tuple(dropped))


def load_speaker(
    path: Location, reading: Reading = Reading(), models: PhoneModels | None = None
) -> Speaker:
    """One corpus with its features, alignments and scores."""
    reading = validated(reading)
    return prepare_speaker(read_corpus(Path(path), reading), reading, models)


def prepare_speaker(corpus: Corpus, reading: Reading, models: PhoneModels | None = None) -> Speaker:
    with one_blas_thread():
        return align_speaker(corpus, pronounce(corpus, reading), extract_features(corpus), models)
