"""Changing the rate of a stream."""

import math
from functools import lru_cache

import numpy as np

from hmmabn.arithmetic import fast_kernel
from pipeline.streaming import Tape

LOOK_AHEAD_S = 0.002
CUTOFF = 0.97  # of half the lower rate
KAISER_BETA = 6.0
MOST_PHASES = 1_024  # between two samples; odd rates are rounded to these


class Resampler:
    """A windowed sinc short enough for live sound: soxr's streams hold back 30 ms or more."""

    def __init__(self, from_hz: int, to_hz: int) -> None:
        self._from_hz, self._to_hz = from_hz, to_hz
        self.look_ahead = 0 if from_hz == to_hz else math.ceil(LOOK_AHEAD_S * from_hz)  # samples in
        self._tape, self._made = Tape(), 0

    def __call__(self, samples: np.ndarray, last: bool) -> np.ndarray:
        if not self.look_ahead:
            return samples
        tape, half = self._tape, self.look_ahead
        tape.push(samples)
        count = -(-(tape.end - (0 if last else half)) * self._to_hz // self._from_hz) - self._made
        made = np.empty(max(count, 0), np.float32)
        first, offset = divmod(self._made * self._from_hz, self._to_hz)
        heard = tape.read(first - half + 1, tape.end + half * last)
        filters = _filters(self._from_hz, self._to_hz, half)
        _interpolate(heard, filters, offset, self._from_hz, self._to_hz, made)
        self._made += len(made)
        tape.forget(self._made * self._from_hz // self._to_hz - half)
        return made


@lru_cache(maxsize=8)
def _filters(from_hz: int, to_hz: int, half: int) -> np.ndarray:
    """(phases, 2 half) for each place between two input samples."""
    phases = min(to_hz // math.gcd(from_hz, to_hz), MOST_PHASES)
    times = np.arange(1 - half, half + 1) - np.arange(phases)[:, None] / phases
    window = np.i0(KAISER_BETA * np.sqrt(1 - (times / half) ** 2))
    filters = np.sinc(CUTOFF * min(to_hz / from_hz, 1) * times) * window
    return (filters / filters.sum(axis=1, keepdims=True)).astype(np.float32)


@fast_kernel
def _interpolate(
    heard: np.ndarray, filters: np.ndarray, offset: int, step: int, unit: int, made: np.ndarray
) -> None:
    for n in range(len(made)):
        start, part = divmod(offset + n * step, unit)
        taps, samples, total = filters[part * len(filters) // unit], heard[start:], np.float32(0)
        for k in range(len(taps)):
            total += taps[k] * samples[k]
        made[n] = total
