"""Checking the samples that a program hands over."""

import numpy as np

from pipeline.errors import InputError
from pipeline.limits import MAX_CHANNELS, MAX_PEAK, MAX_RATE_HZ, MIN_RATE_HZ

_DEAD_CHANNEL_POWER = 0.01  # of the loudest channel's: 20 dB down


def checked_rate(rate: int) -> int:
    if not MIN_RATE_HZ <= rate <= MAX_RATE_HZ or rate != int(rate):
        raise InputError(f"The rate {rate} is not from {MIN_RATE_HZ} to {MAX_RATE_HZ} whole Hz.")
    return int(rate)


def as_mono(samples: np.ndarray, live: bool = False) -> np.ndarray:
    """A live block says too little to choose channels by, and its faults must not end the stream."""
    if samples.dtype.kind != "f":
        raise InputError(f"The samples are {samples.dtype}. Give floats, with full scale at 1.")
    channels = samples.shape[1:]
    if samples.ndim not in (1, 2) or channels > (MAX_CHANNELS,) or channels == (0,):
        raise InputError(
            f"The samples have shape {samples.shape}. Give (samples,) or (samples, channels)."
        )
    if not live and not np.abs(samples).max(initial=0) <= MAX_PEAK:
        raise InputError("The samples hold NaN, or lie far beyond full scale, which is 1.")
    if not channels:
        return samples
    return (samples if live else samples[:, working_channels(samples.T @ samples)]).mean(axis=1)


def working_channels(products: np.ndarray) -> tuple[int, ...]:
    """The channels that neither dilute the loudest one nor cancel it."""
    power = np.diag(products)
    loudest = power.argmax()
    working = (power >= _DEAD_CHANNEL_POWER * power[loudest]) & (products[loudest] >= 0)
    return tuple(np.flatnonzero(working).tolist())
