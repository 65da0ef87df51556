"""Retrieval by a frame's voicing and pitch, beside its key."""

import numpy as np

from pipeline.conversion import cues, trajectory


def test_cues_are_the_last_frames_voicing_and_the_present_pitch():
    voiced, octaves = np.array([0, 0, 0, 1, 1, 0], bool), np.array([9, 9, 9, 0.25, -5, 9])
    np.testing.assert_allclose(
        cues.cues(cues.rows_of(voiced, octaves, 0.49)),
        [[0, 0, 0, 1, 0.5], [0, 0, 1, 1, -cues.FURTHEST_SPREADS], [0, 1, 1, 0, 0]],
    )


def test_one_key_retrieves_frames_of_the_voicing_and_pitch_that_are_asked(alone):
    key, codebook = alone.model.key, alone.model.mapping
    keys = codebook.keys[:, : -cues.COUNT]

    def retrieved(voiced, height):
        rows = np.tile(np.float32([voiced, height]), (cues.EARLIER_FRAMES + len(keys), 1))
        return codebook(key.query(keys, rows)).mean(axis=0)

    assert retrieved(1, 0)[trajectory.VOICING] > retrieved(0, 0)[trajectory.VOICING] + 0.1
    assert retrieved(1, 1)[trajectory.PITCH] > retrieved(1, -1)[trajectory.PITCH] + 0.1
