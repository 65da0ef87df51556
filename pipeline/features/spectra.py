"""Short-time spectra that add back up to the signal, and the bands above the analysis rate."""

import numpy as np
import scipy.fft

from pipeline.clock import ANALYSIS_RATE_HZ, FRAMES_PER_S, frame_count
from pipeline.features.mfcc import USABLE_SHARE

HIGH_BAND_EDGES_HZ = np.array([8_000, 9_500, 11_500, 14_000, 17_000, 20_000])


def fft_size(rate_hz: int) -> int:
    """Room for a window of two frames, and for a filter to ring on after it."""
    return scipy.fft.next_fast_len(round(0.064 * rate_hz), real=True)


def short_time_spectra(samples: np.ndarray, rate_hz: int, frames: np.ndarray) -> np.ndarray:
    """(len(frames), bins) about each frame, whole or not. White noise keeps its power."""
    hop, lead = _layout(rate_hz)
    padded = np.pad(samples.astype(np.float32, copy=False), (hop, 3 * hop))
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * hop)[_centres(frames, rate_hz)]
    placed = np.zeros((len(frames), fft_size(rate_hz)), np.float32)
    placed[:, lead : lead + 2 * hop] = windows * (np.hanning(2 * hop + 1)[:-1] / _window_norm(hop))
    return scipy.fft.rfft(placed)


def overlap_add(spectra: np.ndarray, rate_hz: int, sample_count: int) -> np.ndarray:
    """The inverse of `short_time_spectra` at frames 0, 1, 2 and so on."""
    (hop, lead), size = _layout(rate_hz), fft_size(rate_hz)
    starts = _centres(np.arange(len(spectra)), rate_hz)
    total = np.zeros(max(starts[-1], sample_count) + size, np.float32)
    for start, window in zip(starts, scipy.fft.irfft(spectra, size), strict=True):
        total[start : start + size] += window
    return total[hop + lead :][:sample_count] * _window_norm(hop)


def high_band_count(rate_hz: int) -> int:
    return int(np.count_nonzero(HIGH_BAND_EDGES_HZ[1:] <= USABLE_SHARE * rate_hz / 2))


def high_band(samples: np.ndarray, rate_hz: int) -> np.ndarray:
    """(frames, bands) log amplitudes on the scale of the envelope, for the bands the rate has."""
    frames = np.arange(frame_count(len(samples), rate_hz))
    if not high_band_count(rate_hz):
        return np.empty((len(frames), 0), np.float32)
    edges_hz = HIGH_BAND_EDGES_HZ[: high_band_count(rate_hz) + 1]
    return band_amplitudes(short_time_spectra(samples, rate_hz, frames), rate_hz, edges_hz)


def band_amplitudes(spectra: np.ndarray, rate_hz: int, edges_hz: np.ndarray) -> np.ndarray:
    edges = np.searchsorted(np.fft.rfftfreq(fft_size(rate_hz), 1 / rate_hz), edges_hz)
    power = np.add.reduceat(np.abs(spectra) ** 2, edges, axis=1)[:, :-1] / np.diff(edges)
    return 0.5 * np.log(power * ANALYSIS_RATE_HZ / rate_hz + 1e-14, dtype=np.float32)


def _layout(rate_hz: int) -> tuple[int, int]:
    """The hop, and the silence before a window in which a filter of zero phase can ring."""
    hop = round(rate_hz / FRAMES_PER_S)
    return hop, hop // 2


def _window_norm(hop: int) -> float:
    return (0.75 * hop) ** 0.5


def _centres(frames: np.ndarray, rate_hz: int) -> np.ndarray:
    return np.round(frames * rate_hz / FRAMES_PER_S).astype(np.int64)
