"""The analysis of a corpus: in parallel, in bounded memory, and cached."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pipeline.audio.files import cut, read_blocks, read_samples
from pipeline.cache import Arrays, cached
from pipeline.corpus.records import Corpus, Utterance
from pipeline.errors import InputError
from pipeline.features import mfcc, spectra, world
from pipeline.features.pieces import frames_by_piece
from pipeline.features.pitch import SEARCHED, PitchRange, SpeakerPitch, rough_pitch
from pipeline.features.records import Features, Timbre
from pipeline.parallel import parallel_map

VERSION = 1  # of the analysis: raise it with any change to what is cached
CLIPPED_LEVEL = 0.999  # of the file's peak
EXCERPT_S = 10
PITCH_SAMPLE_S = 300
HUM_DB = 18  # what lies this far under the speech is not taken for the speaker's pitch
FEWEST_VOICED_FRAMES = 200


def extract_features(corpus: Corpus) -> tuple[Features, ...]:
    return tuple(parallel_map(_features, corpus.utterances, "Analysing"))


def extract_timbres(corpus: Corpus, pitch: PitchRange) -> tuple[Timbre, ...]:
    job = partial(_timbre, PitchRange(pitch.floor_hz, pitch.ceiling_hz))
    return tuple(parallel_map(job, corpus.utterances, "Analysing the timbre"))


def find_pitch(corpus: Corpus) -> SpeakerPitch:
    """A wide search finds the speaker's range, and a second one within it measures the pitch."""
    sample = excerpts(corpus, PITCH_SAMPLE_S)

    def search(pitch_range: PitchRange) -> SpeakerPitch:
        voiced_hz = np.concatenate(parallel_map(partial(_voiced_hz, pitch_range), sample))
        if len(voiced_hz) < FEWEST_VOICED_FRAMES:
            raise InputError(f"{corpus.root} holds no voiced speech. Give recordings of speaking.")
        return SpeakerPitch.of(voiced_hz)

    return search(search(SEARCHED))


def excerpts(corpus: Corpus, seconds: float) -> list[Utterance]:
    """Short stretches from all over the corpus, which add up to at most about so many seconds."""
    every = [
        cut(utterance, start_s, start_s + EXCERPT_S)
        for utterance in corpus.utterances
        for start_s in np.arange(0, max(utterance.duration_s - 1, 1), EXCERPT_S)
    ]
    return every[:: int(np.ceil(sum(each.duration_s for each in every) / seconds))]


def analysed(
    utterance: Utterance, recipe: tuple[object, ...], analyse: Callable[[np.ndarray], Arrays]
) -> Arrays:
    """The frames that `analyse` finds in an utterance. `recipe` is all else that they depend on."""
    content = utterance.digest, utterance.first_sample, utterance.sample_count
    return cached(
        (VERSION, *recipe, *content),
        lambda: frames_by_piece(read_blocks(utterance), utterance.rate_hz, analyse),
    )


def _features(utterance: Utterance) -> Features:
    def analyse(samples: np.ndarray) -> Arrays:
        power = mfcc.power_spectra(world.low_band(samples, utterance.rate_hz))
        # One sample at the peak is normalisation; two in a row are clipping.
        at_peak = np.abs(samples) >= CLIPPED_LEVEL * utterance.peak
        clipped = np.flatnonzero(at_peak[1:] & at_peak[:-1]) * len(power) // len(samples)
        return {
            "mfcc": mfcc.mfcc(power),
            "level_db": mfcc.level_db(power),
            "clipped": np.bincount(clipped, minlength=len(power)).astype(np.uint16),
        }

    found = analysed(utterance, ("features",), analyse)
    clipped_share = float(found["clipped"].sum() / utterance.sample_count)
    return Features(found["mfcc"], found["level_db"], clipped_share)


def _timbre(pitch: PitchRange, utterance: Utterance) -> Timbre:
    def analyse(samples: np.ndarray) -> Arrays:
        low = world.low_band(samples, utterance.rate_hz)
        f0_hz = world.track_pitch(low, pitch)
        high = spectra.high_band(samples, utterance.rate_hz)
        missing = len(spectra.HIGH_BAND_EDGES_HZ) - 1 - high.shape[1]
        return {
            "f0_hz": f0_hz,
            "cepstra": world.envelope(low, f0_hz),
            "high_band": np.pad(high, ((0, 0), (0, missing)), constant_values=np.nan),
            "breathiness_db": world.breathiness_db(low, f0_hz),
        }

    return Timbre(**analysed(utterance, ("timbre", pitch), analyse))


def _voiced_hz(pitch_range: PitchRange, excerpt: Utterance) -> np.ndarray:
    low = world.low_band(read_samples(excerpt), excerpt.rate_hz)
    f0_hz, level_db = rough_pitch(low, pitch_range), mfcc.level_db(mfcc.power_spectra(low))
    return f0_hz[(f0_hz > 0) & (level_db > mfcc.speech_level_db(level_db) - HUM_DB)]
