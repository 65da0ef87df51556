"""Pitch tracking: the best path through each frame's periodicity.

DIO leaves holes in voiced speech, which come out as bursts of noise, and Harvest is slower than
all the rest of conversion.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy.fft

from hmmabn.arithmetic import fast_kernel
from hmmabn.fixed_lag import FixedLagViterbi
from hmmabn.graph import Graph
from pipeline.clock import ANALYSIS_RATE_HZ, HOP, frame_count
from pipeline.streaming import Tape

TOP_HZ = 1_900  # of the harmonics that are heard
STEPS_PER_OCTAVE = 48
LARGEST_STEP = 8  # between neighbouring frames
STEP_COST = 0.03
SWITCH_COST = 0.6  # between voiced and unvoiced
OCTAVE_COST = 0.03  # a periodic sound is as periodic an octave lower
# The periodicity that a frame needs, by its dB below the nearby peak: hum is quiet and creak loud.
VOICING_THRESHOLD = ([10, 28, 45], [0.22, 0.35, 1.1])
PEAK_FRAMES = 600
WHOLE_LAG_FRAMES = 30  # later frames hardly ever change a path
PERIODS_PER_WINDOW = 2.5
COMPRESSION = 0.7  # of the power spectrum, so that one formant does not pass for a pitch
REFINING_S, FEWEST_PERIODS, REFINING_HARMONICS = 0.015, 3, 5  # a longer window blurs an onset
MOST_CORRECTION = 0.1


@dataclass(frozen=True)
class PitchRange:
    floor_hz: float
    ceiling_hz: float

    @property
    def steps_hz(self) -> np.ndarray:
        span = np.log2(self.ceiling_hz / self.floor_hz)
        return self.floor_hz * 2 ** np.arange(0, span, 1 / STEPS_PER_OCTAVE)


WIDEST = PitchRange(40, 1000)
SEARCHED = PitchRange(45, 700)  # for a speaker's usual pitch
REFINING_REACH = int(FEWEST_PERIODS * ANALYSIS_RATE_HZ / WIDEST.floor_hz / 2)  # samples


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


def rounded_hz(pitch: SpeakerPitch) -> dict[str, int]:
    """As users are shown it."""
    return {name: round(getattr(pitch, f"{name}_hz")) for name in ("floor", "median", "ceiling")}


class Periodicity:
    """The autocorrelation about a frame at the period of each of some pitches."""

    def __init__(self, pitches_hz: np.ndarray) -> None:
        self.half = round(PERIODS_PER_WINDOW * ANALYSIS_RATE_HZ / pitches_hz[0] / 2)
        self._window = np.hanning(2 * self.half + 1)[:-1].astype(np.float32)
        self._size = 128 * -(-3 * self.half // 128)  # room for the window and the longest period
        bins_hz = np.fft.rfftfreq(self._size, 1 / ANALYSIS_RATE_HZ)
        self.bins_hz = bins_hz = bins_hz[bins_hz < TOP_HZ]
        lags_s = np.append(0, 1 / pitches_hz)
        self._cosines = np.cos(2 * np.pi * np.outer(bins_hz, lags_s)).astype(np.float32)
        self._cosines[0] /= 2
        above_rumble = np.interp(bins_hz / pitches_hz[0], [0.7, 1.4], [0, 1]) ** 2
        self._emphasis = above_rumble.astype(np.float32)
        taper = self._power(self._window[None]) ** COMPRESSION @ self._cosines
        self._cosines *= taper[:, :1] / taper

    def __call__(self, tape: Tape, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(frames, pitches) from about 0 to 1, and the (frames,) power that it rests on."""
        windows = tape.windows(frames * HOP, self.half)
        power = self._power((windows - windows.mean(axis=1, keepdims=True)) * self._window)
        power = power * self._emphasis + np.float32(1e-20)
        lags = power**COMPRESSION @ self._cosines
        return np.minimum(lags[:, 1:] / lags[:, :1], 1), power.sum(axis=1)

    def _power(self, windows: np.ndarray) -> np.ndarray:
        return np.abs(scipy.fft.rfft(windows, self._size)[:, : len(self.bins_hz)]) ** 2


