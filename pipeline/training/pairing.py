"""Three ways to give each frame a partner, given every frame's key."""

import numpy as np

from pipeline.parallel import parallel_map
from pipeline.training.clustering import nearest, spread, squared_distances
from pipeline.training.dtw import warp
from pipeline.training.records import FramePairs, Vectors
from pipeline.training.speaker_frames import SpeakerFrames
from pipeline.training.states import States

Keys = list[np.ndarray]  # the source's (frames, width), then the target's

MOST_FRAMES_A_STATE = 1_000
CONTEXT_PENALTY = 0.15  # of the mean distance, for each neighbouring phone that differs
MOST_QUERIES = 7_000
MOST_REFERENCES = 30_000
MOST_JOINT_VECTORS = 80_000


def joined(*parts: FramePairs) -> FramePairs:
    return FramePairs(
        np.concatenate([part.source for part in parts]),
        np.concatenate([part.target for part in parts]),
    )


def joint_vectors(
    pairs: FramePairs, keys: np.ndarray, values: np.ndarray, usable: np.ndarray
) -> Vectors:
    """The source's keys beside the target's values, where the target's frame is `usable`."""
    kept = spread(np.flatnonzero(usable[pairs.target]), MOST_JOINT_VECTORS)
    i, j = pairs.source[kept], pairs.target[kept]
    return Vectors(keys[i], values[j], j, i)


def pair_within_states(keys: Keys, source: States, target: States) -> FramePairs:
    """Nearest neighbours in both directions, among the frames of one state of a phone."""
    groups = [states.numbers for states in (source, target)]
    jobs = []
    for group in np.intersect1d(groups[0][source.known], groups[1][target.known]):
        i, j = (spread(np.flatnonzero(each == group), MOST_FRAMES_A_STATE) for each in groups)
        jobs.append((_members(keys[0], source, i), _members(keys[1], target, j)))
    return joined(*parallel_map(_pair_group, jobs))


def pair_freely(
    keys: Keys, seeking: list[np.ndarray], offered: list[np.ndarray], random: np.random.Generator
) -> FramePairs:
    """Some of each speaker's `seeking` frames, with the nearest that the other has `offered`."""

    def partners(own: int) -> tuple[np.ndarray, np.ndarray]:
        queries = random.permutation(np.flatnonzero(seeking[own]))[:MOST_QUERIES]
        references = spread(np.flatnonzero(offered[1 - own]), MOST_REFERENCES)
        return queries, references[nearest(keys[own][queries], keys[1 - own][references])]

    return joined(FramePairs(*partners(0)), FramePairs(*partners(1)[::-1]))


def pair_by_dtw(
    keys: Keys, source: SpeakerFrames, target: SpeakerFrames, sentences: list[tuple[int, int]]
) -> FramePairs:
    ours, theirs = source.by_utterance(keys[0]), target.by_utterance(keys[1])
    paths = [
        warp(ours[i], theirs[j]) + np.array([source.starts[i], target.starts[j]])
        for i, j in sentences
    ]
    i, j = np.concatenate([np.empty((0, 2), np.int64), *paths]).T
    trusted = source.trusted[i] & target.trusted[j]
    return FramePairs(i[trusted], j[trusted])


def _members(keys: np.ndarray, states: States, frames: np.ndarray) -> tuple[np.ndarray, ...]:
    return frames, keys[frames], states.before[frames], states.after[frames]


def _pair_group(job: tuple[tuple[np.ndarray, ...], ...]) -> FramePairs:
    (i, ours, *our_context), (j, theirs, *their_context) = job
    ours, theirs = ours - ours.mean(axis=0), theirs - theirs.mean(axis=0)
    distances = squared_distances(ours, theirs)
    penalty = CONTEXT_PENALTY * distances.mean()
    for a, b in zip(our_context, their_context, strict=True):
        distances += penalty * (a[:, None] != b)
    return FramePairs(
        np.append(i, i[distances.argmin(axis=0)]), np.append(j[distances.argmin(axis=1)], j)
    )
