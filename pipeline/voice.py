"""A trained voice."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from pipeline import voice_file
from pipeline.audio.samples import as_mono
from pipeline.config import Controls
from pipeline.conversion.model import Model
from pipeline.errors import InputError
from pipeline.features.pitch import SpeakerPitch
from pipeline.outputs import write_atomically
from pipeline.stream import Conversion, Stream
from pipeline.voice_file import Origin


@dataclass(frozen=True)
class Voice:
    model: Model
    origin: Origin

    @property
    def target_pitch(self) -> SpeakerPitch:
        return self.model.target_pitch

    @property
    def source_pitch(self) -> SpeakerPitch | None:
        """None for a voice that was trained on the target alone."""
        return self.model.source_pitch

    def convert(self, samples: ArrayLike, rate: int, controls: Controls = Controls()) -> np.ndarray:
        """Mono float32 at the same rate, from (samples,) or (samples, channels) within ±1."""
        blocks = self.convert_blocks([as_mono(np.asarray(samples))], rate, controls)
        return np.concatenate([np.empty(0, np.float32), *blocks])

    def convert_blocks(
        self, blocks: Iterable[np.ndarray], rate: int, controls: Controls = Controls()
    ) -> Conversion:
        """The same for a stream of finite mono blocks, in memory that does not grow with it."""
        return Conversion(self.model, blocks, rate, controls)

    def stream(self, rate: int, controls: Controls = Controls()) -> Stream:
        """A converter for live sound."""
        return Stream(self.model, rate, controls)

    def to_bytes(self) -> bytes:
        return voice_file.pack(self.model, self.origin)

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
        return cls(*voice_file.unpack(path))
