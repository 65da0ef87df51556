"""The converter for a whole recording, and for live sound."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from pipeline.audio.samples import as_mono, checked_rate
from pipeline.config import Controls, validated
from pipeline.conversion.model import Model
from pipeline.converter import Hearing, Speaking
from pipeline.errors import InputError
from pipeline.limits import MAX_PEAK
from pipeline.parallel import one_ahead, one_blas_thread

BLOCK_S = 8  # converted at once; longer blocks would leave the processor's cache
ROUNDING_SAMPLES = 2  # frames and resamplers each round to whole samples


class Conversion(Iterator[np.ndarray]):
    """The converted blocks of one recording."""

    def __init__(
        self, model: Model, blocks: Iterable[np.ndarray], rate: int, controls: Controls
    ) -> None:
        rate = checked_rate(rate)
        self._speaking = Speaking(model, rate, validated(controls), live=False)
        hearing = Hearing(model, rate, live=False)
        self._heard = one_ahead(lambda block: hearing(*block), _even(blocks, BLOCK_S * rate))

    def __next__(self) -> np.ndarray:
        with one_blas_thread():
            return next(filter(len, map(self._speaking, self._heard)))

    @property
    def passed_s(self) -> float:
        """The seconds so far that held no speech, and were left as they are."""
        return self._speaking.passed_s


class Stream:
    """Converts live sound: as many samples come out as go in, `delay_samples` late."""

    def __init__(self, model: Model, rate: int, controls: Controls) -> None:
        if model.wav2vec2:
            raise InputError(
                "A neural voice listens 20 s ahead, so it cannot convert live. "
                "Train one with the default settings."
            )
        self._model, self.rate = model, checked_rate(rate)
        self._start(_for_live(controls))
        look_ahead_s = self._hearing.look_ahead_s + self._speaking.look_ahead_s
        self.delay_samples = math.ceil(look_ahead_s * self.rate) + ROUNDING_SAMPLES
        self._ready = np.zeros(self.delay_samples, np.float32)

    @property
    def controls(self) -> Controls:
        """They may be replaced at any time, from any thread."""
        return self._speaking.controls

    @controls.setter
    def controls(self, controls: Controls) -> None:
        self._speaking.controls = _for_live(controls)

    def process(self, block: ArrayLike) -> np.ndarray:
        """Mono float32, from (samples,) or (samples, channels) within ±1. NaN counts as silence."""
        samples = as_mono(np.asarray(block), live=True)
        self._held.append(np.where(np.abs(samples) <= MAX_PEAK, samples, 0))
        if len(self._ready) < len(samples):  # the stages run only when they must
            self._advance(last=False)
        played, self._ready = self._ready[: len(samples)], self._ready[len(samples) :]
        return played

    def flush(self) -> np.ndarray:
        """The last `delay_samples` of the sound. The stream then starts afresh."""
        self._advance(last=True)
        rest, self._ready = self._ready, np.zeros(self.delay_samples, np.float32)
        self._start(self.controls)
        return rest

    def _start(self, controls: Controls) -> None:
        self._hearing = Hearing(self._model, self.rate, live=True)
        self._speaking = Speaking(self._model, self.rate, controls, live=True)
        self._held = [np.empty(0, np.float32)]

    def _advance(self, last: bool) -> None:
        held, self._held = self._held, []
        with one_blas_thread():
            made = [
                self._speaking(self._hearing(samples, last and final))
                for samples, final in _even(held, BLOCK_S * self.rate)
            ]
        self._ready = np.concatenate([self._ready, *made])


def _for_live(controls: Controls) -> Controls:
    if (controls := validated(controls)).target_rate:
        raise InputError("The target's rate has no fixed delay, so live sound keeps its own.")
    return controls


def _even(blocks: Iterable[np.ndarray], size: int) -> Iterator[tuple[np.ndarray, bool]]:
    """The samples in blocks of one size but for the last, which is marked."""
    held, count = [np.empty(0, np.float32)], 0
    for block in blocks:
        while count + len(block) > size:
            yield np.concatenate([*held, block[: size - count]], dtype=np.float32), False
            held, count, block = [], 0, block[size - count :]
        held.append(block)
        count += len(block)
    yield np.concatenate(held, dtype=np.float32), True
