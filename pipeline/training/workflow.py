"""Training, step by step."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import msgspec

from pipeline import __version__
from pipeline.config import PhoneSettings, Reading, Settings, validated
from pipeline.corpus.reading import read_corpus
from pipeline.corpus.records import SURPLUS, Corpus, Dropped
from pipeline.errors import InputError
from pipeline.features.extraction import extract_speech, extract_voice, find_pitch
from pipeline.features.pitch import SpeakerPitch
from pipeline.features.wav2vec2 import Wav2Vec2
from pipeline.limits import MAX_TRAINING_HOURS
from pipeline.parallel import one_blas_thread, parallel_map
from pipeline.phones import general
from pipeline.phones.aligner import prepare_speaker
from pipeline.phones.models import PhoneModels
from pipeline.phones.records import Speaker
from pipeline.survey import Survey
from pipeline.text.pronouncing import pronounce
from pipeline.text.records import Sentences
from pipeline.training.fitting import fit_model
from pipeline.training.gmm import MOST_COMPONENTS
from pipeline.training.key import fit_reduction
from pipeline.training.records import Function, Matching
from pipeline.training.speaker_frames import SpeakerFrames
from pipeline.voice import Voice
from pipeline.voice_file import Origin

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Training:
    """A voice, with everything that went into it. Without a source, nothing was matched."""

    voice: Voice
    frames: dict[str, SpeakerFrames]  # of the "target" and any "source"
    function: Function

    @property
    def source(self) -> Speaker | None:
        return self.frames["source"].speaker if "source" in self.frames else None

    @property
    def target(self) -> Speaker:
        return self.frames["target"].speaker

    @property
    def matching(self) -> Matching | None:
        return self.function.matching

    @property
    def surveys(self) -> dict[str, Survey]:
        return {who: frames.survey for who, frames in self.frames.items()}


def train(
    src: Location | None = None, trg: Location | None = None, settings: Settings = Settings()
) -> Voice:
    """The voice of the speaker recorded in `trg`, refined for the one in `src` if that is given."""
    if trg is None:
        raise InputError("Name the target's recordings: train(trg=...), or train(src, trg).")
    settings = validated(settings)
    source = None if src is None else read_corpus(Path(src), settings.source)
    return run_training(source, read_corpus(Path(trg), settings.target), settings).voice


def run_training(
    source: Corpus | None,
    target: Corpus,
    settings: Settings = Settings(),
    on_words: Callable[[Sentences], None] = lambda words: None,
) -> Training:
    """`on_words` is shown how all the transcripts will be read, before the work starts."""
    settings = validated(settings)
    _check_fit(source, target, settings)
    source, target = source and thinned(source), thinned(target)
    our_words = pronounce(source, settings.source) if source else ()
    their_words = pronounce(target, settings.target)
    on_words(our_words + their_words)
    encode = None if settings.method == "joint" else general.observe
    align = partial(prepare_speaker, settings=settings.phones, encode=encode)
    with one_blas_thread():
        wav2vec2 = (
            fit_reduction(Wav2Vec2.at(settings.encoder), target) if settings.encoder else None
        )
        ours = None
        if source:
            job = partial(extract_speech, wav2vec2=wav2vec2, median_hz=_guide_hz(source, settings))
            speech = parallel_map(job, source.utterances, "Hearing the source")
            ours = SpeakerFrames.of(align(source, our_words), speech)
        hear = partial(extract_voice, wav2vec2=wav2vec2, median_hz=_guide_hz(target, settings))
        found = parallel_map(hear, target.utterances, "Hearing the target")
        speech, timbres = [each[0] for each in found], [each[1] for each in found]
        theirs = SpeakerFrames.of(align(target, their_words), speech)
        model, function = fit_model(ours, theirs, timbres, wav2vec2, settings)
    origin = Origin(
        __version__, _anonymous(settings, source, target), _seconds(target), _seconds(source)
    )
    frames = {"target": theirs} | ({"source": ours} if ours else {})
    return Training(Voice(model, origin), frames, function)


def has_text(*corpora: Corpus | None) -> bool:
    """Whether phone HMMs have anything to learn from."""
    return any(u.text or u.given_phones for each in corpora if each for u in each.utterances)


def _check_fit(source: Corpus | None, target: Corpus, settings: Settings) -> None:
    """Refuse, before any work, the settings that training could not follow."""
    if settings.method == "joint" and not source:
        raise InputError(
            "The method joint clusters both speakers' frames together, so it needs a source. "
            "Give the source's recordings too, or use the default method."
        )
    if settings.method != "retrieval" and (settings.clusters or 0) > MOST_COMPONENTS:
        raise InputError(
            f"The setting clusters is {settings.clusters}, but the method {settings.method} takes "
            f"at most {MOST_COMPONENTS}. Lower it, or leave it out."
        )
    if settings.phones != PhoneSettings() and not has_text(source, target):
        raise InputError(
            "The settings under phones would do nothing, as no recording has a transcript. "
            "Add transcripts, or leave them out."
        )


def _guide_hz(corpus: Corpus, settings: Settings) -> float | None:
    """The median pitch that guides the analysis where no encoder does."""
    if settings.method != "joint":
        return None
    if not isinstance(pitch := find_pitch(corpus), SpeakerPitch):
        raise InputError(f"{corpus.root} holds no voiced speech. Give recordings of speaking.")
    return pitch.median_hz


def _anonymous(settings: Settings, *corpora: Corpus | None) -> Settings:
    """A voice is passed around, so it names no folder and no speaker."""
    source, target = (
        msgspec.structs.replace(
            side,
            language=corpus.language if corpus else side.language,
            speaker=None,
            lexicon=side.lexicon and Path(side.lexicon).name,
        )
        for side, corpus in zip((settings.source, settings.target), corpora, strict=True)
    )
    encoder = settings.encoder and Wav2Vec2.at(settings.encoder).anonymous().location
    return msgspec.structs.replace(settings, source=source, target=target, encoder=encoder)


def _seconds(corpus: Corpus | None) -> float:
    return round(sum(each.duration_s for each in corpus.utterances), 1) if corpus else 0.0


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
    path: Location,
    reading: Reading = Reading(),
    models: PhoneModels | None = None,
    phones: PhoneSettings = PhoneSettings(),
) -> Speaker:
    """One corpus with its features, alignments and scores."""
    reading = validated(reading)
    corpus = read_corpus(Path(path), reading)
    return prepare_speaker(corpus, pronounce(corpus, reading), models, validated(phones))
