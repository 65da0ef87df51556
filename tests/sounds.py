"""Built signals, and plain measures of a signal."""

import numpy as np
import scipy.signal

from pipeline.features import world
from pipeline.features.pitch import SEARCHED, PitchRange, track_pitch
from pipeline.training.dtw import warp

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


def chords(seconds=4):
    triads = [(262, 330, 392), (220, 262, 330), (175, 220, 262), (196, 247, 294)]
    decay = np.exp(-np.linspace(0, 2, RATE))
    bars = [sum(vowel(hz, formants_hz=()) for hz in triad) * decay / 3 for triad in triads]
    return np.resize(np.concatenate(bars), round(seconds * RATE))


def pitch_track(samples, rate=RATE, tracker=world.pyworld.dio):
    """Hz, 10 ms apart and 0 where unvoiced, by a tracker of WORLD's where our own agrees."""
    low = world.low_band(samples, rate)
    voiced = track_pitch(low, PitchRange(45, 950)) > 0
    return voiced * tracker(low, RATE, 45.0, 950.0, frame_period=10.0)[0][: len(voiced)]


def median_hz(samples, rate=RATE):
    found = track_pitch(world.low_band(samples, rate), PitchRange(45, 950))
    return np.median(found[found > 0])


def semitones(hz, reference_hz):
    return 12 * np.log2(hz / reference_hz)


def respoken(samples, melody=lambda f0_hz: f0_hz, frames=lambda voiced: slice(None), slower=1.0):
    """The speech through WORLD, with another melody or pace, or with some frames repeated."""
    samples = samples.astype(float)
    f0_hz = track_pitch(samples, SEARCHED)
    power = world.pyworld.cheaptrick(samples, f0_hz, np.arange(len(f0_hz)) / 100, RATE)
    ratios = np.where(f0_hz[:, None] > 0, 0.05, 1) * np.ones_like(power)
    parts = (x[frames(f0_hz > 0)] for x in (melody(f0_hz) * (f0_hz > 0), power, ratios))
    return 0.5 * world.pyworld.synthesize(*parts, RATE, 10 * slower)


def revoiced(samples, median_hz):
    """The speech at another pitch; at a pitch of 0, whispered."""
    return respoken(samples, lambda f0_hz: f0_hz * median_hz / np.median(f0_hz[f0_hz > 0]))


def copied_share(made, heard):
    """The share of the input's loud 100 ms frames that come out as they went in."""
    ours, theirs = (x[: len(heard) // 1600 * 1600].reshape(-1, 1600) for x in (made, heard))
    loud = theirs.std(axis=1) > 0.3 * np.percentile(theirs.std(axis=1), 85)
    pairs = zip(ours[loud], theirs[loud], strict=True)
    return np.mean([a.any() and np.corrcoef(a, b)[0, 1] > 0.95 for a, b in pairs])


def distortion(ours, theirs):
    """The mean distance between two readings' mel-cepstra, in nepers."""
    a, b = (world.analyse(x, RATE, SEARCHED).cepstra for x in (ours, theirs))
    a, b = (x[x[:, 0] > np.percentile(x[:, 0], 95) - 3, 1:25] for x in (a, b))
    i, j = warp(a, b).T
    return np.linalg.norm(a[i] - b[j], axis=1).mean()


def reverberant(samples, decay_s=0.6):
    times_s = np.arange(round(decay_s * RATE)) / RATE
    tail = noise(decay_s) * 10 ** (-3 * times_s / decay_s)
    response = np.append(1, tail / np.linalg.norm(tail))
    return 0.7 * scipy.signal.fftconvolve(samples, response)[: len(samples)]
