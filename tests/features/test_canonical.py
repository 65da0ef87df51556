import numpy as np
from scipy.stats import special_ortho_group

from recipes.encoder.canonical import make_canonical


def test_two_speakers_who_differ_by_a_linear_map_come_out_alike():
    random = np.random.default_rng(0)
    states = random.integers(1, 12, 60_000)
    sounds = random.normal(0, 1, (12, 4))[states] + random.normal(0, 0.3, (len(states), 4))
    turn = np.eye(4) + 0.4 * special_ortho_group.rvs(4, random_state=0) * [1, 0.5, 1, 0.2]
    speakers = [np.zeros(len(states), [("state", int), ("detail", float, 4)]) for _ in range(2)]
    for own, features in zip(speakers, (sounds, sounds @ turn + 3), strict=True):
        own["state"], own["detail"] = states, features
    make_canonical(speakers, "detail", 12)
    first, second = (own["detail"] for own in speakers)
    assert 0.9 < first.std() < 1.1
    assert (first - second).std() < 0.03 < 0.2 < (sounds - sounds @ turn).std(axis=0).max()
