"""Short-time spectra that add back up to the signal, and the bands above the analysis rate."""

from functools import cache

import numpy as np
import scipy.fft

from pipeline.clock import ANALYSIS_RATE_HZ, FRAMES_PER_S, frame_count
from pipeline.features.mfcc import USABLE_SHARE
from pipeline.streaming import Tape

HIGH_BAND_EDGES_HZ = np.array([8_000, 9_500, 11_500, 14_000, 17_000, 20_000])


@cache
def fft_size(rate_hz: int) -> int:
    """Room for a window of two frames, and for a filter to ring on after it."""
    return scipy.fft.next_fast_len(round(0.064 * rate_hz), real=True)


@cache
def bins_hz(rate_hz: int) -> np.ndarray:
    return np.fft.rfftfreq(fft_size(rate_hz), 1 / rate_hz)


def centres(frames: np.ndarray, rate_hz: int) -> np.ndarray:
    """The sample on which each frame, whole or not, is centred."""
    return np.rint(frames * (rate_hz / FRAMES_PER_S)).astype(np.int64)


def short_time_spectra(
    tape: Tape, rate_hz: int, frames: np.ndarray, centred: bool = False
) -> np.ndarray:
    """(len(frames), bins) about each frame, less any offset if centred. Noise keeps its power."""
    middles, hop = centres(frames, rate_hz), _hop(rate_hz)
    windows = tape.windows(middles, hop)
    if centred:  # by a longer window that ends with this one, whose own mean holds the voice bar
        offsets = tape.windows(middles - 2 * hop, 3 * hop) @ _averaging(6 * hop)
        windows = windows - offsets[:, None]
    return scipy.fft.rfft(windows * _window(rate_hz), fft_size(rate_hz))


class OverlapAdd:
    """The inverse of `short_time_spectra` at frames 0, 1, 2 and so on.

    It gives the samples up to the newest frame's centre.
    """

    def __init__(self, rate_hz: int) -> None:
        self._rate_hz, self._frames = rate_hz, 0
        self._ringing = np.zeros(fft_size(rate_hz), np.float32)
        self._early = _hop(rate_hz)  # samples of the first window that lie before the signal

    def __call__(self, spectra: np.ndarray | None, count: int) -> np.ndarray:
        """From the spectra of so many frames. None stands for silence."""
        size = len(self._ringing)
        starts = centres(np.arange(self._frames, self._frames + count + 1), self._rate_hz)
        starts -= starts[0]
        total = np.concatenate([self._ringing, np.zeros(starts[-1], np.float32)])
        if spectra is not None:
            _add(scipy.fft.irfft(spectra, size), starts, _norm(self._rate_hz), total)
        early, self._early = self._early, max(self._early - starts[-1], 0)
        self._frames, self._ringing = self._frames + count, total[starts[-1] :]
        return total[early : starts[-1]]


def high_band_count(rate_hz: int) -> int:
    return int(np.count_nonzero(HIGH_BAND_EDGES_HZ[1:] <= USABLE_SHARE * rate_hz / 2))


def high_band(samples: np.ndarray, rate_hz: int) -> np.ndarray:
    """(frames, bands) log amplitudes on the scale of the envelope, for the bands the rate has."""
    frames = np.arange(frame_count(len(samples), rate_hz))
    if not high_band_count(rate_hz):
        return np.empty((len(frames), 0), np.float32)
    edges_hz = HIGH_BAND_EDGES_HZ[: high_band_count(rate_hz) + 1]
    return band_amplitudes(short_time_spectra(Tape(samples), rate_hz, frames), rate_hz, edges_hz)


def band_amplitudes(spectra: np.ndarray, rate_hz: int, edges_hz: np.ndarray) -> np.ndarray:
    edges = np.searchsorted(bins_hz(rate_hz), edges_hz)
    power = np.add.reduceat(np.abs(spectra) ** 2, edges, axis=1)[:, :-1] / (edges[1:] - edges[:-1])
    return 0.5 * np.log(power * ANALYSIS_RATE_HZ / rate_hz + 1e-14, dtype=np.float32)


def _hop(rate_hz: int) -> int:
    return round(rate_hz / FRAMES_PER_S)


def _norm(rate_hz: int) -> float:
    return (0.75 * _hop(rate_hz)) ** 0.5


@cache
def _window(rate_hz: int) -> np.ndarray:
    return (np.hanning(2 * _hop(rate_hz) + 1)[:-1] / _norm(rate_hz)).astype(np.float32)


@cache
def _averaging(length: int) -> np.ndarray:
    window = np.hanning(length).astype(np.float32)
    return window / window.sum()


def _add(windows: np.ndarray, starts: np.ndarray, gain: float, total: np.ndarray) -> None:
    windows *= gain
    for start, window in zip(starts.tolist(), windows, strict=False):
        total[start : start + len(window)] += window
