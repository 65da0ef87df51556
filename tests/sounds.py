"""Built signals, and plain measures of a signal."""

import numpy as np
import scipy.signal

RATE = 16_000


def vowel(f0_hz, seconds=1.0, rate=RATE, formants_hz=(600, 1200, 2600)):
    """Harmonics of a constant pitch, or of one for each sample, through resonances."""
    f0_hz = np.broadcast_to(f0_hz, round(seconds * rate))
    phase = 2 * np.pi * np.cumsum(f0_hz) / rate
    sound = sum(np.cos(k * phase) / k for k in range(1, int(0.45 * rate / f0_hz.max())))
    for formant_hz in formants_hz:
        sound = sound + 2 * scipy.signal.lfilter(*scipy.signal.iirpeak(formant_hz, 6, rate), sound)
    return (0.3 * sound / np.abs(sound).max()).astype(np.float32)


def noise(seconds=1.0, level=0.05, rate=RATE):
    return np.random.default_rng(1).normal(0, level, round(seconds * rate)).astype(np.float32)


def decibels(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=float)) + 1e-20)


def band_decibels(samples, rate, low_hz, high_hz):
    bins_hz, power = scipy.signal.welch(samples, rate, nperseg=1024)
    return 10 * np.log10(power[(bins_hz >= low_hz) & (bins_hz < high_hz)].mean() + 1e-30)
