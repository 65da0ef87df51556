"""The forms in which sequences come, and the batches in which they are worked."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hmmabn.checks import as_indices

_BATCH_CELLS = 2**16  # frames times states taken at once, unless one sequence has more


class Batch(NamedTuple):
    """Sequences joined end to end, so that short ones share a call."""

    observations: np.ndarray
    edges: np.ndarray  # (sequences + 1,)


def cut(joined: Any, lengths: ArrayLike | None) -> Iterable[ArrayLike]:
    """The sequences of hmmlearn's `X, lengths`. Without lengths they are taken to be apart."""
    if lengths is None:
        return joined
    joined = np.asarray(joined)
    ends = np.cumsum(as_indices("lengths", lengths, ("sequences",), 2**32), dtype=np.int64)
    if (total := ends.max(initial=0)) != len(joined):
        raise ValueError(f"the lengths add up to {total}, but there are {len(joined)} observations")
    return np.split(joined, ends[:-1])


def training_sequences(data: Any, lengths: ArrayLike | None, discrete: bool) -> list[ArrayLike]:
    """From a list of sequences, from one sequence alone, or from hmmlearn's `X, lengths`.

    A column of symbols is one sequence: as many of one step, it could teach no transition.
    """
    data = np.asarray(data) if hasattr(data, "__array__") else list(data)
    if not len(data):
        raise ValueError("there are no sequences to train on")
    if lengths is None and (_holds_single_symbols(data) if discrete else np.ndim(data[0]) < 2):
        return [data]
    return list(cut(data, lengths))


def batches(sequences: Iterable[ArrayLike], state_count: int) -> Iterator[Batch]:
    waiting, edges = [], [0]
    for position, sequence in enumerate(map(np.asarray, sequences)):
        if not sequence.ndim:
            raise ValueError("expected a list of sequences; put a single one in a list")
        if not len(sequence):
            raise ValueError(f"sequence {position} is empty")
        waiting.append(sequence)
        edges.append(edges[-1] + len(sequence))
        if edges[-1] * state_count >= _BATCH_CELLS:
            yield _join(waiting, edges)
            waiting, edges = [], [0]
    if waiting:
        yield _join(waiting, edges)


def _join(sequences: list[np.ndarray], edges: list[int]) -> Batch:
    return Batch(np.concatenate(sequences) if sequences[1:] else sequences[0], np.array(edges))


def _holds_single_symbols(data: np.ndarray | list[Any]) -> bool:
    if isinstance(data, np.ndarray) and data.dtype != object:
        return data.shape[1:] in ((), (1,))
    return all(np.shape(item) in ((), (1,)) for item in data)
