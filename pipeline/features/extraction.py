"""The analysis of a corpus: in parallel, in bounded memory, and cached."""

from collections.abc import Callable

import numpy as np

from pipeline.audio.files import cut, read_blocks, read_samples
from pipeline.cache import Arrays, cached
from pipeline.clock import HOP
from pipeline.corpus.records import Corpus, Utterance
from pipeline.features import excitation, mfcc, spectra, world
from pipeline.features.analyser import hear
from pipeline.features.cepstral_analyser import hear_cepstra
from pipeline.features.long_recordings import frames_by_piece
from pipeline.features.phone_encoder import weights
from pipeline.features.pitch import SEARCHED, PitchRange, SpeakerPitch, track_pitch
from pipeline.features.records import Features, Speech, Timbre
from pipeline.features.wav2vec2 import Wav2Vec2Features
from pipeline.parallel import parallel_map

VERSION = 7  # of the analysis: raise it with any change to what is cached
CLIPPED_LEVEL = 0.999  # of the file's peak
BREATH_EVERY = 3  # voiced frames: only a regression is fitted to them
EXCERPT_S = 10
PITCH_SAMPLE_S = 60


def extract_features(corpus: Corpus) -> tuple[Features, ...]:
    return tuple(parallel_map(_features, corpus.utterances, "Analysing"))


def extract_speech(
    utterance: Utterance, wav2vec2: Wav2Vec2Features | None = None, median_hz: float | None = None
) -> Speech:
    """Given the speaker's median pitch, it is heard without the phone encoder."""
    return Speech(**_widened(_analysed_speech(utterance, wav2vec2, median_hz, timbre=False)))


def extract_voice(
    utterance: Utterance, wav2vec2: Wav2Vec2Features | None, median_hz: float | None = None
) -> tuple[Speech, Timbre]:
    found = _widened(_analysed_speech(utterance, wav2vec2, median_hz, timbre=True))
    timbre = Timbre(*map(found.pop, ("cepstra", "high_band", "breath_db")))
    return Speech(**found), timbre


def find_pitch(corpus: Corpus) -> PitchRange:
    """The speaker's range, from the samples alone."""
    voiced_hz = np.concatenate(parallel_map(_voiced_hz, excerpts(corpus, PITCH_SAMPLE_S)))
    return SpeakerPitch.of(voiced_hz) if len(voiced_hz) else SEARCHED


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
    content = (
        utterance.digest,
        utterance.first_sample,
        utterance.sample_count,
        utterance.channel_gains,
    )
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


def _analysed_speech(
    utterance: Utterance, wav2vec2: Wav2Vec2Features | None, median_hz: float | None, timbre: bool
) -> Arrays:
    def analyse(samples: np.ndarray) -> Arrays:
        low = world.low_band(samples, utterance.rate_hz)
        heard = hear_cepstra(low, median_hz) if median_hz else hear(low)
        extra = [wav2vec2.reduction(wav2vec2.encoder(low))] if wav2vec2 else []
        found = {
            "content": np.hstack([heard.content, *extra]),
            "f0_hz": heard.f0_hz,
            "probability": heard.speech,
            "level_db": heard.level_db,
            "mask": heard.mask,
            "clarity_db": heard.clarity_db,
        }
        if timbre:
            found |= vars(_timbre(low, heard.f0_hz, spectra.high_band(samples, utterance.rate_hz)))
        return {name: array.astype(np.float16) for name, array in found.items()}

    others = wav2vec2 and (wav2vec2.encoder.fingerprint, wav2vec2.reduction)
    guide = median_hz or weights().fingerprint
    return analysed(utterance, ("speech", guide, others, timbre), analyse)


def _timbre(low: np.ndarray, f0_hz: np.ndarray, high_band: np.ndarray) -> Timbre:
    envelopes, voiced = world.envelope(low, f0_hz), np.flatnonzero(f0_hz)
    envelopes[voiced] = excitation.exact_harmonics(
        envelopes[voiced], low, voiced * HOP, f0_hz[voiced]
    )
    breath_db, measured = (
        np.full((len(f0_hz), len(excitation.BREATH_HZ)), np.nan),
        voiced[::BREATH_EVERY],
    )
    breath_db[measured] = excitation.breath_db(low, measured * HOP, f0_hz[measured])
    missing = len(spectra.HIGH_BAND_EDGES_HZ) - 1 - high_band.shape[1]
    return Timbre(
        envelopes, np.pad(high_band, ((0, 0), (0, missing)), constant_values=np.nan), breath_db
    )


def _widened(arrays: Arrays) -> Arrays:
    """The cache holds half precision."""
    return {name: array.astype(np.float32) for name, array in arrays.items()}


def _voiced_hz(excerpt: Utterance) -> np.ndarray:
    f0_hz = track_pitch(world.low_band(read_samples(excerpt), excerpt.rate_hz), SEARCHED)
    return f0_hz[f0_hz > 0]
