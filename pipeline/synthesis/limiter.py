"""Holding peaks under full scale."""

import numpy as np

from hmmabn.arithmetic import fast_kernel
from pipeline.streaming import Context

CEILING = 0.98
RELEASE_S = 0.02


class Limiter:
    """A stage that turns samples down smoothly around any peak above CEILING."""

    def __init__(self, rate_hz: int, attack_s: float) -> None:
        self.look_ahead = round(attack_s * rate_hz)  # samples
        self._context = Context(round(RELEASE_S * rate_hz), self.look_ahead, 0)

    def __call__(self, samples: np.ndarray, last: bool) -> np.ndarray:
        if not len(samples) and not last:
            return samples
        window = self._context(samples, last)
        if window is None:
            return samples[:0]
        return _limited(window, self._context.before, self.look_ahead)


@fast_kernel
def _limited(window: np.ndarray, release: int, attack: int) -> np.ndarray:
    gains = np.ones(len(window) - release - attack, np.float32)
    for peak in range(len(window)):
        if abs(window[peak]) > CEILING:
            dip, place = 1 - CEILING / abs(window[peak]), peak - release
            for n in range(max(place - attack, 0), min(place + release + 1, len(gains))):
                away = (place - n) / attack if n < place else (n - place) / release
                gains[n] = min(gains[n], 1 - dip * (1 - away * away * (3 - 2 * away)))
    for n in range(len(gains)):
        gains[n] *= window[release + n]
    return gains
