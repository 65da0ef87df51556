"""The space that both speakers share: a frame's place in it, its key, says what is being said."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from pipeline.conversion.front import Frames
from pipeline.conversion.neighbours import spread
from pipeline.conversion.records import FramePairs
from pipeline.features.linear import Affine, canonical_correlation
from pipeline.parallel import parallel_map

WIDTH = 64
RIDGE = 0.02
PAIRS_PER_RIDGE = 20_000  # fewer pairs get a ridge that is stronger in proportion
HIDDEN_WEIGHT = 0.5
MOST_PAIRS = 80_000
BLOCK_FRAMES = 4_000


@dataclass(frozen=True)
class Projection:
    """One speaker's way into the space."""

    hidden: Affine | None
    to_key: Affine

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self.to_key(_widened(rows, self.hidden))


def fit_space(
    frames: list[Frames], pairs: FramePairs, emphasis: float, hidden: list[Affine] | None = None
) -> list[Projection]:
    """The projections under which the pairs agree best.

    A high `emphasis` keeps only what they agree on most, which suits pairs that are still poor.
    """
    layers = hidden or [None, None]
    chosen = spread(np.arange(len(pairs.source)), MOST_PAIRS)
    source = _widened(frames[0][pairs.source[chosen]], layers[0])
    target = _widened(frames[1][pairs.target[chosen]], layers[1])
    ridge = RIDGE * max(1, PAIRS_PER_RIDGE / len(chosen))
    maps = canonical_correlation(source, target, WIDTH, ridge, emphasis)
    return [Projection(*parts) for parts in zip(layers, maps, strict=True)]


def keys_of(frames: Frames, projection: Projection) -> np.ndarray:
    """(frames, WIDTH)"""
    blocks = np.array_split(np.arange(len(frames)), len(frames) // BLOCK_FRAMES + 1)
    return np.concatenate(parallel_map(partial(_block_keys, frames, projection), blocks))


def _block_keys(frames: Frames, projection: Projection, block: np.ndarray) -> np.ndarray:
    return projection(frames[block])


def _widened(rows: np.ndarray, hidden: Affine | None) -> np.ndarray:
    return np.hstack([rows, HIDDEN_WEIGHT * np.maximum(hidden(rows), 0)]) if hidden else rows
