"""A long recording as pieces of bounded length, cut where it is quietest."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from pipeline.clock import FRAMES_PER_S

LONGEST_S = 30
CUT_BETWEEN_S = (12, 24)
QUIET_S = 0.1  # longer than the closure of a stop


def pieces(blocks: Iterable[np.ndarray], rate_hz: int, overlap: int = 0) -> Iterator[np.ndarray]:
    """Each piece starts on the frame clock, and shares its last `overlap` samples with the next.

    The cuts depend on the samples alone, not on the size of the blocks.
    """
    held = np.empty(0, np.float32)
    for block in blocks:
        held = np.concatenate([held, block], dtype=np.float32)
        while len(held) > LONGEST_S * rate_hz:
            cut = _quietest(held, rate_hz)
            yield held[: cut + overlap]
            held = held[cut:]
    yield held


def frames_by_piece(
    blocks: Iterable[np.ndarray],
    rate_hz: int,
    analyse: Callable[[np.ndarray], dict[str, np.ndarray]],
) -> dict[str, np.ndarray]:
    """The arrays of frames that `analyse` would give for the whole recording."""
    *earlier, last = map(analyse, pieces(blocks, rate_hz))
    # A piece's last frame is centred on the next one's first sample.
    return {name: np.concatenate([*(p[name][:-1] for p in earlier), last[name]]) for name in last}


def _quietest(samples: np.ndarray, rate_hz: int) -> int:
    step = rate_hz // math.gcd(rate_hz, FRAMES_PER_S)
    cuts = np.arange(CUT_BETWEEN_S[0] * rate_hz, CUT_BETWEEN_S[1] * rate_hz, step)
    reach = round(QUIET_S * rate_hz)
    energy = np.cumsum(np.square(samples[: cuts[-1] + reach + 1], dtype=np.float64))
    return int(cuts[np.argmin(energy[cuts + reach] - energy[cuts - reach])])
