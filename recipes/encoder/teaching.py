"""What a large pretrained encoder hears in the takes, which ours learns to tell from less."""

from collections.abc import Callable, Iterator

import numpy as np

from pipeline.features.linear import principal_axes
from pipeline.features.phone_encoder import DETAIL_WIDTH
from pipeline.parallel import parallel_map
from recipes.encoder.records import Take

Teacher = Callable[[np.ndarray], np.ndarray]  # from samples to (frames, features)
SAMPLED_TAKES, SAMPLED_EVERY = 3, 4  # of each speaker, and of their frames


def details(speakers: list[list[Take]], teacher: Teacher) -> Iterator[np.ndarray]:
    """Each speaker's (frames, DETAIL_WIDTH): the main ways in which one speaker's features vary."""

    def sampled(takes: list[Take]) -> np.ndarray:
        some = takes[:SAMPLED_TAKES]
        features = np.concatenate([teacher(take.samples)[::SAMPLED_EVERY] for take in some])
        return features - features.mean(axis=0)

    sample = np.concatenate(parallel_map(sampled, speakers))
    scale = 1 / sample.std(axis=0)
    axes = scale[:, None] * principal_axes(sample * scale, DETAIL_WIDTH)
    for takes in speakers:
        yield np.concatenate(parallel_map(lambda take: teacher(take.samples) @ axes, takes))