@lru_cache(maxsize=8)
def contour_graph(pitches: int) -> Graph:
    """A state for each pitch, then one for no pitch."""
    steps = np.abs(np.subtract.outer(np.arange(pitches + 1), np.arange(pitches + 1)))
    costs = np.where(steps <= LARGEST_STEP, STEP_COST * steps, np.inf)
    costs[-1, :-1] = costs[:-1, -1] = SWITCH_COST
    sources, targets = np.nonzero(np.isfinite(costs))
    return Graph(sources, targets, -costs[sources, targets], np.zeros(pitches + 1))


def track_pitch(low: np.ndarray, pitch_range: PitchRange) -> np.ndarray:
    """(frames,) Hz, and 0 where unvoiced, from the samples alone, at the analysis rate.

    It suits clean speech, and owes nothing to the phone encoder, which it teaches and measures.
    """
    from scipy.ndimage import maximum_filter1d

    pitches_hz, tape = pitch_range.steps_hz, Tape(low)
    frames = np.arange(frame_count(len(low), ANALYSIS_RATE_HZ))
    periodic, power = Periodicity(pitches_hz)(tape, frames)
    below_peak_db = 10 * np.log10(maximum_filter1d(power, PEAK_FRAMES) / power)
    octaves = np.log2(pitches_hz) - np.log2(pitches_hz).mean()
    unvoiced = np.interp(below_peak_db, *VOICING_THRESHOLD)
    table = np.column_stack([periodic + OCTAVE_COST * octaves, unvoiced]).astype(np.float32)
    path = FixedLagViterbi(contour_graph(len(pitches_hz)), WHOLE_LAG_FRAMES)(table, last=True)
    return refined(tape, frames, np.append(pitches_hz, 0.0)[path])


def refined(tape: Tape, frames: np.ndarray, rough_hz: np.ndarray) -> np.ndarray:
    """Each pitch corrected by the instantaneous frequencies of its first harmonics."""
    start = frames[0] * HOP - REFINING_REACH
    samples = tape.read(start, frames[-1] * HOP + REFINING_REACH + 1)
    return _refine(samples, frames * HOP - start, rough_hz)


@fast_kernel
def _refine(samples: np.ndarray, centres: np.ndarray, rough_hz: np.ndarray) -> np.ndarray:
    fine_hz = rough_hz.copy()
    for frame in range(len(centres)):
        if rough_hz[frame] == 0:
            continue
        step = 2 * np.pi * rough_hz[frame] / ANALYSIS_RATE_HZ
        periods = max(int(REFINING_S * rough_hz[frame]), FEWEST_PERIODS)
        half = int(periods * np.pi / step)
        spectrum, slope = np.zeros((2, REFINING_HARMONICS), np.complex128)
        turn, sweep = np.exp(-1j * step), np.exp(1j * step / periods)
        carrier, hann = np.exp(1j * step * half), np.exp(-1j * step / periods * half)
        for sample in samples[centres[frame] - half : centres[frame] + half + 1]:
            harmonic = sample * carrier
            for k in range(REFINING_HARMONICS):
                spectrum[k] += (1 + hann.real) * harmonic
                slope[k] += hann.imag * harmonic  # the window's derivative, but for a factor
                harmonic *= carrier
            carrier, hann = carrier * turn, hann * sweep
        excess, weight = 0.0, 1e-12
        for k in range(REFINING_HARMONICS):
            amplitude = abs(spectrum[k]) + 1e-12
            excess += (slope[k] * np.conj(spectrum[k])).imag / amplitude / periods
            weight += (k + 1) * amplitude
        fine_hz[frame] *= 1 + min(max(excess / weight, -MOST_CORRECTION), MOST_CORRECTION)
    return fine_hz
