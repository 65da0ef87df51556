"""Made-up rooms, noises, knocks and music, each drawn at random."""

from typing import Any

import numpy as np
import scipy.fft
from numpy.random import Generator

from pipeline.clock import ANALYSIS_RATE_HZ as RATE_HZ
from pipeline.clock import HOP

_KNOTS_HZ = np.array([0, 80, 160, 300, 550, 1_000, 1_700, 2_700, 4_000, 5_800, 8_000])
_OCTAVES = np.log2((_KNOTS_HZ + 50) / 1_000)
EARLY = RATE_HZ // 50  # samples: reflections within 20 ms colour speech, and later ones smear it


def log_uniform(low: float, high: float, random: Generator) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def colour(count: int, tilt_db: float, ripple_db: float, random: Generator) -> np.ndarray:
    """Smooth gains for the spectrum of so many samples. The tilt is in dB an octave."""
    gains = 10 ** ((tilt_db * _OCTAVES + random.normal(0, ripple_db, len(_KNOTS_HZ))) / 20)
    return np.interp(np.fft.rfftfreq(count, 1 / RATE_HZ), _KNOTS_HZ, gains).astype(np.float32)


def noise(count: int, random: Generator) -> np.ndarray:
    """Hiss, a fan or traffic: steady or gusting, perhaps with the hum of a motor."""
    white = scipy.fft.rfft(random.standard_normal(count, np.float32))
    gains = colour(count, random.uniform(-7, 2), random.uniform(0, 6), random)
    sound = unit(scipy.fft.irfft(white * gains, count))
    if random.random() < 0.25:
        gusts = random.normal(0, random.uniform(0.1, 0.8), random.integers(3, 20))
        sound *= np.exp(np.interp(np.linspace(0, len(gusts) - 1, count), range(len(gusts)), gusts))
    if random.random() < 0.2:
        hum_hz = random.choice([50, 60, 100, 120, log_uniform(40, 3_000, random)])
        sound += log_uniform(0.3, 10, random) * unit(_tone(np.full(count, hum_hz), random))
    return unit(sound)


def knock(random: Generator) -> np.ndarray:
    """A thump, click, clap or clink, with its peak at 1."""
    decay = log_uniform(0.002, 0.08, random) * RATE_HZ
    times = np.arange(int(7 * decay))
    white = scipy.fft.rfft(random.standard_normal(len(times), np.float32))
    gains = colour(len(times), random.uniform(-12, 4), 5, random)
    sound = unit(scipy.fft.irfft(white * gains, len(times))) * log_uniform(0.01, 3, random)
    for _ in range(random.integers(4)):
        sound += np.sin(2 * np.pi * log_uniform(30, 5_000, random) / RATE_HZ * times)
    sound *= np.exp(-times / decay)
    return sound / np.abs(sound).max()


