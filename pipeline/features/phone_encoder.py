"""The phone encoder: a small network that says what is being said, whoever says it and wherever.

Its causal layers give an early answer, for live sound. Further layers look both ways and give a
later, surer one in the same terms. A branch adds finer detail. recipes/encoder trains it.
"""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hmmabn.arithmetic import fast_kernel
from pipeline import archive
from pipeline.features import encoder_input
from pipeline.streaming import Context

KIND, FORMAT_VERSION = "phone encoder", 1
WEIGHTS = Path(__file__).with_name("phone_encoder.safetensors")
CAUSAL_DILATIONS = (1, 2, 4, 8, 16, 1, 3, 9)
CENTRED_DILATIONS = (1, 3, 9)
DETAIL_DILATIONS = (1, 3)  # causal, after the centred layers. The early answer does without
DELAY_FRAMES = 3  # by which the causal layers answer late
MIDDLE_OCTAVE = float(np.log2(160))
READINGS = {  # each is one output, times a scale, plus an offset
    "level": (10, -20),
    "voicing": (1, 0),
    "speech": (1, 0),
    "pitch": (0.5, MIDDLE_OCTAVE),
    "register": (0.5, MIDDLE_OCTAVE),
    "clarity": (10, 20),
}
OUTPUTS = {"phonetic": 64, "cepstra": 20, "mask": encoder_input.MASK_BANDS}  # with their widths
OUTPUTS |= dict.fromkeys(READINGS, 1)
OUTLINE_WIDTH, DETAIL_WIDTH = OUTPUTS["phonetic"] + OUTPUTS["cepstra"], 96
CONTENT_WIDTH = OUTLINE_WIDTH + DETAIL_WIDTH
CONTENT_ENDS = OUTPUTS["phonetic"], OUTLINE_WIDTH, CONTENT_WIDTH  # of its parts
MASK_POWER = 4  # the mask is learnt as this root of a share of power
_SCALES, _OFFSETS = np.array(list(READINGS.values()), np.float32).T


class Encoded(NamedTuple):
    """What the encoder makes of each frame."""

    content: np.ndarray  # (frames, CONTENT_WIDTH) phonetic features, canonical cepstra and detail
    mask: np.ndarray  # (frames, MASK_BANDS) the share of the power that is direct speech
    level_db: np.ndarray  # (frames,) relative to the speaker's speech
    voicing: np.ndarray  # log-odds
    speech: np.ndarray  # log-odds
    pitch: np.ndarray  # roughly, as log2 of Hz
    register: np.ndarray  # the speaker's median pitch, guessed from the last second, likewise
    clarity_db: np.ndarray  # the room's first 20 ms over the rest


@dataclass(frozen=True)
class Weights:
    layers: dict[str, np.ndarray]  # (inputs + 1, outputs), with the bias last
    fingerprint: str


@cache
def weights() -> Weights:
    arrays = archive.unpack(WEIGHTS, KIND, FORMAT_VERSION)[1]
    layers = {name: array.astype(np.float32) for name, array in arrays.items()}
    return Weights(layers, hashlib.sha256(arrays["exit"].tobytes()).hexdigest()[:16])


class PhoneEncoder:
    """A stage from band powers to Encoded frames."""

    def __init__(
        self, early: bool = False, layers: dict[str, np.ndarray] | None = None, detail: bool = True
    ) -> None:
        layers, centred = layers or weights().layers, () if early else CENTRED_DILATIONS
        self.look_ahead = DELAY_FRAMES + sum(centred)
        self._bands = Context(encoder_input.LEVEL_LAGS[-1], 0, encoder_input.SILENCE)
        self._entry, self._exit, self._inputs = layers["entry"], layers["exit"], Context(2, 0, 0)
        reaches = [(2 * d, 0) for d in CAUSAL_DILATIONS] + [(d, d) for d in centred]
        self._layers = [(layers[f"layer{k}"], Context(*r, 0)) for k, r in enumerate(reaches)]
        branch = enumerate(() if early else DETAIL_DILATIONS)
        self._branch = [(layers[f"detail_layer{k}"], Context(2 * d, 0, 0)) for k, d in branch]
        self._detail = layers["early_detail" if early else "late_detail"] if detail else None
        self._unanswered = DELAY_FRAMES  # the first answers are about the time before the stream

    def __call__(self, bands: np.ndarray, last: bool) -> Encoded | None:
        if last:
            silence = np.full((DELAY_FRAMES, bands.shape[1]), encoder_input.SILENCE, np.float32)
            bands = np.concatenate([bands, silence])
        inputs = self._inputs.window(encoder_input.encoder_input(self._bands.window(bands)))
        hidden = _taps(inputs, 1, False) @ self._entry
        for layer, context in self._layers:
            if (window := context(hidden, last)) is None:
                return None
            hidden = _convolved(window, layer, context)
        detail = self._details(hidden)
        skipped = min(self._unanswered, len(hidden))
        self._unanswered -= skipped
        if skipped == len(hidden):
            return None
        outputs = _taps(hidden[skipped:], 0, True) @ self._exit
        mask = (
            1 + np.exp(-outputs[:, OUTLINE_WIDTH : -len(READINGS)].clip(min=-15))
        ) ** -MASK_POWER
        scalars = outputs[:, -len(READINGS) :] * _SCALES + _OFFSETS
        content = np.concatenate([outputs[:, :OUTLINE_WIDTH], detail[skipped:]], axis=1)
        return Encoded(content, mask, *scalars.T.copy())

    def _details(self, hidden: np.ndarray) -> np.ndarray:
        if self._detail is None:
            return hidden[:, :0]
        for layer, context in self._branch:
            hidden = _convolved(context.window(hidden), layer, context)
        return _taps(hidden, 0, True) @ self._detail


def _convolved(window: np.ndarray, layer: np.ndarray, context: Context) -> np.ndarray:
    """With its residual connection."""
    hidden = _taps(window, (context.before + context.after) // 2, True) @ layer
    hidden += window[context.before :][: len(hidden)]
    return hidden


@fast_kernel
def _taps(window: np.ndarray, dilation: int, activated: bool) -> np.ndarray:
    """A layer's input: three frames side by side, or one without a dilation, and a 1 for the bias.

    Activating is layer normalisation and then a rectifier.
    """
    count, width, taps = len(window) - 2 * dilation, window.shape[1], 3 if dilation else 1
    rows = np.empty((count, taps * width + 1), np.float32)
    for row in range(count):
        rows[row, -1] = 1
        for tap in range(taps):
            frame, place = window[row + tap * dilation], rows[row, tap * width :]
            mean, scale, least = np.float32(0), np.float32(1), np.float32(-1e30)
            if activated:
                square = least = np.float32(0)
                for k in range(width):
                    mean += frame[k]
                    square += frame[k] * frame[k]
                mean /= np.float32(width)
                scale = np.float32(1 / np.sqrt(max(square / width - mean * mean, 0) + 1e-5))
            for k in range(width):
                place[k] = max((frame[k] - mean) * scale, least)
    return rows
