"""One hidden layer, trained to tell both speakers' states apart."""

from functools import partial

import numpy as np

from pipeline.features.linear import Affine
from pipeline.parallel import parallel_map

NETWORKS = 2  # side by side, so that they train on two cores
WIDTH = 192
BATCH = 256
EPOCHS = 5
FEWEST_STEPS, MOST_STEPS = 400, 2_000
LEARNING_RATE = 2e-3
INPUT_NOISE = 0.6  # minutes of speech are soon learnt by heart without it
MOMENTUM, SQUARES_MOMENTUM = 0.9, 0.99


def train_hidden_layer(
    rows: list[np.ndarray], labels: list[np.ndarray], random: np.random.Generator
) -> list[Affine]:
    """The layer before its rectifier, for each speaker. They differ only in their bias."""
    who = np.repeat(np.eye(len(rows), dtype=np.float32), [len(each) for each in rows], axis=0)
    job = partial(_train, np.concatenate(rows), who, np.concatenate(labels))
    weights = np.hstack(parallel_map(job, random.integers(2**32, size=NETWORKS).tolist()))
    return [Affine(weights[: -len(rows)], bias) for bias in weights[-len(rows) :]]


def _train(inputs: np.ndarray, who: np.ndarray, classes: np.ndarray, seed: int) -> np.ndarray:
    """The first layer's weights, by Adam. The last rows are the speakers' biases."""
    random, width = np.random.default_rng(seed), inputs.shape[1]
    first, second = (
        random.standard_normal((a, b), np.float32) / np.float32(np.sqrt(a))
        for a, b in [(width + who.shape[1], WIDTH), (WIDTH, classes.max() + 1)]
    )
    parameters = first, second, np.zeros(second.shape[1], np.float32)
    momenta = [np.zeros((2, *each.shape), np.float32) for each in parameters]
    noise = INPUT_NOISE * random.standard_normal((16 * BATCH, width), np.float32)

    steps = int(np.clip(EPOCHS * len(inputs) // BATCH, FEWEST_STEPS, MOST_STEPS))
    for step in range(1, steps + 1):
        batch, offset = random.integers(len(inputs), size=BATCH), random.integers(15 * BATCH)
        noisy = np.hstack([inputs[batch] + noise[offset : offset + BATCH], who[batch]])
        rate = LEARNING_RATE * min(step / 20, 1, 2 * (1 - step / steps))
        slopes = gradients(noisy, classes[batch], *parameters)
        for parameter, slope, momentum in zip(parameters, slopes, momenta, strict=True):
            _adam(parameter, slope, momentum, rate, step)
    return first


def gradients(
    inputs: np.ndarray, classes: np.ndarray, first: np.ndarray, second: np.ndarray, bias: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of the summed cross-entropy, by each of the three parameters."""
    hidden = np.maximum(inputs @ first, 0)
    scores = hidden @ second + bias
    errors = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
    errors /= errors.sum(axis=1, keepdims=True)
    errors[np.arange(len(classes)), classes] -= 1
    return inputs.T @ (errors @ second.T * (hidden > 0)), hidden.T @ errors, errors.sum(axis=0)


def _adam(
    parameter: np.ndarray, slope: np.ndarray, momentum: np.ndarray, rate: float, step: int
) -> None:
    mean, square = momentum
    mean += (1 - MOMENTUM) * (slope - mean)
    square += (1 - SQUARES_MOMENTUM) * (slope * slope - square)
    unbiased = (1 - SQUARES_MOMENTUM**step) ** 0.5 / (1 - MOMENTUM**step)
    parameter -= rate * unbiased * mean / (np.sqrt(square) + 1e-6)
