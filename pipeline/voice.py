"""A trained voice: converting with it, and its file."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from pipeline import storage
from pipeline.audio.files import live_channels
from pipeline.clock import ANALYSIS_RATE_HZ
from pipeline.config import Controls, validated
from pipeline.conversion import prosody
from pipeline.conversion.function import ConversionFunction
from pipeline.errors import InputError
from pipeline.features import mfcc, world
from pipeline.features.activity import speech_share
from pipeline.features.pieces import pieces
from pipeline.features.pitch import WIDEST, SpeakerPitch
from pipeline.limits import MAX_CHANNELS, MAX_PEAK, MAX_RATE_HZ, MIN_RATE_HZ
from pipeline.outputs import write_atomically
from pipeline.parallel import one_blas_thread
from pipeline.synthesis.records import Score
from pipeline.synthesis.rendering import render

KIND, FORMAT_VERSION = "voice", 1
CROSSFADE_S = 0.02
_BLOCK_SAMPLES = 1 << 20


@dataclass(frozen=True)
class Voice:
    source_pitch: SpeakerPitch
    target_pitch: SpeakerPitch
    function: ConversionFunction

    def convert(self, samples: ArrayLike, rate: int, controls: Controls = Controls()) -> np.ndarray:
        """Mono float32 at the same rate, from (samples,) or (samples, channels) within ±1."""
        mono = _as_mono(np.asarray(samples))
        blocks = np.array_split(mono, len(mono) // _BLOCK_SAMPLES + 1)
        return np.concatenate(list(self.convert_blocks(blocks, rate, controls)))

    def convert_blocks(
        self, blocks: Iterable[np.ndarray], rate: int, controls: Controls = Controls()
    ) -> Iterator[np.ndarray]:
        """The same for a stream of finite mono blocks, in memory that does not grow with it."""
        controls = validated(controls)
        if rate != int(rate) or not MIN_RATE_HZ <= rate <= MAX_RATE_HZ:
            raise InputError(
                f"The rate {rate} is not from {MIN_RATE_HZ} to {MAX_RATE_HZ} whole Hz."
            )
        overlap, tail = round(CROSSFADE_S * rate), np.empty(0, np.float32)
        for piece in pieces(blocks, int(rate), overlap):
            with one_blas_thread():
                made = self._convert_piece(piece, int(rate), controls)
            made[: len(tail)] += np.linspace(1, 0, len(tail)) * (tail - made[: len(tail)])
            yield made[:-overlap]
            tail = made[-overlap:]
        yield tail

    def to_bytes(self) -> bytes:
        encoder = self.function.encoder
        function = replace(self.function, encoder=encoder.anonymous() if encoder else None)
        return storage.pack(KIND, FORMAT_VERSION, replace(self, function=function))

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the voice atomically. Another file at that path is kept unless `overwrite`."""
        path, content = Path(path), self.to_bytes()
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file, such as {path / 'my.voice'}.")
        if path.exists() and not overwrite and path.read_bytes() != content:
            raise InputError(f"{path} exists. Choose another name, or pass overwrite=True.")
        with write_atomically(path) as temporary:
            temporary.write_bytes(content)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Voice":
        return storage.unpack(path, KIND, FORMAT_VERSION, cls, cls._check)

    def _check(self) -> None:
        """Raise unless the parts fit together, so that a bad file fails here and not in use."""
        for pitch in (self.source_pitch, self.target_pitch):
            steps = WIDEST.floor_hz, pitch.floor_hz, pitch.median_hz, pitch.ceiling_hz
            if (
                list(steps) != sorted(steps)
                or not pitch.floor_hz < pitch.ceiling_hz <= WIDEST.ceiling_hz
            ):
                raise ValueError("impossible pitch range")
            if not 0 <= pitch.spread_octaves < 5:
                raise ValueError("impossible pitch spread")
        reduction = self.function.reduction
        if (reduction is None) != (self.function.encoder is None):
            raise ValueError("half an encoder")
        power = mfcc.power_spectra(np.random.default_rng(0).normal(0, 0.1, 800))
        encoded = np.zeros((len(power), len(reduction.bias) if reduction else 0), np.float32)
        with np.errstate(over="raise", invalid="raise"):
            predicted = self.function.predict(power, encoded, ANALYSIS_RATE_HZ, np.ones(len(power)))
        shapes = [each.shape for each in vars(predicted).values()]
        if list(map(len, shapes)) != [2, 2, 1, 1, 1] or {s[0] for s in shapes} != {len(power)}:
            raise ValueError("impossible shapes")

    def _convert_piece(self, samples: np.ndarray, rate_hz: int, controls: Controls) -> np.ndarray:
        if not len(samples):
            return samples
        low = world.low_band(samples, rate_hz)
        f0_hz = world.track_pitch(low, self.source_pitch)
        predicted = self.function(low, rate_hz, f0_hz > 0)
        speech = speech_share(low, f0_hz, self.source_pitch)
        voiced = prosody.convert_voicing(f0_hz, predicted.voicing) & (speech > 0.5)
        envelopes = predicted.cepstra
        if controls.strength < 1:
            own = world.envelope(low, f0_hz)
            envelopes[voiced] += (1 - controls.strength) * (own - envelopes)[voiced]
        contour_hz = world.bridged(f0_hz)
        score = Score(
            prosody.convert_pitch(contour_hz, self.source_pitch, self.target_pitch, controls),
            voiced,
            envelopes,
            predicted.high_band,
            predicted.breathiness_db,
            controls.strength * speech,
            np.arange(len(f0_hz)),
        )
        sample_count = len(samples)
        if controls.target_rate:
            log_stretch = controls.strength * predicted.log_stretch
            places, sample_count = prosody.retimed(log_stretch, sample_count)
            score = score.moved(places, sample_count, rate_hz)
        return render(score, samples, low, rate_hz, sample_count)


def _as_mono(samples: np.ndarray) -> np.ndarray:
    if samples.dtype.kind != "f":
        raise InputError(f"The samples are {samples.dtype}. Give floats, with full scale at 1.")
    if (
        samples.ndim not in (1, 2)
        or samples.shape[1:] > (MAX_CHANNELS,)
        or samples.shape[1:] == (0,)
    ):
        raise InputError(
            f"The samples have shape {samples.shape}. Give (samples,) or (samples, channels)."
        )
    if not np.abs(samples).max(initial=0) <= MAX_PEAK:
        raise InputError("The samples hold NaN, or lie far beyond full scale, which is 1.")
    if samples.ndim == 1:
        return samples
    return samples[:, live_channels(samples.T @ samples)].mean(axis=1)
