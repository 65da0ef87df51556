import numpy as np
import pytest
import scipy.linalg
import scipy.ndimage
import scipy.stats

from pipeline.features.world import Parameters
from pipeline.reports import measures
from pipeline.reports.measures import Track, compare_distributions, compare_readings

MCD_DB = 10 / np.log(10) * np.sqrt(2)


def track(frames=200, bands=4, seed=0):
    random = np.random.default_rng(seed)
    f0_hz = np.where(np.arange(frames) % 10 < 7, 150 + 30 * np.sin(np.arange(frames) / 9), 0)
    return Track(f0_hz, random.normal(size=(frames, 24)), random.normal(size=(frames, bands)), 2.0)


def test_each_measure_reads_the_change_that_was_made():
    target = track()
    cepstra = target.cepstra + 0.1 * np.eye(24)[3]
    high_band = target.high_band[:, :2] + np.log(2)
    slowed = [np.repeat(part, 2, axis=0) for part in (2 * target.f0_hz, cepstra, high_band)]
    assert compare_readings(Track(*slowed, 2.5), target) == pytest.approx(
        {
            "mcd_db": 0.1 * MCD_DB,
            "pitch_error_cents": 1200,
            "pitch_correlation": 1,
            "high_band_db": 20 * np.log10(2),
            "duration_error_percent": 25,
        }
    )
    assert compare_distributions([Track(2 * target.f0_hz, cepstra, high_band, 2)], [target]) == (
        pytest.approx(
            {
                "frechet_db": 0.1 * MCD_DB,
                "variance_ratio": 1,
                "pitch_distance_cents": 1200,
                "mean_high_band_db": 20 * np.log10(2),
            }
        )
    )


def test_distortion_is_that_of_the_cheapest_warping():
    ours, target = track(23, seed=1), track(31, seed=2)
    distances = np.linalg.norm(ours.cepstra[:, None] - target.cepstra, axis=2)
    cost = np.full((24, 32), np.inf)
    cost[0, 0] = 0
    for (i, j), d in np.ndenumerate(distances):
        cost[i + 1, j + 1] = min(cost[i, j] + 2 * d, cost[i, j + 1] + d, cost[i + 1, j] + d)
    expected = MCD_DB * cost[-1, -1] / (23 + 31)
    assert compare_readings(ours, target)["mcd_db"] == pytest.approx(expected)


def test_distributions_agree_with_their_textbook_forms():
    target, ours = track(900), track(700, seed=1)
    ours = ours._replace(cepstra=0.5 * ours.cepstra + 0.2, f0_hz=ours.f0_hz**1.2 / 2.7)
    a, b = np.cov(ours.cepstra.T), np.cov(target.cepstra.T)
    offset = ours.cepstra.mean(axis=0) - target.cepstra.mean(axis=0)
    frechet = np.sqrt(offset @ offset + np.trace(a + b - 2 * scipy.linalg.sqrtm(a @ b)))
    cents = [1200 * np.log2(side.f0_hz[side.f0_hz > 0]) for side in (ours, target)]
    found = compare_distributions([ours], [target])
    assert found["frechet_db"] == pytest.approx(MCD_DB * frechet)
    assert found["variance_ratio"] == pytest.approx(0.25, rel=0.05)
    expected = scipy.stats.wasserstein_distance(*cents)
    assert found["pitch_distance_cents"] == pytest.approx(expected, rel=0.02)


def test_what_cannot_be_measured_is_none():
    whisper = track(12, bands=0)._replace(f0_hz=np.zeros(12))
    found = compare_readings(whisper, track()) | compare_distributions([whisper], [track()])
    measured = {key for key, value in found.items() if value is not None}
    assert measured == {"mcd_db", "duration_error_percent"}


def test_silence_and_level_do_not_count():
    def heard(gain, silent_frames):
        cepstra, high_band = np.zeros((100, 60)), np.full((100, 3), -2.0)
        cepstra[:silent_frames, 0] = -8
        cepstra[:, 0] += gain
        return measures.audible_track([Parameters(np.zeros(100), cepstra, high_band + gain)])

    assert heard(0, 30).duration_s == 0.7
    assert compare_readings(heard(1.5, 30), heard(0, 10))["high_band_db"] == pytest.approx(0)


def test_long_readings_warped_in_pieces_score_as_if_warped_whole(monkeypatch):
    random = np.random.default_rng(0)
    target = track(900)
    target = target._replace(cepstra=scipy.ndimage.gaussian_filter1d(target.cepstra, 4, axis=0))
    frames = np.repeat(np.arange(900), random.integers(0, 4, 30).repeat(30))
    cepstra = target.cepstra[frames] + random.normal(0, 0.1, (len(frames), 24))
    ours = Track(target.f0_hz[frames], cepstra, target.high_band[frames], 2)
    whole = compare_readings(ours, target)["mcd_db"]
    monkeypatch.setattr("pipeline.training.dtw.MAX_WARP_FRAMES", 200)
    assert whole <= compare_readings(ours, target)["mcd_db"] < 1.01 * whole
