"""Features from a pretrained speech encoder of the wav2vec 2.0 family."""

import hashlib
import os
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.clock import ANALYSIS_RATE_HZ, HOP, frame_count
from pipeline.errors import InputError
from pipeline.features.analyser import Heard
from pipeline.features.linear import Affine
from pipeline.streaming import Backlog, Tape

LAYERS = (2, 4)  # later ones know letters rather than sounds
STRIDE, REACH = 320, 200  # samples between the encoder's frames, and on each side of one
LENGTH_STEP = 8_000
STRETCH_FRAMES, MARGIN_FRAMES = 2_000, 100
LOCATION_VARIABLE = "HMMVC_ENCODER"
MODEL_TYPES = "wav2vec2", "hubert", "wavlm", "data2vec-audio", "unispeech", "unispeech-sat"
_TRAINING_ONLY = "masked_spec_embed"  # a weight that a whole checkpoint may lack
_loading = threading.Lock()


@dataclass(frozen=True)
class Wav2Vec2:
    location: str  # a name on the model hub, or a folder
    fingerprint: str  # of its weights

    @classmethod
    def at(cls, location: str) -> "Wav2Vec2":
        location = str(Path(location).absolute()) if Path(location).is_dir() else location
        return cls(location, _model(location)[1])

    def anonymous(self) -> "Wav2Vec2":
        """What a voice records: of a folder only its own name, in a form that no hub takes."""
        path = Path(self.location)
        return Wav2Vec2(f"./{path.name}", self.fingerprint) if path.is_absolute() else self

    def found(self) -> "Wav2Vec2":
        """This encoder, on the machine where a voice is used."""
        here = Wav2Vec2.at(os.environ.get(LOCATION_VARIABLE) or self.location)
        if here.fingerprint != self.fingerprint:
            raise InputError(
                f"{here.location} is not the encoder that this voice was trained with. "
                f"Set {LOCATION_VARIABLE} to a folder that holds {self.location} as it was then."
            )
        return here

    def __call__(self, low: np.ndarray) -> np.ndarray:
        """(frames, width) from samples at the analysis rate."""
        model = _model(self.location)[0]
        import torch

        torch.set_num_threads(1)  # files are already spread over the cores
        # torch keeps megabytes for each length that it has seen, so lengths are rounded up.
        padding = REACH, REACH + STRIDE + -len(low) % LENGTH_STEP
        samples = np.pad((low - low.mean()) / (low.std() + 1e-7), padding)
        with torch.inference_mode():
            states = model(torch.tensor(samples[None]).to(model.dtype), output_hidden_states=True)
        coarse = np.hstack([states.hidden_states[layer][0].float().numpy() for layer in LAYERS])
        places = np.arange(frame_count(len(low), ANALYSIS_RATE_HZ)) * HOP / STRIDE
        return (coarse[np.floor(places).astype(int)] + coarse[np.ceil(places).astype(int)]) / 2


@dataclass(frozen=True)
class Wav2Vec2Features:
    """An encoder, with the map that keeps the main directions of its features."""

    encoder: Wav2Vec2
    reduction: Affine


class Wav2Vec2Stage:
    """Adds those features to the frames' content. The encoder hears long stretches at once."""

    look_ahead = STRETCH_FRAMES + MARGIN_FRAMES

    def __init__(self, features: Wav2Vec2Features, tape: Tape) -> None:
        self._encoder, self._reduction = features.encoder.found(), features.reduction
        self._tape, self._waiting, self._seen, self.done = tape, Backlog[Heard](), 0, 0

    def __call__(self, heard: Heard, last: bool) -> Heard | None:
        self._waiting.push(heard)
        self._seen += len(heard.content)
        parts = []
        while (left := self._seen - self.done) > (0 if last else self.look_ahead):
            count = left if left <= self.look_ahead else STRETCH_FRAMES
            first = max(self.done - MARGIN_FRAMES, 0)
            stop = min((self.done + count + MARGIN_FRAMES) * HOP, max(self._tape.end, 1))
            parts.append(
                self._encoder(self._tape.read(first * HOP, stop))[self.done - first :][:count]
            )
            self.done += count
        if not parts:
            return None
        reduced = self._reduction(np.concatenate(parts))
        heard = self._waiting.take(len(reduced))
        return heard._replace(content=np.hstack([heard.content, reduced]))


def _model(location: str) -> tuple[Any, str]:
    with _loading:
        return _load(location)


@cache
def _load(location: str) -> tuple[Any, str]:
    try:
        import torch
        import transformers
    except ImportError as error:
        raise InputError(
            f"The encoder {location} needs the extra 'neural'. "
            "In hmmvc's folder: pip install '.[neural]'"
        ) from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = _first_layers(location)
    except Exception as error:  # each weight format's reader has errors of its own
        cause = str(error).partition("\n")[0].rstrip(". ") or "its weights are cut short"
        raise InputError(
            f"Cannot load the encoder {location}: {cause}. Check the name and the network, or use "
            f"a folder that holds the whole of it: the setting `encoder` when training, "
            f"{LOCATION_VARIABLE} when converting."
        ) from error
    if type(model.encoder).__name__.endswith("StableLayerNorm"):
        # This closing norm belongs after the layers that were cut off. Some versions of
        # transformers would apply it to the last layer that is left, and some would not.
        model.encoder.layer_norm = torch.nn.Identity()
    weights = model.encoder.layers[-1].feed_forward.output_dense.weight.detach().float()
    fingerprint = hashlib.sha256(weights.numpy().tobytes()).hexdigest()[:16]
    # Three times faster where the processor has it, and much slower where it has not.
    has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16")
    return model.to(torch.bfloat16 if has_bfloat16 else torch.float32).eval(), fingerprint


def _first_layers(location: str) -> Any:
    """The pretrained model, up to the last layer that we read."""
    from transformers import AutoConfig, AutoModel

    config = AutoConfig.from_pretrained(location, trust_remote_code=False)
    if config.model_type not in MODEL_TYPES:
        raise ValueError(f"its type is {config.model_type}, not one of {', '.join(MODEL_TYPES)}")
    if np.prod(config.conv_stride) != STRIDE:
        raise ValueError(f"its frames are not {STRIDE} samples apart")
    if config.num_hidden_layers < max(LAYERS):
        raise ValueError(f"it has fewer than {max(LAYERS)} layers")
    config.num_hidden_layers = max(LAYERS)
    model, loading = AutoModel.from_pretrained(
        location,
        config=config,
        trust_remote_code=False,
        output_loading_info=True,
        ignore_mismatched_sizes=True,  # so that they are named below
    )
    misshapen = {key if isinstance(key, str) else key[0] for key in loading["mismatched_keys"]}
    absent = sorted({*loading["missing_keys"], *misshapen})
    if lacking := [key for key in absent if not key.endswith(_TRAINING_ONLY)]:
        raise ValueError(f"it lacks {len(lacking)} of its weights, such as {lacking[0]}")
    return model
