"""Training examples: stretches of the tape as another speaker, room and microphone would give."""

import numpy as np
import scipy.fft
from numpy.random import Generator
from scipy.ndimage import maximum_filter1d

from pipeline.clock import ANALYSIS_RATE_HZ, HOP
from pipeline.features import mfcc
from pipeline.features.encoder_input import (
    BANDS,
    LEVEL_LAGS,
    MASK_BANDS,
    SILENCE,
    band_powers,
    encoder_input,
)
from recipes.encoder import sounds
from recipes.encoder.records import UNKNOWN
from recipes.encoder.sounds import log_uniform
from recipes.encoder.tape import SCALE

FRAMES = 400
SAMPLES = FRAMES * HOP
# So many frames are played in the time of FRAMES, which moves formants, pitch and pace together.
SPANS = [span for span in range(336, 481) if scipy.fft.next_fast_len(span) == span]
SPEECH_MARGIN_FRAMES = 5
DRY_CLARITY_DB = 30.0
_BINS_HZ = np.fft.rfftfreq(SAMPLES, 1 / ANALYSIS_RATE_HZ).astype(np.float32)


class Spoiler:
    def __init__(
        self,
        samples: np.ndarray,
        frames: np.ndarray,
        recorded: list[np.ndarray],
        variety: int = 600,
    ) -> None:
        """`recorded` is sound without speech. `variety` counts the rooms, and the noises."""
        self.samples, self.frames, random = samples, frames, np.random.default_rng(0)
        self.noises = [sounds.noise(SAMPLES, random) for _ in range(variety)]
        self.music = [sounds.music(SAMPLES, recorded, random) for _ in range(5 * variety)]
        self.knocks = [sounds.knock(random) for _ in range(variety)]
        self.vowels = [sounds.held_vowel(FRAMES, random) for _ in range(variety // 2)]
        self.rooms = [_room(sounds.room(random)) for _ in range(variety)]
        self.microphones = [_microphone(random) for _ in range(variety)]

    def example(self, random: Generator) -> dict[str, np.ndarray]:
        """The encoder's input and its targets, for FRAMES frames."""
        spoken, frames, speed = self._speech(random)
        microphone = self.microphones[random.integers(len(self.microphones))]
        spectrum = scipy.fft.rfft(spoken)[: len(_BINS_HZ)]
        spectrum = np.pad(spectrum, (0, len(_BINS_HZ) - len(spectrum))) * (microphone / speed)
        clean = heard = scipy.fft.irfft(spectrum)
        clarity_db = DRY_CLARITY_DB
        if random.random() < 0.45:
            early, whole, clarity_db = self.rooms[random.integers(len(self.rooms))]
            clean, heard = scipy.fft.irfft(spectrum * early), scipy.fft.irfft(spectrum * whole)
        heard = heard + self._background(
            bool(np.isnan(frames["cepstra"][frames["state"] == 0, 0]).any()), random
        )
        heard = _channel(heard, random)

        bands, clean_bands = (band_powers(mfcc.power_spectra(x)[:FRAMES]) for x in (heard, clean))
        masks = [x.reshape(FRAMES, MASK_BANDS, -1).sum(axis=2) for x in (clean_bands, bands)]
        if random.random() < 0.15:  # a lossy codec drops weak bands and blurs the others
            bands *= np.exp(random.normal(0, 0.4, bands.shape)).astype(np.float32)
            bands[random.random(bands.shape) < np.linspace(-0.3, 0.15, BANDS)] *= 0.01
        before = np.full((LEVEL_LAGS[-1], BANDS), SILENCE, np.float32)
        speaking = maximum_filter1d(frames["state"] != 0, 2 * SPEECH_MARGIN_FRAMES + 1)
        return {
            "input": encoder_input(np.vstack([before, bands])),
            **{name: frames[name].astype(np.int64) for name in ("state", "before", "after")},
            "cepstra": frames["cepstra"].astype(np.float32),
            "detail": frames["detail"],
            "level_db": np.maximum(frames["level_db"], -50).astype(np.float32),
            "f0_hz": frames["f0_hz"].astype(np.float32) * speed,
            "median_hz": frames["median_hz"].astype(np.float32) * speed,
            "speech": speaking.astype(np.float32),
            "mask": np.minimum((masks[0] - 3.99 * SILENCE) / masks[1], 1),
            "clarity_db": np.full(FRAMES, clarity_db, np.float32),
        }

    def _speech(self, random: Generator) -> tuple[np.ndarray, np.ndarray, float]:
        span = int(random.choice(SPANS)) if random.random() < 0.85 else FRAMES
        start = random.integers(len(self.frames) - span)
        spoken = self.samples[start : start + span] * np.float32(1 / SCALE)
        frames = self.frames[start : start + span].copy()
        if random.random() < 0.02:
            span, frames = FRAMES, np.zeros(FRAMES, frames.dtype)
            vowel, pitch_hz = self.vowels[random.integers(len(self.vowels))]
            spoken, frames[:] = (
                vowel.reshape(-1, HOP).copy(),
                (UNKNOWN, UNKNOWN, UNKNOWN, np.nan, 0, 0, 0, 0),
            )
            frames["f0_hz"] = pitch_hz
        if random.random() < 0.16:  # so that sound without speech is heard too
            first, last = np.sort(random.integers(-span, 2 * span, 2).clip(0, span))
            spoken[first:last] = 0
            frames[first:last] = 0, UNKNOWN, UNKNOWN, np.nan, 0, -50, 0, 0
        nearest = np.minimum(np.round(np.arange(FRAMES) * span / FRAMES), span - 1).astype(int)
        return spoken.ravel(), frames[nearest], span / FRAMES

    def _background(self, muted: bool, random: Generator) -> np.ndarray:
        def under_speech(sound: np.ndarray, least_db: float, most_db: float) -> np.ndarray:
            gain = 10 ** (-random.uniform(least_db, most_db) / 20)
            return np.roll(sound, random.integers(SAMPLES)) * np.float32(gain)

        sound = np.zeros(SAMPLES, np.float32)
        if random.random() < (0.35 if muted else 0.55):
            sound += under_speech(self.noises[random.integers(len(self.noises))], 4, 36)
        if random.random() < (0.8 if muted else 0.1):
            sound += under_speech(self.music[random.integers(len(self.music))], 0, 25)
        if not muted and random.random() < 0.06:
            starts = random.integers(len(self.frames) - FRAMES, size=random.integers(3, 8))
            babble = np.sum([self.samples[k : k + FRAMES] for k in starts], axis=0, dtype="f")
            sound += under_speech(sounds.unit(babble.ravel()), 10, 30)
        for _ in range(random.integers(1, 6) * (random.random() < 0.15)):
            knock, start = self.knocks[random.integers(len(self.knocks))], random.integers(SAMPLES)
            sound[start : start + len(knock)] += knock[: SAMPLES - start] * log_uniform(
                0.2, 100, random
            )
        return sound


def _room(response: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The spectra of its early part and of all of it, and the early energy over the late in dB."""
    early, late = response[: sounds.EARLY], response[sounds.EARLY :]
    clarity_db = min(10 * np.log10(early @ early / (late @ late)), DRY_CLARITY_DB)
    norm = np.linalg.norm(response)
    return (
        scipy.fft.rfft(early / norm, SAMPLES),
        scipy.fft.rfft(response / norm, SAMPLES),
        clarity_db,
    )


def _microphone(random: Generator) -> np.ndarray:
    gains = sounds.colour(SAMPLES, random.normal(0, 1.2), random.uniform(0, 4), random)
    if random.random() < 0.25:
        gains /= 1 + (log_uniform(60, 400, random) / (_BINS_HZ + 1)) ** 3
    return gains / np.sqrt(np.mean(gains[(_BINS_HZ > 150) & (_BINS_HZ < 1_500)] ** 2))


def _channel(sound: np.ndarray, random: Generator) -> np.ndarray:
    """What the recorder and the line may do: clip, narrow the band, quantise, lose packets."""
    if random.random() < 0.06:
        limit = log_uniform(1.2, 5, random)
        sound = np.clip(sound, -limit, limit)
    if random.random() < 0.12:
        top_hz = random.choice([3_400, 3_800, 3_900, 5_300, 7_000])
        sound = scipy.fft.irfft(scipy.fft.rfft(sound) * np.clip((top_hz - _BINS_HZ) / 200, 0, 1))
    if random.random() < 0.06:
        step = log_uniform(0.003, 0.2, random)
        sound = np.round(sound / step) * step
    if random.random() < 0.03:
        sound = sound * np.repeat(random.random(FRAMES // 2) > 0.03, 2 * HOP)
    return sound.astype(np.float32, copy=False)
