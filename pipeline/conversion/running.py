"""Statistics of a stream that are known a fixed time after each frame."""

from typing import Generic, NamedTuple

import numpy as np

from hmmabn.arithmetic import fast_kernel
from pipeline.streaming import Backlog, Context, Rows

KEY_AXES, KEY_VARIANCE = 8, 0.25  # that a regression reads, and its ridge on each


class RunningMean(Generic[Rows]):
    """A weighted mean over everything before each frame and `look_ahead` frames after it.

    A frame's *retention* is the share of what lies beyond it that still counts.
    """

    def __init__(self, look_ahead: int, prior: np.ndarray | float, prior_weight: float) -> None:
        self.look_ahead, self._context = look_ahead, Context(0, look_ahead, 0)
        self._prior = prior_weight * np.append(prior, 1.0)
        self._past, self._waiting = np.zeros_like(self._prior), Backlog[Rows]()

    def __call__(
        self,
        frames: Rows,
        values: np.ndarray,
        weights: np.ndarray,
        retention: np.ndarray | float,
        last: bool,
    ) -> tuple[Rows, np.ndarray] | None:
        """The frames that are ready, with the (frames, columns) means of values of that shape."""
        self._waiting.push(frames)
        rows = np.empty((len(values), len(self._past) + 1))
        rows[:, :-2], rows[:, -2], rows[:, -1] = values, weights, retention
        if (window := self._context(rows, last)) is None:
            return None
        means = _means(window, self.look_ahead, self._prior, self._past)
        return self._waiting.take(len(means)), means


class _Regressors(NamedTuple):
    rows: np.ndarray  # (frames, 1 + KEY_AXES)


class BySound(Generic[Rows]):
    """What is usual for each frame's sound: a running regression of some values on the key."""

    def __init__(self, look_ahead: int, columns: int, prior_weight: float) -> None:
        ridge = np.eye(1 + KEY_AXES, 1 + KEY_AXES + columns) * KEY_VARIANCE
        ridge[0, 0] = 1e-3  # the mean is not shrunk
        self._moments = RunningMean[_Regressors](look_ahead, ridge.ravel(), prior_weight)
        self._waiting = Backlog[Rows]()

    def __call__(
        self,
        frames: Rows,
        keys: np.ndarray,
        values: np.ndarray,
        weights: np.ndarray,
        retention: np.ndarray,
        last: bool,
    ) -> tuple[Rows, np.ndarray] | None:
        self._waiting.push(frames)
        rows = np.concatenate([np.ones_like(keys[:, :1]), keys[:, :KEY_AXES], values], axis=1)
        own = _Regressors(rows[:, : 1 + KEY_AXES])
        products = (own.rows[:, :, None] * rows[:, None]).reshape(len(rows), -1)
        if not (ready := self._moments(own, products, weights, retention, last)):
            return None
        own, moments = ready[0], ready[1].reshape(len(ready[1]), 1 + KEY_AXES, -1)
        leverage = np.linalg.solve(moments[:, :, : 1 + KEY_AXES], own.rows[:, :, None])
        usual = (leverage.mT @ moments[:, :, 1 + KEY_AXES :])[:, 0]
        return self._waiting.take(len(usual)), usual


@fast_kernel
def _means(window: np.ndarray, look_ahead: int, prior: np.ndarray, past: np.ndarray) -> np.ndarray:
    """The sums ahead slide backwards in time, which is the way in which rounding dies away."""
    count, width = len(window) - look_ahead, len(past)
    terms, logs = np.empty((len(window), width)), np.zeros(len(window) + 1)
    for t in range(len(window)):
        for c in range(width - 1):
            terms[t, c] = window[t, c] * window[t, -2]
        terms[t, -1], logs[t + 1] = window[t, -2], logs[t] + np.log(max(window[t, -1], 1e-30))
    ahead = np.zeros((len(window), width))
    for t in range(len(window) - 1 if look_ahead else 0, 0, -1):
        edge = min(t + look_ahead, len(window) - 1)
        leaving = np.exp(logs[edge + 1] - logs[t + 1]) if t < count else 0.0
        for c in range(width):
            ahead[t - 1, c] = window[t, -1] * (ahead[t, c] + terms[t, c] - leaving * terms[edge, c])
    means = np.empty((count, width - 1), np.float32)
    for t in range(count):
        for c in range(width):
            past[c] = past[c] * window[t, -1] + terms[t, c]
        weight = past[-1] + ahead[t, -1] + prior[-1]
        for c in range(width - 1):
            means[t, c] = (past[c] + ahead[t, c] + prior[c]) / weight
    return means
