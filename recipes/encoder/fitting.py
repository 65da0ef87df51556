"""The training loop. A step's examples follow from its number, so a run resumes exactly."""

import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch

from pipeline.outputs import write_atomically
from recipes.encoder.network import Network
from recipes.encoder.records import STATES
from recipes.encoder.spoiling import Spoiler

BATCH = 16
MATRIX_RATE, OTHER_RATE = 2.5e-3, 2e-3
WEIGHT_DECAY = 0.05
WARM_UP_STEPS = 100
COOLING_SHARE = 0.5  # of the steps, over which the rates fall to nothing
CHECKPOINT_STEPS = 250


def fit(spoiler: Spoiler, steps: int, checkpoint: Path) -> Network:
    torch.manual_seed(0)
    network = Network(int(spoiler.frames["state"].max()) // STATES + 1)
    matrices = [layer.weight for layer in (*network.layers, *network.branch)]
    others = [each for each in network.parameters() if not any(each is m for m in matrices)]
    optimisers = [
        torch.optim.Muon(matrices, MATRIX_RATE, WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, OTHER_RATE, (0.9, 0.98), weight_decay=0.01),
    ]
    parts: list = [network, *optimisers]
    done = 0
    if checkpoint.exists():
        done, *states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    # Three times faster where the processor has it, and much slower where it has not.
    has_bfloat16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    totals: dict[str, float] = defaultdict(float)
    started = time.monotonic()
    for step in range(done + 1, steps + 1):
        share = min(step / WARM_UP_STEPS, 1, (steps + 1 - step) / (COOLING_SHARE * steps))
        with torch.autocast("cpu", enabled=has_bfloat16):
            losses = network.losses(_batch(spoiler, step))
        network.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for optimiser, rate in zip(optimisers, (MATRIX_RATE, OTHER_RATE), strict=True):
            optimiser.param_groups[0]["lr"] = share * rate
            optimiser.step()
        for name, loss in losses.items():
            totals[name] += loss.item()
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            with write_atomically(checkpoint) as temporary:
                torch.save([step, *(part.state_dict() for part in parts)], temporary)
            means = "  ".join(
                f"{name} {total / (step - done):.3f}" for name, total in totals.items()
            )
            print(f"{step}/{steps}  {time.monotonic() - started:.0f} s  {means}", flush=True)
            done = step
            totals.clear()
    return network


def _batch(spoiler: Spoiler, step: int) -> dict[str, torch.Tensor]:
    random = np.random.default_rng(step)
    examples = [spoiler.example(random) for _ in range(BATCH)]
    return {name: torch.from_numpy(np.stack([e[name] for e in examples])) for name in examples[0]}
