"""Each aligned phone's pitch, and each vowel's formants."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pipeline.audio.files import read_samples
from pipeline.audio.resampling import resample
from pipeline.clock import ANALYSIS_RATE_HZ
from pipeline.corpus.ipa import is_vowel
from pipeline.corpus.records import Utterance
from pipeline.parallel import parallel_map
from pipeline.phones.records import Alignment, Speaker
from pipeline.phonetics import formants, pitch
from pipeline.streaming import Tape

VOWEL_POINTS = (0.25, 0.5, 0.75)
_PIECE_S = 30  # of a long recording, read at once
_CONTEXT_S = 0.05  # which the windows reach into


@dataclass(frozen=True)
class Acoustics:
    """By the utterance's name, with an entry for each segment of its alignment."""

    pitch_hz: dict[str, np.ndarray]  # (segments,) at the midpoint; NaN where unvoiced
    formants_hz: dict[str, np.ndarray]  # (segments, VOWEL_POINTS, FORMANTS) NaN but in vowels
    ceiling_hz: float


class _Heard(NamedTuple):
    """What is kept of an utterance's sound until the speaker's pitch is known."""

    candidates: np.ndarray  # (phones, CANDIDATES, 2)
    lags: np.ndarray  # (vowels x VOWEL_POINTS, ceilings, lags)


def measure(speaker: Speaker, ceiling_hz: float | None = None) -> Acoustics:
    """Without a formant ceiling, the speaker's pitch chooses one."""
    results = zip(speaker.corpus.utterances, speaker.alignments, strict=True)
    aligned = [(one, found) for one, found in results if found and any(found.phones)]
    ceilings_hz = (ceiling_hz,) if ceiling_hz else (formants.MAN_HZ, formants.WOMAN_HZ)
    heard = parallel_map(partial(_listen, ceilings_hz), aligned, "Measuring")
    median_hz = pitch.median_pitch_hz(np.concatenate([h.candidates for h in heard])) if heard else 0
    ceiling_hz = ceiling_hz or formants.usual_ceiling_hz(median_hz or 0)

    acoustics = Acoustics({}, {}, ceiling_hz)
    for (utterance, alignment), (candidates, lags) in zip(aligned, heard, strict=True):
        phones, vowels = _phones_and_vowels(alignment)
        pitch_hz = np.full(len(phones), np.nan)
        pitch_hz[phones] = pitch.chosen_pitch_hz(candidates, median_hz)
        formants_hz = np.full((len(phones), len(VOWEL_POINTS), formants.FORMANTS), np.nan)
        lags = lags[:, ceilings_hz.index(ceiling_hz)]
        found_hz = formants.formants_hz(lags, ceiling_hz, utterance.rate_hz)
        formants_hz[vowels] = found_hz.reshape(-1, *formants_hz.shape[1:])
        acoustics.pitch_hz[utterance.name] = pitch_hz
        acoustics.formants_hz[utterance.name] = formants_hz
    return acoustics


def _phones_and_vowels(alignment: Alignment) -> tuple[np.ndarray, np.ndarray]:
    phones = alignment.phones
    return np.array(list(map(bool, phones))), np.array(list(map(is_vowel, phones)))


def _listen(ceilings_hz: tuple[float, ...], aligned: tuple[Utterance, Alignment]) -> _Heard:
    utterance, alignment = aligned
    phones, vowels = _phones_and_vowels(alignment)
    starts_s, lengths_s = alignment.times_s[:-1], np.diff(alignment.times_s)
    middles_s = (starts_s + lengths_s / 2)[phones]
    points_s = (starts_s[:, None] + lengths_s[:, None] * VOWEL_POINTS)[vowels].ravel()
    candidates, lags = [], []
    for start_s, end_s in pairwise(np.arange(0, utterance.duration_s + 2 * _PIECE_S, _PIECE_S)):
        middles, points = (_between(times_s, start_s, end_s) for times_s in (middles_s, points_s))
        if not (len(middles) or len(points)):
            continue
        from_s = max(start_s - _CONTEXT_S, 0)
        samples = read_samples(utterance, from_s, end_s + _CONTEXT_S)
        tape = Tape(resample(samples, utterance.rate_hz, ANALYSIS_RATE_HZ))
        if len(middles):
            candidates.append(pitch.pitch_candidates(tape, middles - from_s))
        if len(points):
            power = formants.power_spectra(tape, points - from_s)
            bands = [formants.autocorrelations(power, hz, utterance.rate_hz) for hz in ceilings_hz]
            lags.append(np.stack(bands, axis=1))
    none = np.empty((0, len(ceilings_hz), formants.ORDER + 1))
    return _Heard(np.concatenate(candidates), np.concatenate([none, *lags]))


def _between(times_s: np.ndarray, start_s: float, end_s: float) -> np.ndarray:
    return times_s[slice(*np.searchsorted(times_s, [start_s, end_s]))]
