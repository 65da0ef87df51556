"""The encoder in torch, and its loss. pipeline.features.phone_encoder runs the same in NumPy."""

from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from pipeline.features import encoder_input
from pipeline.features.phone_encoder import (
    CAUSAL_DILATIONS,
    CENTRED_DILATIONS,
    DELAY_FRAMES,
    DETAIL_DILATIONS,
    DETAIL_WIDTH,
    MASK_POWER,
    OUTPUTS,
    READINGS,
)
from recipes.encoder.records import UNKNOWN

WIDTH = 256
BRANCH_GAIN = 12  # about the size of the hidden values, to which the branch's layers add


class Network(nn.Module):
    def __init__(self, phone_count: int) -> None:
        super().__init__()
        self.entry = nn.Linear(3 * encoder_input.WIDTH, WIDTH)
        self.layers = nn.ModuleList(
            nn.Linear(3 * WIDTH, WIDTH) for _ in CAUSAL_DILATIONS + CENTRED_DILATIONS
        )
        # The early and the late answer share these, so that one codebook serves both.
        self.exit = nn.Linear(WIDTH, sum(OUTPUTS.values()))
        self.classes = nn.Linear(OUTPUTS["phonetic"], 5 * phone_count)
        self.branch = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in DETAIL_DILATIONS)
        self.early_detail, self.late_detail = (nn.Linear(WIDTH, DETAIL_WIDTH) for _ in range(2))

    def forward(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The outputs and the detail, each (2, batch, frames, width): early, and late."""
        hidden = self.entry(_taps(inputs, 2, 1))
        for number, dilation in enumerate(CAUSAL_DILATIONS + CENTRED_DILATIONS):
            if number == len(CAUSAL_DILATIONS):
                early = _activated(hidden)
            behind = dilation * (2 if number < len(CAUSAL_DILATIONS) else 1)
            hidden = hidden + self.layers[number](_taps(_activated(hidden), behind, dilation))
        # Learning the detail moves nothing else, so it can be added to an encoder that voices use.
        branch = hidden.detach()
        for layer, dilation in zip(self.branch, DETAIL_DILATIONS, strict=True):
            branch = branch + BRANCH_GAIN * layer(_taps(_activated(branch), 2 * dilation, dilation))
        details = [self.early_detail(early.detach()), self.late_detail(_activated(branch))]
        return self.exit(torch.stack([early, _activated(hidden)])), torch.stack(details)

    def losses(self, batch: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        answers, details = (each[:, :, DELAY_FRAMES:] for each in self(batch["input"]))
        true = {name: values[:, :-DELAY_FRAMES] for name, values in batch.items()}
        parts = answers.split(list(OUTPUTS.values()), dim=-1)
        read = {name: part.float().squeeze(-1) for name, part in zip(OUTPUTS, parts, strict=True)}
        phones = self.classes.out_features // 5
        scores = self.classes(parts[0]).float().split([3 * phones, phones, phones], dim=-1)
        states, before, after = (
            functional.cross_entropy(
                each.flatten(0, 2), true[name].flatten().repeat(2), ignore_index=UNKNOWN
            )
            for each, name in zip(scores, ("state", "before", "after"), strict=True)
        )
        speech, voiced = true["speech"], (true["f0_hz"] > 0).float()
        errors = (read["cepstra"] - true["cepstra"].nan_to_num()).square().mean(dim=-1)
        heard = true["cepstra"][..., 0].isfinite() * (0.2 + 0.8 * (true["state"] != 0))
        median_hz, with_register = true["median_hz"], speech * (true["median_hz"] > 0)

        def distance(name: str, values: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
            scale, offset = READINGS[name]
            wanted = ((values - offset) / scale).expand_as(read[name])
            errors = functional.smooth_l1_loss(read[name], wanted, reduction="none", beta=0.2)
            return (errors * weights).mean()

        return {
            "state": states,
            "context": 0.15 * (before + after),
            "cepstra": 4 * (errors * heard).mean(),
            "detail": ((details.float() - true["detail"]).square().mean(dim=-1) * heard).mean(),
            "mask": 6 * (read["mask"].sigmoid() - true["mask"] ** (1 / MASK_POWER)).square().mean(),
            "level": 0.5 * distance("level", true["level_db"], 0.2 + 0.8 * speech),
            "voicing": 0.7 * _surprise(read["voicing"], voiced),
            "speech": 0.7 * _surprise(read["speech"], speech),
            "pitch": 0.5 * distance("pitch", true["f0_hz"].clamp(min=1).log2(), voiced),
            "register": 0.5 * distance("register", median_hz.clamp(min=1).log2(), with_register),
            "clarity": 0.1 * distance("clarity", true["clarity_db"], speech),
        }

    def arrays(self) -> dict[str, np.ndarray]:
        """Each layer's (inputs, outputs) weights, with its bias as one more row."""
        names = "entry", "exit", "early_detail", "late_detail"
        named: dict[str, Any] = {name: getattr(self, name) for name in names}
        named |= {f"layer{number}": layer for number, layer in enumerate(self.layers)}
        found = {name: _matrix(layer) for name, layer in named.items()}
        found |= {f"detail_layer{k}": BRANCH_GAIN * _matrix(x) for k, x in enumerate(self.branch)}
        return {name: matrix.astype(np.float16) for name, matrix in found.items()}


def _matrix(layer: Any) -> np.ndarray:
    return torch.vstack([layer.weight.T, layer.bias]).detach().numpy()


def _taps(values: torch.Tensor, behind: int, dilation: int) -> torch.Tensor:
    """Three frames side by side, the first so many frames behind."""
    padded = functional.pad(values, (0, 0, behind, 2 * dilation - behind))
    return torch.cat([padded[:, k * dilation :][:, : values.shape[1]] for k in range(3)], dim=-1)


def _activated(hidden: torch.Tensor) -> torch.Tensor:
    return functional.layer_norm(hidden, (WIDTH,)).relu()


def _surprise(logits: torch.Tensor, true: torch.Tensor) -> torch.Tensor:
    return functional.binary_cross_entropy_with_logits(logits, true.expand_as(logits))
