"""The queue before a loudspeaker, whose clock is not the microphone's."""

import threading

import numpy as np

SPARE_S = 0.01  # held against the next block coming late
TRIMMING_S = 1  # what stayed unneeded for so long is dropped, so that the delay cannot creep up
LONGEST_S = 0.15
FADE_S = 0.003


class Playout:
    """One thread puts samples in, and another takes them. What is missing is played as silence."""

    def __init__(self, rate_hz: int) -> None:
        self._rate_hz, self._lock = rate_hz, threading.Lock()
        self._spare, self._queue = round(SPARE_S * rate_hz), np.empty(0, np.float32)
        self._fade = np.linspace(0, 1, round(FADE_S * rate_hz), dtype=np.float32)
        self._playing, self._played, self._least = False, 0, rate_hz
        self.dropouts = 0

    @property
    def queued_s(self) -> float:
        return len(self._queue) / self._rate_hz

    def put(self, samples: np.ndarray) -> None:
        with self._lock:
            self._queue = np.concatenate([self._queue, samples])
            if self.queued_s > LONGEST_S:
                self._skip(len(self._queue) - 3 * self._spare)

    def take(self, count: int) -> np.ndarray:
        block = np.zeros(count, np.float32)
        with self._lock:
            if not self._playing:
                if len(self._queue) < count + self._spare:
                    return block
                self._playing = True
                self._queue[: len(self._fade)] *= self._fade
            played, self._queue = self._queue[:count], self._queue[count:]
            block[: len(played)] = played
            if len(played) < count:
                self._playing, self.dropouts = False, self.dropouts + 1
            self._played, self._least = self._played + count, min(self._least, len(self._queue))
            if self._played >= TRIMMING_S * self._rate_hz:
                if self._least > 2 * self._spare:
                    self._skip(self._least - self._spare)
                self._played, self._least = 0, self._rate_hz
        return block

    def _skip(self, count: int) -> None:
        old, self._queue = self._queue[: len(self._fade)], self._queue[count:].copy()
        self._queue[: len(old)] = old + self._fade * (self._queue[: len(old)] - old)
        self._least = 0
