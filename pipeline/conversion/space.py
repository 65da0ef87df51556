"""The space that both speakers share: a frame's place in it, its key, says what is being said."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pipeline.conversion.front import Frames
from pipeline.conversion.neighbours import spread
from pipeline.conversion.records import FramePairs
from pipeline.features.linear import Affine, canonical_correlation, moments
from pipeline.parallel import parallel_map

WIDTH = 64
RIDGE = 0.02
PAIRS_PER_RIDGE = 20_000  # fewer pairs get a ridge that is stronger in proportion
HIDDEN_WEIGHT = 0.5
MOST_PAIRS = 80_000
BLOCK_FRAMES = 5_000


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
    layers = hidden or (None, None)
    chosen = spread(np.arange(len(pairs.source)), MOST_PAIRS)
    blocks = [(pairs.source[block], pairs.target[block]) for block in _blocks(chosen)]
    joint = np.add.reduce(parallel_map(partial(_block_moments, frames, layers), blocks))
    ridge = RIDGE * max(1, PAIRS_PER_RIDGE / len(chosen))
    maps = canonical_correlation(joint, WIDTH, ridge, emphasis)
    return [Projection(*parts) for parts in zip(layers, maps, strict=True)]


def keys_of(frames: Frames, projection: Projection) -> np.ndarray:
    """(frames, WIDTH)"""
    blocks = _blocks(np.arange(len(frames)))
    return np.concatenate(parallel_map(partial(_block_keys, frames, projection), blocks))


def _blocks(indices: np.ndarray) -> list[np.ndarray]:
    return np.array_split(indices, len(indices) // BLOCK_FRAMES + 1)


def _block_moments(
    frames: list[Frames], layers: Sequence[Affine | None], block: tuple[np.ndarray, np.ndarray]
) -> np.ndarray:
    sides = zip(frames, block, layers, strict=True)
    return moments(np.hstack([_widened(own[chosen], layer) for own, chosen, layer in sides]))


def _block_keys(frames: Frames, projection: Projection, block: np.ndarray) -> np.ndarray:
    return projection(frames[block])


def _widened(rows: np.ndarray, hidden: Affine | None) -> np.ndarray:
    return np.hstack([rows, HIDDEN_WEIGHT * np.maximum(hidden(rows), 0)]) if hidden else rows
