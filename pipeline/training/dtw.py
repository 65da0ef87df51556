"""Sentences that both speakers read, and the time warping between two readings."""

from itertools import pairwise

import numpy as np

from pipeline.corpus.records import Corpus, Utterance
from pipeline.text.pronouncing import sentence_key

MAX_WARP_FRAMES = 1500  # the cost table grows with its square


def same_sentences(source: Corpus, target: Corpus, by_name: bool) -> list[tuple[int, int]]:
    """Each utterance of the source with the target's first reading of its sentence."""

    def keys(utterance: Utterance) -> list[tuple[str, str]]:
        found = [
            ("name", utterance.name if by_name else ""),
            ("text", sentence_key(utterance.text or "")),
        ]
        return [key for key in found if key[1]]

    index = {key: j for j, u in reversed([*enumerate(target.utterances)]) for key in keys(u)}
    matches = ([index[key] for key in keys(u) if key in index] for u in source.utterances)
    return [(i, found[0]) for i, found in enumerate(matches) if found]


def warp(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(steps, 2) frames of the cheapest monotonic path, in memory that grows linearly.

    Long inputs are warped at half the frame rate first, and then piece by piece along that path.
    """
    if len(first) * len(second) <= MAX_WARP_FRAMES**2:
        from librosa.sequence import dtw  # slow to import, and most training never warps

        return dtw(first.T, second.T, weights_mul=np.array([2, 1, 1]))[1][::-1]
    coarse = 2 * warp(_halved(first), _halved(second))
    corners = [*coarse[: -1 : MAX_WARP_FRAMES // 3], np.array([len(first), len(second)]) - 1]
    pieces = [
        start + warp(first[start[0] : end[0] + 1], second[start[1] : end[1] + 1])[:-1]
        for start, end in pairwise(corners)
    ]
    return np.vstack([*pieces, corners[-1]])


def _halved(frames: np.ndarray) -> np.ndarray:
    return (frames[:-1:2] + frames[1::2]) / 2 if len(frames) > 1 else frames
