from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from pipeline.audio.resampler import Resampler
from pipeline.config import Settings
from pipeline.conversion import profile, trajectory
from pipeline.conversion.codebook import Codebook
from pipeline.conversion.filtering import minimum_phase
from pipeline.conversion.postfilter import FORMANTS, evened, speed_taps
from pipeline.conversion.running import KEY_AXES, KEY_VARIANCE, BySound, RunningMean
from pipeline.features import cepstra
from pipeline.features.linear import regression
from pipeline.synthesis.limiter import CEILING, Limiter
from pipeline.training import calibration
from pipeline.training.clustering import nearest
from pipeline.training.codebook import FEWEST_MEMBERS, fit_codebook
from pipeline.training.fitting import _fit_high_band
from pipeline.training.gmm import KEY_WIDTH, fit_gmm
from tests.sounds import RATE, decibels, vowel

seeded = settings(derandomize=True, deadline=None, max_examples=25)
NOTHING_WITHHELD = np.zeros((cepstra.COEFFICIENTS,) * 2, np.float32)[FORMANTS]


class Numbered(NamedTuple):
    numbers: np.ndarray


@seeded
@given(st.integers(0, 99), st.sampled_from([0, 3, trajectory.REACH]))
def test_a_frame_of_the_trajectory_solves_the_dense_least_squares(seed, look_ahead):
    frames = 60 + 1 + look_ahead
    values = (
        np.random.default_rng(seed).normal(size=(frames, trajectory.VALUE_WIDTH)).astype(np.float32)
    )
    positions, slopes, weight = values[:, :60], values[:, 60:120], trajectory.STEP_WEIGHT**0.5
    windows = np.vstack([np.eye(frames), weight * np.diff(np.eye(frames), axis=0)])
    wanted = np.vstack([positions, weight * (slopes[1:] + slopes[:-1]) / 2])
    dense = np.linalg.lstsq(windows, wanted)[0]
    np.testing.assert_allclose(
        trajectory.generate(values, look_ahead)[-1, :60], dense[60], atol=0.01
    )


@seeded
@given(st.integers(1, 60), st.integers(0, 20), st.integers(1, 9))
def test_a_running_mean_equals_its_definition(frames, look_ahead, block):
    random = np.random.default_rng(frames)
    values, (weights, retention) = random.normal(size=(frames, 2)), random.random((2, frames))
    running, parts = RunningMean(look_ahead, np.array([3, -3]), 0.5), []
    for rows in np.split(np.arange(frames), np.arange(block, frames, block)):
        last = rows[-1] == frames - 1
        parts.append(running(Numbered(rows), values[rows], weights[rows], retention[rows], last))
    ready = [pair for part in filter(None, parts) for pair in zip(*part[0], part[1], strict=True)]
    assert [t for t, _ in ready] == list(range(frames))
    for t, mean in ready:
        heard = np.arange(min(t + look_ahead + 1, frames))
        shares = weights[heard] * [retention[min(t, k) + 1 : max(t, k) + 1].prod() for k in heard]
        plain = (shares @ values[heard] + [1.5, -1.5]) / (shares.sum() + 0.5)
        np.testing.assert_allclose(mean, plain, atol=1e-5)


def test_what_is_usual_by_sound_equals_a_ridge_regression():
    random = np.random.default_rng(0)
    keys, values = random.normal(size=(50, KEY_AXES + 2)), random.normal(size=(50, 3))
    weights, frames = random.random(50), Numbered(np.arange(50))
    usual = BySound(50, 3, 4.0)(frames, keys, values, weights, np.ones(50), last=True)[1]
    design = np.column_stack([np.ones(50), keys[:, :KEY_AXES]])
    ridge = np.diag(np.sqrt(4 * np.r_[1e-3, np.full(KEY_AXES, KEY_VARIANCE)]))
    roots = np.sqrt(weights)[:, None]
    stacked = np.vstack([roots * design, ridge]), np.vstack([roots * values, 0 * ridge[:, :3]])
    np.testing.assert_allclose(usual, design @ np.linalg.lstsq(*stacked)[0], atol=1e-4)


def test_the_median_pitch_equals_a_plain_forward_backward():
    random, medians = np.random.default_rng(0), np.append(profile.MEDIANS, 7.0)
    f0_hz = np.repeat([110.0, 0, 220], 40) * random.uniform(0.9, 1.1, 120)
    speech, prior = (f0_hz > 0).astype(np.float32), np.full(len(medians), 1 / len(medians))
    rows = profile._evidence(f0_hz, speech, speech, 0.0, medians, np.ones(1))
    rows[:, -1] = np.minimum(rows[:, -1], 1e-12)  # the backward pass leaves drift out
    window = np.vstack([rows, np.zeros((120, rows.shape[1]))])
    ours = profile._smooth(window, speech, medians, prior, prior.copy())[0]
    moves = [((1 - row[-2]) * np.eye(len(prior)) + row[-2] * prior) * row[:-2] for row in rows]
    for t in (0, 39, 60, 119):
        before = np.linalg.multi_dot([prior, *moves[: t + 1]])
        after = np.linalg.multi_dot([np.eye(len(prior)), *moves[t + 1 :], np.ones(len(prior))])
        posterior = before * after / (before @ after)
        stranger = np.average(medians[:-1], weights=posterior[:-1] ** profile.SHARPNESS)
        assert ours[t] == pytest.approx(stranger + posterior[-1] * (medians[-1] - stranger))


