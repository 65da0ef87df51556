"""How a recording's channels become one. Nobody who speaks is dropped."""

import numpy as np

WINDOW = 2_048  # samples over which a channel's power is taken
SILENT_SHARE = 1e-4  # of the loudest channel's peak power: 40 dB down
STEADY_RATIO = 2.0  # of peak to mean power: under it lie hum and hiss, and speech lies far over
INVERTED_CORRELATION = -0.5


class ChannelSurvey:
    """Takes (samples, channels) blocks. A constant offset counts for nothing."""

    def __init__(self, count: int) -> None:
        self._products, self._peaks, self._samples = np.zeros((count, count)), np.zeros(count), 0

    def add(self, block: np.ndarray) -> None:
        if len(self._peaks) == 1 or not len(block):
            return
        size = min(WINDOW, len(block))
        windows = np.ascontiguousarray(block[: len(block) // size * size].T).reshape(
            block.shape[1], -1, size
        )
        windows = windows - windows.mean(axis=2, keepdims=True)
        self._peaks = np.maximum(self._peaks, np.vecdot(windows, windows).max(axis=1) / size)
        centred = windows.reshape(len(windows), -1)
        self._products += centred @ centred.T
        self._samples += centred.shape[1]

    @property
    def powers(self) -> np.ndarray:
        return np.diag(self._products) / max(self._samples, 1)

    def gains(self) -> tuple[float, ...]:
        """The mean of the channels that are not dead, with an inverted one put right."""
        lively = self._peaks > STEADY_RATIO * self.powers
        peaks = self._peaks * lively if lively.any() else self._peaks
        used = peaks >= SILENT_SHARE * peaks.max()
        sizes, loudest = np.sqrt(np.diag(self._products)), peaks.argmax()
        inverted = self._products[loudest] < INVERTED_CORRELATION * sizes * sizes[loudest]
        return tuple((np.where(inverted, -1, 1) * used / used.sum()).tolist())


def only(channel: int, count: int) -> tuple[float, ...]:
    """The gains that pick one channel, counted from 0."""
    return tuple(np.eye(count)[channel].tolist())


def mixed(block: np.ndarray, gains: tuple[float, ...]) -> np.ndarray:
    first, *others = (gain * block[:, k] for k, gain in enumerate(gains) if gain)
    return sum(others, first)
