"""Corpora become takes: clean speech with what the encoder should say of each frame."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.fft

from pipeline.audio.files import read_samples
from pipeline.config import PhoneSettings, Reading
from pipeline.corpus.discovery import list_files, normalised
from pipeline.corpus.layouts import find_texts
from pipeline.corpus.reading import list_audio, read_corpus
from pipeline.corpus.records import Corpus, Utterance
from pipeline.corpus.speakers import find_speakers
from pipeline.features import mfcc, world
from pipeline.features.pitch import SEARCHED, SpeakerPitch, track_pitch
from pipeline.features.smoothing import without_harmonics
from pipeline.parallel import parallel_map
from pipeline.phones.aligner import prepare_speaker
from pipeline.phones.records import Alignment, Scores
from pipeline.text.pronouncing import pronounce
from recipes.encoder.records import CEPSTRA, STATES, Take

OWN_MODELS_S = 300  # a speaker with less shares phone models with speakers of like pitch
SHARED_MODELS_S = 1_500
FLOOR_DB = 42  # under each band's mean in speech, so that every recording's pauses are alike


def label_corpus(path: Path) -> Iterator[list[Take]]:
    """Each speaker's takes."""
    corpus, speakers = _read(path)
    pitches = dict(zip(speakers, parallel_map(_pitch, list(speakers.values())), strict=True))
    for names in _groups(speakers, pitches):
        utterances = tuple(each for name in names for each in speakers[name])
        group = replace(corpus, utterances=utterances)
        words = pronounce(group, Reading())
        aligned = prepare_speaker(group, words, settings=PhoneSettings(states=STATES))
        found = zip(aligned.alignments, aligned.scores, strict=True)
        for name in names:
            own = zip(speakers[name], found, strict=False)
            yield parallel_map(_take, [(u, pitches[name], a, s) for u, (a, s) in own if a and s])


def _read(path: Path) -> tuple[Corpus, dict[str, list[Utterance]]]:
    """Where the corpus names no speakers, each folder of recordings is one."""
    root = normalised(path)
    files = list_files(root)
    audio = list_audio(root, files, Reading())
    declared = find_speakers(audio, find_texts(root, files, audio, Reading()))
    everyone = ",".join(sorted(set().union(*declared.values())))
    corpus, speakers = read_corpus(root, Reading(speaker=everyone or None)), defaultdict(list)
    for each in corpus.utterances:
        speakers[min(declared[each.path], default=str(each.path.parent))].append(each)
    return corpus, speakers


def _pitch(utterances: list[Utterance]) -> SpeakerPitch:
    sample = utterances[:: len(utterances) // 10 + 1]
    f0_hz = np.concatenate([track_pitch(_samples(each), SEARCHED) for each in sample])
    return SpeakerPitch.of(f0_hz[f0_hz > 0])


def _groups(
    speakers: dict[str, list[Utterance]], pitches: dict[str, SpeakerPitch]
) -> list[list[str]]:
    seconds = {name: sum(each.duration_s for each in own) for name, own in speakers.items()}
    brief = [name for name in speakers if seconds[name] < OWN_MODELS_S]
    brief.sort(key=lambda name: pitches[name].median_hz)
    count = int(sum(seconds[name] for name in brief) // SHARED_MODELS_S) or 1
    shared = [group.tolist() for group in np.array_split(brief, count) if len(group)]
    return [[name] for name in speakers if name not in brief] + shared


def _samples(utterance: Utterance) -> np.ndarray:
    return world.low_band(read_samples(utterance), utterance.rate_hz).astype(np.float32)


def _take(job: tuple[Utterance, SpeakerPitch, Alignment, Scores]) -> Take:
    utterance, pitch, alignment, scores = job
    samples = _samples(utterance)
    power, f0_hz = mfcc.power_spectra(samples), track_pitch(samples, pitch)
    level_db = mfcc.level_db(power)
    speech_db = mfcc.speech_level_db(level_db)
    every_bin = np.broadcast_to(mfcc.BINS_HZ, power.shape)
    smooth = without_harmonics(power, world.bridged(f0_hz, pitch.median_hz), every_bin)
    bands = np.log(smooth @ mfcc.mel_bank() + mfcc.FLOOR)  # which say nothing of pitch
    floor = bands[level_db > speech_db - 15].mean(axis=0) - FLOOR_DB * np.log(10) / 10
    cepstra = scipy.fft.dct(np.logaddexp(bands, floor), norm="ortho")[:, :CEPSTRA]
    cepstra[:, 0] -= np.sqrt(mfcc.BANDS) * speech_db * np.log(10) / 10
    return Take(
        samples * np.float32(10 ** (-speech_db / 20)),
        alignment,
        np.array([not reason for reason in scores.excluded]),
        cepstra.astype(np.float32),
        level_db - speech_db,
        f0_hz,
        pitch.median_hz,
    )
