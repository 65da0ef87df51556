import numpy as np
import pytest
import scipy.optimize
import scipy.special
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from pipeline.clock import HOP
from pipeline.conversion import network, trajectory
from pipeline.conversion.codebook import FEWEST_MEMBERS, Codebook
from pipeline.conversion.gmm import KEY_WIDTH, JointGmm
from pipeline.conversion.neighbours import nearest_few
from pipeline.conversion.restoration import Restoration, Sample
from pipeline.features import cepstra
from pipeline.synthesis.harmonics import HIGHEST_HZ, harmonics
from pipeline.synthesis.rendering import CEILING, limited
from tests.sounds import RATE, vowel

seeded = settings(derandomize=True, deadline=None, max_examples=25)


@seeded
@given(st.integers(1, 40), st.integers(0, 99))
def test_the_banded_trajectory_solves_the_dense_least_squares(frames, seed):
    positions, steps = np.random.default_rng(seed).normal(size=(2, frames, 3))
    weight = trajectory.STEP_WEIGHT**0.5
    windows = np.vstack([np.eye(frames), weight * np.diff(np.eye(frames), axis=0)])
    dense = np.linalg.lstsq(windows, np.vstack([positions, weight * steps[:-1]]))[0]
    np.testing.assert_allclose(trajectory.generate(positions, steps), dense, atol=1e-5)


@seeded
@given(st.integers(1, 200), st.integers(1, 50), st.integers(1, 5))
def test_neighbours_equal_those_of_a_full_sort(queries, references, count):
    points = np.random.default_rng(queries).normal(size=(queries + references, 7))
    ours, theirs = points[:queries], points[queries:]
    expected = cdist(ours, theirs).argsort(axis=1)[:, :count]
    np.testing.assert_array_equal(nearest_few(ours, theirs, count), expected)


def test_entries_average_four_frames_or_more_and_keep_no_order():
    random = np.random.default_rng(0)
    keys = random.normal(size=(1_000, 8)).astype(np.float32)
    keys[:3] *= 50  # outliers would otherwise be entries of their own
    members = Codebook.fit(keys, np.eye(1_000, dtype=np.float32), random).values > 0
    assert members.sum(axis=1).min() >= FEWEST_MEMBERS
    assert (members.sum(axis=0) == 1).all()
    assert abs(np.corrcoef(members.argmax(axis=1), np.arange(len(members)))[0, 1]) < 0.2


def test_the_joint_gmm_learns_a_map_that_differs_by_cluster():
    random = np.random.default_rng(0)
    sides = random.choice([-1, 1], (4_000, 1))
    keys = random.normal(size=(4_000, KEY_WIDTH)) + 4 * sides
    values = sides * keys[:, :3]
    assert np.std(JointGmm.fit(keys, values, random)(keys) - values) < 0.3


def test_the_gradients_equal_finite_differences():
    random = np.random.default_rng(0)
    inputs, classes = random.normal(size=(9, 4)), random.integers(3, size=9)

    def unpacked(flat):
        return flat[:20].reshape(4, 5), flat[20:35].reshape(5, 3), flat[35:]

    def loss(flat):
        first, second, bias = unpacked(flat)
        scores = np.maximum(inputs @ first, 0) @ second + bias
        return -scipy.special.log_softmax(scores, axis=1)[np.arange(9), classes].sum()

    flat = random.normal(size=38)
    ours = np.concatenate([g.ravel() for g in network.gradients(inputs, classes, *unpacked(flat))])
    np.testing.assert_allclose(ours, scipy.optimize.approx_fprime(flat, loss), atol=1e-4)


def test_restoration_gives_back_fast_movement_and_the_range_of_levels():
    real = np.random.default_rng(0).normal(size=(3_000, cepstra.COEFFICIENTS)).astype(np.float32)
    real *= 0.5 / (1 + np.arange(cepstra.COEFFICIENTS, dtype=np.float32))
    flat, every, source_db = 0.4 * real, np.ones(3_000, bool), np.zeros(3_000)
    restore = Restoration.fit(Sample(flat, every, every), source_db, Sample(real, every, every))
    restored = restore(flat, source_db)
    steps = [np.diff(each, axis=0).std(axis=0)[1:] for each in (restored, real)]
    np.testing.assert_allclose(*steps, rtol=0.05)
    assert cepstra.level_db(restored).std() == pytest.approx(cepstra.level_db(real).std(), rel=0.1)


def test_harmonics_equal_a_plain_sum_of_cosines():
    f0_hz, bins_hz = 187.3, cepstra.BINS_HZ
    response = (-bins_hz / 2_000 + 1j * bins_hz / 900).astype(np.complex64)
    ours = harmonics(np.full(11, f0_hz), np.tile(response, (11, 1)), 10 * HOP)
    times_s = (np.arange(10 * HOP) + HOP + 1) / RATE
    plain = sum(
        np.exp(-hz / 2_000) * np.cos(2 * np.pi * hz * times_s + hz / 900)
        for hz in np.arange(f0_hz, HIGHEST_HZ, f0_hz)
    )
    np.testing.assert_allclose(ours, 2 * np.sqrt(f0_hz / RATE) * plain, atol=1e-4)


def test_the_limiter_touches_only_the_neighbourhood_of_a_peak():
    sound = vowel(120)
    sound[8_000:8_100] *= 9
    quiet = limited(sound, RATE)
    assert np.abs(quiet).max() <= CEILING + 1e-6 < np.abs(sound).max()
    np.testing.assert_allclose(quiet[:7_000], sound[:7_000], rtol=1e-5)
