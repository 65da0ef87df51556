"""Ways of speaking that read corpora lack, made with WORLD: whispers, song and extreme pitch."""

import numpy as np

from pipeline.clock import ANALYSIS_RATE_HZ, FRAMES_PER_S, frame_times_s
from pipeline.features import cepstra
from pipeline.features.cheaptrick import LOWEST_HZ
from pipeline.features.world import bridged, pyworld

MEDIANS_HZ = (55, 520)
HELD_SHARE = 0.025  # of the loud voiced frames of a song
APERIODICITY = ([0, 2_000, 8_000], [0.003, 0.05, 0.9])  # by Hz


def sung_or_whispered(job: tuple[np.ndarray, np.ndarray, int]) -> tuple[np.ndarray, np.ndarray]:
    """New samples and frames, from a take's and a seed."""
    samples, frames, random = job[0].astype(float), job[1].copy(), np.random.default_rng(job[2])
    f0_hz = frames["f0_hz"].astype(float)
    contour_hz, times_s = np.maximum(bridged(f0_hz), LOWEST_HZ), frame_times_s(len(f0_hz))
    power = pyworld.cheaptrick(samples, contour_hz, times_s, ANALYSIS_RATE_HZ)
    manner = random.choice(["whisper", "pitch", "song"], p=[0.4, 0.35, 0.25])
    if manner == "whisper":
        corner_hz, slope = random.uniform(100, 900), random.uniform(1, 4)
        power *= 1 / (1 + (corner_hz / (cepstra.BINS_HZ + 20)) ** slope)
        power[f0_hz > 0] *= 10 ** -random.uniform(0, 0.8)
        frames["f0_hz"] = frames["median_hz"] = 0
    else:
        median_hz = np.exp(random.uniform(*np.log(MEDIANS_HZ)))
        semitones = 12 * np.log2(contour_hz / frames["median_hz"])
        if manner == "song":
            order, semitones = _melody(f0_hz > 0, frames["level_db"] > 0, random)
            frames, power = frames[order], power[order]
        new_hz = np.clip(median_hz * 2 ** (semitones / 12), 45, 900)
        frames["f0_hz"], frames["median_hz"] = new_hz * (frames["f0_hz"] > 0), median_hz
    ratios = np.tile(np.interp(cepstra.BINS_HZ, *APERIODICITY), (len(frames), 1))
    made = pyworld.synthesize(
        frames["f0_hz"].astype(float), power, ratios, ANALYSIS_RATE_HZ, 1000 / FRAMES_PER_S
    )
    return (made * samples.std() / made.std()).astype(np.float32), frames


def _melody(
    voiced: np.ndarray, loud: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Which frame to play at each time, with some vowels held, and a tune in semitones."""
    lengths = np.where(voiced, random.integers(1, 5), 1)
    held = voiced & loud & (random.random(len(voiced)) < HELD_SHARE)
    order = np.repeat(np.arange(len(voiced)), lengths + held * random.integers(50, 300, len(held)))
    notes = np.cumsum(random.random(len(order)) < 1 / random.uniform(25, 200))
    tune = np.convolve(random.integers(-6, 7, len(order) + 1)[notes], np.full(5, 0.2), "same")
    vibrato = np.sin(2 * np.pi * random.uniform(4.5, 7) * frame_times_s(len(order)))
    drift = np.convolve(random.standard_normal(len(order)), np.full(9, 0.05), "same")
    return order, tune + max(random.uniform(-0.4, 1), 0) * (
        random.uniform(0, 0.6) * vibrato + drift
    )
