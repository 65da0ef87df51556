from itertools import combinations

import numpy as np
import pytest
from scipy.special import softmax

from pipeline.phones import boundaries
from pipeline.phones.boundaries import Draft
from pipeline.phones.records import Alignment
from pipeline.phones.transcript_graph import even_positions


@pytest.mark.parametrize("fixed", [[0, 16], [0, 7, 16]])
def test_expected_starts_equal_a_sum_over_every_near_path(fixed):
    edges, phones = np.array([0, 7, 11, 16]), ("", "a", "s")
    alignment = Alignment(phones, edges, (), np.full(3, -1), even_positions(edges, 2))
    table = 8 * np.random.default_rng(0).normal(size=(16, 6))
    draft = Draft.of(np.empty((16, 0)), alignment, table, phones, np.array(fixed))

    best = np.flatnonzero(np.diff(draft.path)) + 1
    moves = np.array(list(combinations(range(1, 16), 5)))
    moves = moves[(np.abs(moves - best) <= boundaries.REACH_FRAMES).all(axis=1)]
    if 7 in fixed:
        moves = moves[moves[:, 1] == 7]
    frames = np.arange(16)
    scores = [table[frames, np.searchsorted(each, frames, "right")].sum() for each in moves]
    expected = softmax(boundaries.ACOUSTIC_SCALE * np.array(scores)) @ moves[:, 1::2]
    assert draft.expected_starts(draft.nats) == pytest.approx([0, *expected], abs=0.006)


def test_boundaries_are_truer_than_the_frames_edges(built):
    clips = built.several(60)
    alignments = built.align(clips).alignments
    true_s = np.concatenate([clip.edges_s[2:-2] for clip in clips])
    fine_s = np.concatenate([each.times_s[2:-2] for each in alignments])
    coarse_s = np.concatenate([(each.edges[2:-2] - 0.5) / 100 for each in alignments])
    assert np.std(fine_s - true_s) < 0.9 * np.std(coarse_s - true_s)