@seeded
@given(st.integers(1, 200), st.integers(10, 50), st.integers(1, 8))
def test_neighbours_equal_those_of_a_full_sort(queries, references, neighbours):
    points = np.random.default_rng(queries).normal(size=(queries + references, 7)).astype("f")
    ours, theirs = points[:queries], points[queries:]
    np.testing.assert_array_equal(nearest(ours, theirs), cdist(ours, theirs).argmin(axis=1))
    handicaps = theirs[::-1, 0]
    order = (cdist(ours, theirs) ** 2 / 2 + handicaps).argsort(axis=1)
    shares = Codebook(theirs, np.eye(references, dtype="f"), handicaps, neighbours)(ours)
    retrieved = np.take_along_axis(shares, order[:, :neighbours], axis=1)
    np.testing.assert_allclose(retrieved.sum(axis=1), 1, atol=1e-5)
    assert (retrieved > 0).all() and (np.diff(retrieved) <= 1e-6).all()


def test_retrieval_never_jumps():
    keys, values = np.random.default_rng(0).normal(size=(2, 200, 8)).astype("f")
    path = np.linspace(keys[0], keys[1], 20_000, dtype="f")
    assert np.abs(np.diff(Codebook(keys, values, 0 * keys[:, 0], 4)(path), axis=0)).max() < 0.05


def test_entries_average_four_frames_or_more_and_keep_no_order():
    random = np.random.default_rng(0)
    keys = random.normal(size=(1_000, 8)).astype(np.float32)
    keys[:3] *= 50  # outliers would otherwise be entries of their own
    members = fit_codebook(keys, np.eye(1_000, dtype=np.float32), random, Settings())[0].values > 0
    assert members.sum(axis=1).min() >= FEWEST_MEMBERS
    assert (members.sum(axis=0) == 1).all()
    assert abs(np.corrcoef(members.argmax(axis=1), np.arange(len(members)))[0, 1]) < 0.2


def test_handicaps_keep_a_few_entries_from_answering_most_keys():
    random = np.random.default_rng(0)
    keys, unsure = random.normal(size=(2, 4_000, 32)).astype("f")
    fair = fit_codebook(keys, keys, random, Settings())[0]

    def busiest_share(handicaps):
        shares = Codebook(fair.keys, np.eye(len(fair.keys), dtype="f"), handicaps, 1)(0.5 * unsure)
        return np.sort(shares.mean(axis=0))[-20:].sum()

    assert busiest_share(fair.handicaps) < 0.7 * busiest_share(0 * fair.handicaps)


def test_the_joint_gmm_learns_a_map_that_differs_by_cluster():
    random = np.random.default_rng(0)
    sides = random.choice([-1, 1], (4_000, 1))
    keys = random.normal(size=(4_000, KEY_WIDTH)) + 4 * sides
    values = sides * keys[:, :3]
    assert np.std(fit_gmm(keys, values, random)(keys) - values) < 0.3


def test_calibration_gives_back_fast_movement(monkeypatch):
    monkeypatch.setattr(calibration, "COMPLETENESS", (1, 1, 1))
    real = np.random.default_rng(0).normal(size=(3_000, cepstra.COEFFICIENTS)).astype(np.float32)
    real *= 0.5 / (1 + np.arange(cepstra.COEFFICIENTS, dtype=np.float32))
    flat, every = 0.4 * (real + np.roll(real, 1, axis=0)), np.ones(3_000, bool)
    trials = (calibration.Trial(each, 0 * every, every, every) for each in (flat, real))
    postfilter = calibration.fit_postfilter(*trials)
    restored = np.einsum("stc,sc->tc", calibration.by_speed(flat), postfilter.scales)
    steps = [np.diff(each, axis=0).std(axis=0) for each in (restored, real)]
    np.testing.assert_allclose(*steps, rtol=0.2)


def test_a_weighted_regression_equals_one_on_repeated_rows():
    random = np.random.default_rng(0)
    inputs, counts = random.normal(size=(50, 4)), random.integers(0, 5, 50)
    outputs = inputs[:, :2] ** 2
    rows = np.column_stack([inputs, np.ones(50)]).repeat(counts, axis=0)
    plain = np.linalg.lstsq(rows, outputs.repeat(counts, axis=0))[0]
    np.testing.assert_allclose(regression(inputs, outputs, 0, counts).matrix, plain, atol=1e-5)