def music(count: int, recorded: list[np.ndarray], random: Generator) -> np.ndarray:
    """Synthetic and sampled parts, and perhaps drums, mixed as a record might be.

    The samples come from `recorded`. Without them the encoder takes real music for speech.
    """
    sound, beat = np.zeros(count, np.float32), int(random.uniform(0.1, 0.4) * RATE_HZ)
    key_hz = log_uniform(55, 110, random)
    for _ in range(random.integers(1, 6)):
        if recorded and random.random() < 0.7:
            weights = np.sqrt([len(each) for each in recorded]) ** random.choice([1, 2])
            chosen = recorded[random.choice(len(recorded), p=weights / weights.sum())]
            part = _sampled(count, beat, chosen, random)
        else:
            part = _part(count, beat, key_hz, random)
        sound += log_uniform(0.25, 1, random) * unit(part)
    for _ in range(random.integers(1, 4) * (random.random() < 0.4)):
        drum = knock(random) * log_uniform(1, 8, random)
        for start in np.arange(0, count, beat)[random.random(-(-count // beat)) < 0.5]:
            sound[start : start + len(drum)] += drum[: count - start]
    spectrum = scipy.fft.rfft(sound) * colour(count, random.uniform(-4, 2), 4, random)
    if random.random() < 0.6:
        spectrum *= scipy.fft.rfft(room(random), count)
    sound = unit(scipy.fft.irfft(spectrum, count))
    return unit(np.tanh(sound * random.uniform(0.3, 2))) if random.random() < 0.2 else sound


def room(random: Generator) -> np.ndarray:
    """An impulse response: the direct sound, reflections, and a tail whose highs die first."""
    decay_s = log_uniform(0.15, 1.1, random)
    times_s = np.arange(int(decay_s * RATE_HZ)) / RATE_HZ
    white = scipy.fft.rfft(random.standard_normal(len(times_s)))
    low = 1 / (1 + np.linspace(0, 8_000 / log_uniform(500, 4_000, random), len(white)) ** 2)
    tail: Any = sum(
        scipy.fft.irfft(white * band, len(times_s)) * 10 ** (-3 * times_s / decay_s * haste)
        for band, haste in [(low, 1), (1 - low, random.uniform(0.9, 2))]
    )
    tail[: random.integers(20, 300)] = 0
    echoes = random.integers(8, 600, random.integers(8))
    tail[echoes] += random.normal(0, 0.25, len(echoes)) * np.linalg.norm(tail)
    tail *= 10 ** (-random.uniform(-5, 14) / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return tail.astype(np.float32)


def held_vowel(frames: int, random: Generator) -> tuple[np.ndarray, np.ndarray]:
    """A buzz through formants, as a phonetician builds one, and its pitch at each frame."""
    times = np.linspace(0, 1, frames * HOP)
    steps = random.integers(-5, 6, 12)[(times * random.uniform(1, 11)).astype(int)]
    semitones = [0 * times, random.uniform(-24, 24) * (times - 0.5), steps][random.integers(3)]
    pitch_hz = np.clip(log_uniform(65, 600, random) * 2 ** (semitones / 12), 48, 880)
    phase, slope = 2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ, random.uniform(0.5, 1.6)
    buzz = sum(np.cos(k * phase) / k**slope for k in range(1, int(7_600 / pitch_hz.max()) + 1))
    bins_hz, spectrum = np.fft.rfftfreq(len(times), 1 / RATE_HZ) + 1, scipy.fft.rfft(buzz)
    height, sharpness = log_uniform(1.5, 12, random), random.uniform(4, 12)
    for formant_hz in random.uniform([280, 900, 2_300], [850, 2_300, 3_300]):
        spectrum *= 1 + height / (
            1 + 1j * sharpness * (bins_hz / formant_hz - formant_hz / bins_hz)
        )
    return unit(scipy.fft.irfft(spectrum)), pitch_hz[::HOP]


def unit(sound: np.ndarray) -> np.ndarray:
    return (sound / (sound.std() + 1e-9)).astype(np.float32)


def _part(count: int, beat: int, key_hz: float, random: Generator) -> np.ndarray:
    sound, timbre = np.zeros(count, np.float32), int(random.integers(2**32))
    length, voices = beat * random.choice([1, 2, 4, 8, 16]), random.choice([1, 1, 2, 3, 4])
    attack_s, decay_s = log_uniform(0.002, 0.15, random), log_uniform(0.1, 20, random)
    lowest, vibrato = random.integers(24), random.choice([0, 0, 0.005, 0.015])
    for start in range(0, count, length):
        times_s = np.arange(min(length + beat // 2, count - start)) / RATE_HZ
        edges = np.minimum(times_s / attack_s, (times_s[-1] - times_s) / 0.03).clip(0, 1)
        scale = np.array([0, 2, 4, 5, 7, 9, 11, 12, 14, 16, 17, 19, 21, 23])
        for step in lowest + scale[random.integers(7) + 2 * np.arange(voices)]:
            pitch_hz = key_hz * 2 ** (step / 12) * (1 + vibrato * np.sin(35 * times_s))
            note = _tone(pitch_hz, np.random.default_rng(timbre))
            sound[start : start + len(note)] += note * edges * np.exp(-times_s / decay_s)
    return sound


def _sampled(count: int, beat: int, recording: np.ndarray, random: Generator) -> np.ndarray:
    """A stretch of a recording, struck on the beat at changing pitches."""
    sound, length = np.zeros(count, np.float32), beat * random.choice([1, 1, 2, 4, 8, 40])
    onset = random.integers(max(len(recording) - RATE_HZ, 1))
    sample, lowest = recording[onset : onset + 2 * count], random.integers(-14, 4)
    decay, steps = log_uniform(0.1, 10, random) * RATE_HZ, random.choice([1, 8, 8])
    for start in range(0, count, length):
        times = np.arange(min(int(length * random.uniform(0.6, 2)), count - start))
        speed = 2 ** ((lowest + random.integers(steps)) / 12)
        note = np.interp(times * speed, np.arange(len(sample)), sample, right=0)
        edges = np.minimum(times / 40, (times[-1] - times) / 400).clip(0, 1)
        sound[start : start + len(note)] += note * edges * np.exp(-times / decay)
    return sound


def _tone(pitch_hz: np.ndarray, random: Generator) -> np.ndarray:
    """One period of random harmonics, read round and round."""
    slope, ripple, most = random.uniform(0.5, 3), random.uniform(0, 1), log_uniform(1, 60, random)
    numbers = np.arange(1, int(min(most, 7_800 / pitch_hz.max())) + 1)
    amplitudes = numbers**-slope * np.exp(random.normal(0, ripple, len(numbers)))
    period = scipy.fft.irfft(np.append(0, 1j * amplitudes), 8_192)
    return period[(np.cumsum(pitch_hz) / RATE_HZ % 1 * len(period)).astype(int) % len(period)]
