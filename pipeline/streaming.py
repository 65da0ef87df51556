"""What the converter's stages keep between blocks.

A stage is called with one or more rows, and `last` on its final call. It returns the rows that are
ready: all but its `look_ahead` newest, or on the last call all that are left. So its results do
not depend on how its input was cut into blocks.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

Rows = TypeVar("Rows", bound=tuple)  # a named tuple of arrays of one length, or of such tuples


class Context:
    """Hands rows on with `before` earlier ones and `after` later ones around them.

    Beyond both ends of the stream lies `fill`, or without one the first row and the last.
    """

    def __init__(self, before: int, after: int, fill: float | None = None) -> None:
        self.before, self.after, self._fill = before, after, fill
        self._held: np.ndarray | None = None

    def __call__(self, rows: np.ndarray, last: bool) -> np.ndarray | None:
        """(before + ready + after, ...), or None while no row is ready."""
        window = self.window(rows, last)
        return window if len(window) > self.before + self.after else None

    def window(self, rows: np.ndarray, last: bool = False) -> np.ndarray:
        """The same, for a stage without a look-ahead, whose rows are always ready."""
        if not (self.before or self.after):
            return rows
        held = self._padding(rows[:1], self.before) if self._held is None else self._held
        ending = [self._padding(rows[-1:], self.after)] if last else []
        window = np.concatenate([held, rows, *ending])
        ready = max(len(window) - self.before - self.after, 0)
        self._held = window[ready:]
        return window

    def _padding(self, edge: np.ndarray, count: int) -> np.ndarray:
        if self._fill is None:
            return np.repeat(edge, count, axis=0)
        return np.full((count, *edge.shape[1:]), self._fill, edge.dtype)


class Backlog(Generic[Rows]):
    """Rows that wait for a stage beside them."""

    def __init__(self) -> None:
        self._held: Rows | None = None

    def push(self, rows: Rows) -> None:
        self._held = rows if self._held is None else joined(self._held, rows)

    def take(self, count: int) -> Rows:
        held, self._held = self._held, None
        assert held is not None
        if count == length(held):
            return held
        self._held = selected(held, slice(count, None))
        return selected(held, slice(count))


def length(rows: Any) -> int:
    return length(rows[0]) if isinstance(rows, tuple) else len(rows)


def selected(rows: Rows, which: slice | np.ndarray) -> Rows:
    return _each(lambda column: column[which], rows)


def joined(*parts: Rows) -> Rows:
    return _each(lambda *columns: np.concatenate(columns), *parts)


def _each(function: Callable[..., np.ndarray], *parts: Any) -> Any:
    if not isinstance(parts[0], tuple):
        return function(*parts)
    return type(parts[0])(*(_each(function, *columns) for columns in zip(*parts, strict=True)))


class Tape:
    """A signal's recent samples, found by their place in all of it. Around it lies silence."""

    def __init__(self, samples: np.ndarray | None = None) -> None:
        self._samples = np.empty(0, np.float32)
        self._start = self.end = 0
        if samples is not None:
            self.push(samples)

    def push(self, samples: np.ndarray) -> None:
        self._samples = np.concatenate([self._samples, samples], dtype=np.float32)
        self.end += len(samples)

    def forget(self, before: int) -> None:
        count = min(max(before - self._start, 0), len(self._samples))
        self._samples, self._start = self._samples[count:], self._start + count

    def read(self, start: int, stop: int) -> np.ndarray:
        assert max(start, 0) >= self._start, "these samples were forgotten"
        if start >= 0 and stop <= self.end:
            return self._samples[start - self._start : stop - self._start]
        padded, first = np.zeros(stop - start, np.float32), max(start, 0)
        known = self._samples[first - self._start : max(stop - self._start, 0)]
        padded[first - start :][: len(known)] = known
        return padded

    def windows(self, centres: np.ndarray, half: int) -> np.ndarray:
        """(centres, 2 half) from `half` samples before each of the rising centres."""
        first = int(centres[0])
        samples = self.read(first - half, int(centres[-1]) + half)
        if len(centres) == 1:
            return samples[None]
        return np.lib.stride_tricks.sliding_window_view(samples, 2 * half)[centres - first]
