"""WORLD's parameters of a stretch of speech, and its plain resynthesis."""

import warnings
from dataclasses import dataclass

import numpy as np

from pipeline.audio.resampling import resample
from pipeline.clock import ANALYSIS_RATE_HZ, FRAMES_PER_S, HOP, frame_count, frame_times_s
from pipeline.features import cheaptrick, spectra
from pipeline.features.pitch import PitchRange, track_pitch

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "pkg_resources is deprecated")
    import pyworld


@dataclass(frozen=True)
class Parameters:
    f0_hz: np.ndarray  # (frames,) 0 where unvoiced
    cepstra: np.ndarray  # (frames, COEFFICIENTS) of the band below 8 kHz
    high_band: np.ndarray  # (frames, bands) log amplitudes above it


def low_band(samples: np.ndarray, rate_hz: int) -> np.ndarray:
    """Samples at the analysis rate, as WORLD takes them, with the same number of frames."""
    count = len(samples) * ANALYSIS_RATE_HZ // rate_hz
    return fitted(resample(samples, rate_hz, ANALYSIS_RATE_HZ), max(count, 1)).astype(np.float64)


def fitted(samples: np.ndarray, count: int) -> np.ndarray:
    return np.pad(samples[:count], (0, max(count - len(samples), 0)))


def bridged(f0_hz: np.ndarray, otherwise_hz: float = 150.0) -> np.ndarray:
    """The pitch, carried across the unvoiced stretches."""
    voiced = np.flatnonzero(f0_hz)
    if not len(voiced):
        return np.full(len(f0_hz), otherwise_hz)
    return np.exp(np.interp(np.arange(len(f0_hz)), voiced, np.log(f0_hz[voiced])))


def envelope(low: np.ndarray, f0_hz: np.ndarray) -> np.ndarray:
    """(frames, COEFFICIENTS) mel-cepstra by CheapTrick.

    Unvoiced frames get their neighbours' window. WORLD's own is too short to see a voice bar.
    """
    return cheaptrick.envelopes(low, np.arange(len(f0_hz)) * HOP, bridged(f0_hz))


def analyse(samples: np.ndarray, rate_hz: int, pitch_range: PitchRange) -> Parameters:
    low = low_band(samples, rate_hz)
    f0_hz = track_pitch(low, pitch_range)
    return Parameters(f0_hz, envelope(low, f0_hz), spectra.high_band(samples, rate_hz))


def resynthesise(samples: np.ndarray, rate_hz: int, pitch_range: PitchRange) -> np.ndarray:
    """The speech through WORLD's own synthesiser, as a control."""
    f0_hz = track_pitch(low_band(samples, rate_hz), pitch_range)
    working_hz = max(rate_hz, ANALYSIS_RATE_HZ)  # below it, D4C takes voiced speech for noise
    sound = resample(samples, rate_hz, working_hz).astype(np.float64)
    times_s = frame_times_s(frame_count(len(samples), rate_hz))
    size = pyworld.get_cheaptrick_fft_size(working_hz, cheaptrick.LOWEST_HZ)
    power = pyworld.cheaptrick(sound, f0_hz, times_s, working_hz, fft_size=size)
    # A threshold of zero leaves the decision on voicing to the pitch tracker.
    ratios = pyworld.d4c(sound, f0_hz, times_s, working_hz, threshold=0.0, fft_size=size)
    again = pyworld.synthesize(f0_hz, power, ratios, working_hz, 1000 / FRAMES_PER_S)
    return fitted(resample(again, working_hz, rate_hz), len(samples)).astype(np.float32)
