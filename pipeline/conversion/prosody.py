"""Pitch, voicing and timing."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from pipeline.config import Controls
from pipeline.conversion.material import Material
from pipeline.conversion.states import States
from pipeline.features.pitch import WIDEST, SpeakerPitch

RANGE_RATIOS = (0.5, 2.0)
RANGE_SHARE = 0.7  # part of a speaker's range lies between sentences, not within them
LEAST_VOICING = 0.1
VOICING_SMOOTHING_FRAMES = 3
STRETCHES = (0.5, 2.0)
PRIOR_PHONES = 10  # a rare phone's ratio of durations is shrunk towards the overall one
STRETCH_SMOOTHING_FRAMES = 3
PACE_LAGS = np.arange(1, 13)
PACE_CEPSTRA = 8


def convert_pitch(
    f0_hz: np.ndarray, source: SpeakerPitch, target: SpeakerPitch, controls: Controls
) -> np.ndarray:
    """The same contour at the target's level and range. `f0_hz` has no zeros."""
    ratio = np.clip((target.spread_octaves + 0.01) / (source.spread_octaves + 0.01), *RANGE_RATIOS)
    converted_hz = target.median_hz * (f0_hz / source.median_hz) ** (ratio**RANGE_SHARE)
    shift = 2 ** (controls.pitch_shift_semitones / 12)
    wanted_hz = shift * f0_hz * (converted_hz / f0_hz) ** controls.strength
    return np.clip(wanted_hz, WIDEST.floor_hz, WIDEST.ceiling_hz)


def convert_voicing(f0_hz: np.ndarray, voicing: np.ndarray) -> np.ndarray:
    """The input's voicing, except where the target would have none, as with hum in a pause."""
    return (f0_hz > 0) & (gaussian_filter1d(voicing, VOICING_SMOOTHING_FRAMES) > LEAST_VOICING)


def log_stretches(source: Material, target: Material, phones: list[States] | None) -> np.ndarray:
    """(target frames,) how much longer the target takes than the source over each frame's sound."""
    if phones is None:
        return np.full(len(target.frames), _log_slowness(source, target))
    size = 1 + max(each.phones.max() for each in phones)
    (frames, counts), (their_frames, their_counts) = (_durations(each, size) for each in phones)
    overall = np.log(
        their_frames[1:].sum() / their_counts[1:].sum() * counts[1:].sum() / frames[1:].sum()
    )
    own = np.log((their_frames + 1e-9) / (their_counts + 1e-9) * (counts + 1e-9) / (frames + 1e-9))
    evidence = np.minimum(counts, their_counts)
    evidence[0] = 0  # the length of pauses says more about the editing than about the speaker
    ratios = overall + (own - overall) * evidence / (evidence + PRIOR_PHONES)
    return np.append(ratios, overall)[phones[1].phones]


def retimed(log_stretch: np.ndarray, sample_count: int) -> tuple[np.ndarray, int]:
    """Each input frame's place among the output's frames, and the output's sample count."""
    smooth = gaussian_filter1d(log_stretch.astype(np.float64), STRETCH_SMOOTHING_FRAMES)
    stretch = np.clip(np.exp(smooth), *STRETCHES)
    return np.cumsum(stretch) - stretch, round(sample_count * stretch.mean())


def _durations(states: States, size: int) -> tuple[np.ndarray, np.ndarray]:
    """For each phone, its frames and its occurrences."""
    phones = states.phones[states.known]
    starts = np.diff(states.phones, prepend=-1)[states.known] != 0
    return np.bincount(phones, minlength=size), np.bincount(phones[starts], minlength=size)


def _log_slowness(source: Material, target: Material) -> float:
    """Without phones: how much longer the target's spectrum takes to change by as much."""

    def change(material: Material) -> np.ndarray:
        cepstra = material.frames.cepstra[material.audible, :PACE_CEPSTRA]
        cepstra = gaussian_filter1d(cepstra, 1, axis=0)  # noise changes at any pace
        return (
            np.array([np.mean((cepstra[k:] - cepstra[:-k]) ** 2) for k in PACE_LAGS])
            / cepstra.var()
        )

    middle = slice(2, 7)
    lags = np.interp(change(source)[middle], change(target), PACE_LAGS)
    return float(np.mean(np.log(lags / PACE_LAGS[middle])))
