"""The pitch at single moments. Tracking it through every frame would take longer than aligning."""

import functools

import numpy as np

from pipeline.clock import FRAMES_PER_S
from pipeline.features.pitch import OCTAVE_COST, SEARCHED, STEPS_PER_OCTAVE, Periodicity
from pipeline.streaming import Tape

CANDIDATES = 4
_VOICED_FROM = 0.4  # periodicity
_QUIET_DB = 35  # under the loudest moment; below that, hum passes for a voice
_FREE_OCTAVES, _FAR_COST = 0.4, 0.4  # from the speaker's median, and for each further octave


def pitch_candidates(tape: Tape, times_s: np.ndarray) -> np.ndarray:
    """(times, CANDIDATES, 2) the Hz and periodicity of the best peaks at some rising times."""
    periodic, power = _periodicity()(tape, np.rint(times_s * FRAMES_PER_S).astype(int))
    periodic[power < power.max() * 10 ** (-_QUIET_DB / 10)] = 0
    before, middle, after = periodic[:, :-2], periodic[:, 1:-1], periodic[:, 2:]
    peaks = np.where((middle > before) & (middle >= after), middle, 0)
    best = np.argpartition(-peaks, CANDIDATES)[:, :CANDIDATES]
    before, peak, after = (np.take_along_axis(part, best, 1) for part in (before, peaks, after))
    vertex = (before - after) / np.minimum(2 * (before - 2 * peak + after), -1e-6)
    steps = best + 1 + vertex.clip(-0.5, 0.5)
    return np.stack([SEARCHED.floor_hz * 2 ** (steps / STEPS_PER_OCTAVE), peak], axis=-1)


def median_pitch_hz(candidates: np.ndarray) -> float | None:
    found_hz = chosen_pitch_hz(candidates, None)
    return None if np.isnan(found_hz).all() else float(np.nanmedian(found_hz))


def chosen_pitch_hz(candidates: np.ndarray, median_hz: float | None) -> np.ndarray:
    """(times,) NaN where unvoiced. The speaker's median settles the octave."""
    pitches_hz, periodic = candidates[..., 0], candidates[..., 1]
    octaves = np.log2(pitches_hz / (median_hz or np.median(SEARCHED.steps_hz)))
    scores = periodic + OCTAVE_COST * octaves
    if median_hz:
        scores -= _FAR_COST * np.maximum(np.abs(octaves) - _FREE_OCTAVES, 0)
    best_hz = np.take_along_axis(pitches_hz, scores.argmax(axis=1)[:, None], 1)[:, 0]
    return np.where(scores.max(axis=1) > _VOICED_FROM, best_hz, np.nan)


@functools.cache
def _periodicity() -> Periodicity:
    return Periodicity(SEARCHED.steps_hz)
