"""Checking the samples that a program hands over."""

import numpy as np

from pipeline.audio.channels import ChannelSurvey, mixed
from pipeline.errors import InputError
from pipeline.limits import MAX_CHANNELS, MAX_PEAK, MAX_RATE_HZ, MIN_RATE_HZ

_BLOCK_SAMPLES = 1 << 16


def checked_rate(rate: int) -> int:
    if not MIN_RATE_HZ <= rate <= MAX_RATE_HZ or rate != int(rate):
        raise InputError(f"The rate {rate} is not from {MIN_RATE_HZ} to {MAX_RATE_HZ} whole Hz.")
    return int(rate)


def as_mono(samples: np.ndarray, live: bool = False) -> np.ndarray:
    """A live block is too short to choose channels by, and its faults must not end the stream."""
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
    if live:
        return samples.mean(axis=1)
    survey = ChannelSurvey(channels[0])
    for start in range(0, len(samples), _BLOCK_SAMPLES):
        survey.add(samples[start : start + _BLOCK_SAMPLES])
    return mixed(samples, survey.gains())
