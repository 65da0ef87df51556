"""A rough envelope, from a spectrum that is already at hand."""

import numpy as np

from hmmabn.arithmetic import fast_kernel
from pipeline.clock import ANALYSIS_RATE_HZ


@fast_kernel
def without_harmonics(power: np.ndarray, f0_hz: np.ndarray, points_hz: np.ndarray) -> np.ndarray:
    """The mean power over one harmonic's width, about each of the (frames, points) frequencies."""
    means, sums = np.empty(points_hz.shape, np.float32), np.zeros(power.shape[1] + 1)
    top = power.shape[1] - 1
    bins_per_hz = 2 * top / ANALYSIS_RATE_HZ
    for t in range(len(power)):
        for k in range(power.shape[1]):
            sums[k + 1] = sums[k] + power[t, k]
        half = f0_hz[t] * bins_per_hz / 2
        for point in range(points_hz.shape[1]):
            centre = points_hz[t, point] * bins_per_hz + 0.5
            low, high = max(centre - half, 0), min(centre + half, top)
            total = sums[int(high)] + high % 1 * power[t, int(high)]
            total -= sums[int(low)] + low % 1 * power[t, int(low)]
            means[t, point] = max(total / (high - low), 1e-20)
    return means
