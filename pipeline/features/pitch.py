"""Pitch tracking: the best path through each frame's periodicity.

DIO leaves holes in voiced speech, which come out as bursts of noise, and Harvest is slower than
all the rest of conversion.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy.fft
from scipy.ndimage import maximum_filter1d

from hmmabn.graph import Graph
from hmmabn.inference import viterbi
from pipeline.audio.resampling import resample
from pipeline.clock import ANALYSIS_RATE_HZ, FRAMES_PER_S, frame_count

RATE_HZ = 4_000
STEPS_PER_OCTAVE = 48
LARGEST_STEP = 8  # between neighbouring frames
STEP_COST = 0.03
SWITCH_COST = 0.6  # between voiced and unvoiced
OCTAVE_COST = 0.03  # a periodic sound is as periodic an octave lower
# The periodicity that a frame needs, by its dB below the nearby peak: hum is quiet and creak loud.
VOICING_THRESHOLD = ([10, 28, 45], [0.22, 0.35, 1.1])
PEAK_FRAMES = 600
PERIODS_PER_WINDOW = 2.5
COMPRESSION = 0.7  # of the power spectrum, so that one formant does not pass for a pitch


@dataclass(frozen=True)
class PitchRange:
    floor_hz: float
    ceiling_hz: float


WIDEST = PitchRange(40, 1000)
SEARCHED = PitchRange(45, 700)  # for a speaker's usual pitch


@dataclass(frozen=True)
class SpeakerPitch(PitchRange):
    median_hz: float
    spread_octaves: float  # between the 15th and 85th percentiles

    @classmethod
    def of(cls, voiced_hz: np.ndarray) -> "SpeakerPitch":
        """Percentiles, unlike a mean, are deaf to the octave errors of a wide search."""
        low, median, high = np.percentile(voiced_hz, [15, 50, 85]).tolist()
        floor_hz, ceiling_hz = max(0.62 * low, WIDEST.floor_hz), min(2 * high, WIDEST.ceiling_hz)
        return cls(round(floor_hz, 0), round(ceiling_hz, 0), median, float(np.log2(high / low)))


def windows(samples: np.ndarray, half: int) -> np.ndarray:
    """(frames, 2 half + 1) samples at RATE_HZ about each frame, from those at the analysis rate."""
    slow = resample(samples.astype(np.float32), ANALYSIS_RATE_HZ, RATE_HZ)
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(slow, (half, half + 2)), 2 * half + 1)
    return frames[:: RATE_HZ // FRAMES_PER_S][: frame_count(len(samples), ANALYSIS_RATE_HZ)]


def periodicity(samples: np.ndarray, pitches_hz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(frames, pitches) autocorrelation at each pitch's period, and (frames,) level in dB."""
    half = round(PERIODS_PER_WINDOW * RATE_HZ / pitches_hz[0] / 2)
    frames = windows(samples, half)
    window = np.hanning(2 * half + 1).astype(np.float32)
    size = scipy.fft.next_fast_len(4 * half, real=True)
    bins_hz = np.fft.rfftfreq(size, 1 / RATE_HZ)
    cosines = np.cos(2 * np.pi * np.outer(bins_hz, np.append(0, 1 / pitches_hz)), dtype=np.float32)

    def correlate(power: np.ndarray) -> np.ndarray:
        lags = power**COMPRESSION @ cosines
        return lags[..., 1:] / lags[..., :1]

    above_rumble = np.interp(bins_hz / pitches_hz[0], [0.7, 1.4], [0, 1]).astype(np.float32) ** 2
    centred = frames - frames.mean(axis=1, keepdims=True)
    power = np.abs(scipy.fft.rfft(centred * window, size)) ** 2 * above_rumble + 1e-14
    taper = correlate(np.abs(scipy.fft.rfft(window, size)) ** 2)
    return correlate(power) / taper, 10 * np.log10(power.sum(axis=1))


@lru_cache(maxsize=8)
def contour_graph(pitches: int) -> Graph:
    """A state for each pitch, then one for no pitch."""
    steps = np.abs(np.subtract.outer(np.arange(pitches + 1), np.arange(pitches + 1)))
    costs = np.where(steps <= LARGEST_STEP, STEP_COST * steps, np.inf)
    costs[-1, :-1] = costs[:-1, -1] = SWITCH_COST
    sources, targets = np.nonzero(np.isfinite(costs))
    return Graph(sources, targets, -costs[sources, targets], np.zeros(pitches + 1))


def rough_pitch(samples: np.ndarray, pitch_range: PitchRange) -> np.ndarray:
    """(frames,) Hz to the nearest step, and 0 where unvoiced. Samples are at the analysis rate."""
    span = np.log2(pitch_range.ceiling_hz / pitch_range.floor_hz)
    octaves = np.arange(0, span, 1 / STEPS_PER_OCTAVE)
    pitches_hz = pitch_range.floor_hz * 2**octaves
    periodic, level_db = periodicity(samples, pitches_hz)
    voiced = np.minimum(periodic, 1) + OCTAVE_COST * (octaves - span / 2)
    below_peak_db = maximum_filter1d(level_db, PEAK_FRAMES) - level_db
    table = np.column_stack([voiced, np.interp(below_peak_db, *VOICING_THRESHOLD)])
    path = viterbi(contour_graph(len(octaves)), table.astype(np.float32))
    return np.append(pitches_hz, 0.0)[path.states]
