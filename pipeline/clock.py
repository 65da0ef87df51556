"""The frame clock: frame i is centred on i / FRAMES_PER_S seconds."""

import numpy as np

FRAMES_PER_S = 100
ANALYSIS_RATE_HZ = 16_000
HOP = ANALYSIS_RATE_HZ // FRAMES_PER_S


def frame_count(samples: int, rate_hz: int) -> int:
    return samples * FRAMES_PER_S // rate_hz + 1


def frame_times_s(frames: int) -> np.ndarray:
    return np.arange(frames) / FRAMES_PER_S


def edges_to_seconds(edges: np.ndarray, duration_s: float) -> np.ndarray:
    """Times of the edges of segments that tile an utterance. Edge i lies just before frame i."""
    seconds = (edges - 0.5) / FRAMES_PER_S
    seconds[0], seconds[-1] = 0.0, duration_s
    return seconds


def seconds_to_edges(seconds: np.ndarray) -> np.ndarray:
    """The first frame centred at or after each time."""
    return np.ceil(np.round(seconds * FRAMES_PER_S, 6)).astype(np.int64)