def test_the_high_band_of_loud_friction_is_not_dulled_by_the_faint_frames_or_led_by_a_click():
    envelopes = np.random.default_rng(0).normal(size=(4_000, cepstra.COEFFICIENTS)).astype("f")
    bands = np.logaddexp(2 * envelopes[:, 1:2], 1)  # friction, over the recording's noise
    loud = np.argsort(bands[:, 0])[-100:]
    bands[np.argmin(bands)] = 12
    ours, plain = (
        np.abs(fit(envelopes, bands)(envelopes[loud]) - bands[loud]).mean()
        for fit in (_fit_high_band, regression)
    )
    assert ours < 0.5 * plain


def test_evening_bounds_a_large_change_and_raises_a_small_one():
    flat, change = np.random.default_rng(0).normal(size=(2, 3, cepstra.COEFFICIENTS))
    change *= [[0.5], [1], [20]] / np.linalg.norm(change[:, FORMANTS], axis=1, keepdims=True)
    even = evened(flat, flat + change, np.ones(1), NOTHING_WITHHELD) - flat
    np.testing.assert_allclose(np.linalg.norm(even[:, FORMANTS], axis=1), 0.9, atol=0.15)
    np.testing.assert_allclose(even[:, FORMANTS.stop :], change[:, FORMANTS.stop :])


def test_each_frame_may_have_its_own_size_of_change():
    flat = np.zeros((2, cepstra.COEFFICIENTS), "f")
    sizes = np.linalg.norm(
        evened(flat, flat + 10, np.float32([0.2, 0.3]), NOTHING_WITHHELD)[:, FORMANTS], axis=1
    )
    np.testing.assert_allclose(sizes, [0.2, 0.3], rtol=1e-3)


@pytest.mark.parametrize(("coefficient", "low", "high"), [(4, 1, 0.3), (20, 0.65, 0.195)])
def test_a_sparing_postfilter_changes_high_frequencies_and_narrow_peaks_less(
    coefficient, low, high
):
    real = 0.1 * np.random.default_rng(0).normal(size=(500, cepstra.COEFFICIENTS)).astype("f")
    every, change = np.ones(500, bool), np.eye(cepstra.COEFFICIENTS, dtype="f")[[coefficient]]
    trials = [calibration.Trial(each, 0 * every, every, every) for each in (real / 2, real)]

    def spectrum(sparing):
        withheld = calibration.fit_postfilter(*trials, sparing=sparing).withheld
        return cepstra.log_amplitudes(evened(0 * change, change, np.ones(1, "f"), withheld))[0]

    bands = cepstra.BINS_HZ < 4_000, cepstra.BINS_HZ > 6_000
    shares = [spectrum(True)[band].std() / spectrum(False)[band].std() for band in bands]
    np.testing.assert_allclose(shares, [low, high], atol=0.02)


def test_the_live_postfilter_has_the_gain_of_the_other_at_each_speed():
    taps = speed_taps().T @ np.array([[2.5, 1.0], [1.4, 2.0], [1.0, 1.1]])
    gains = [np.abs(np.fft.rfft(x, 256, axis=0)) for x in (minimum_phase(taps, 15), taps)]
    np.testing.assert_allclose(*gains, rtol=0.02)


def test_the_limiter_touches_only_the_neighbourhood_of_a_peak():
    sound = vowel(120)
    sound[8_000:8_100] *= 9
    quiet = Limiter(RATE, 0.002)(sound, last=True)
    assert np.abs(quiet).max() <= CEILING + 1e-6 < np.abs(sound).max()
    np.testing.assert_array_equal(quiet[:7_900], sound[:7_900])


@pytest.mark.parametrize("rate", [8_000, 22_050, 44_101, 48_000, 96_000])
@pytest.mark.parametrize("upwards", [False, True])
def test_a_resampled_stream_is_the_same_tone_at_the_same_time(rate, upwards):
    rates = (RATE, rate) if upwards else (rate, RATE)
    heard, wanted = (np.sin(2 * np.pi * 1_234.5 * np.arange(r // 2) / r).astype("f") for r in rates)
    if not upwards and rate > RATE:
        heard += np.sin(2 * np.pi * 9_500 * np.arange(len(heard)) / rate)  # it must not fold down
    resampler, blocks = Resampler(*rates), np.split(heard, [1, 2, 700, 701])
    made = np.concatenate([resampler(block, block is blocks[-1]) for block in blocks])
    assert abs(len(made) - len(wanted)) <= 1
    assert decibels((made[: len(wanted)] - wanted)[500:-500]) < -50
