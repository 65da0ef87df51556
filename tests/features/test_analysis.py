import librosa
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.clock import HOP, frame_count
from pipeline.features import cepstra, mfcc, spectra, world
from pipeline.features.long_recordings import LONGEST_S, frames_by_piece, pieces
from pipeline.features.pitch import SEARCHED, PitchRange, track_pitch
from pipeline.features.smoothing import without_harmonics
from pipeline.streaming import Tape
from tests.sounds import RATE, decibels, noise, vowel

RATES = [8_000, 11_025, 16_000, 22_050, 44_100, 48_000]


def test_mfccs_agree_with_librosa():
    sound = vowel(130) + noise(level=0.01)
    bands = librosa.feature.melspectrogram(
        y=sound, sr=RATE, n_fft=512, win_length=400, hop_length=HOP,
        n_mels=40, fmin=60, fmax=7400, htk=True, norm=None,
    )  # fmt: skip
    theirs = librosa.feature.mfcc(S=np.log(bands), n_mfcc=20).T
    ours = mfcc.mfcc(mfcc.power_spectra(sound))
    np.testing.assert_allclose(ours[2:-2, 1:], theirs[2:-2, 1:], atol=0.02)


def test_a_frame_is_centred_on_its_time_and_reads_the_signal_level():
    click = np.zeros(RATE)
    click[37 * HOP] = 1
    assert mfcc.level_db(mfcc.power_spectra(click)).argmax() == 37
    levels_db = mfcc.level_db(mfcc.power_spectra(noise()))
    assert mfcc.speech_level_db(levels_db) == pytest.approx(decibels(noise()), abs=0.3)


@pytest.mark.parametrize("f0_hz", [55, 60, 110, 220, 300, 520])
def test_the_pitch_of_a_glide_is_found_without_knowing_the_range(f0_hz):
    contour_hz = f0_hz * np.linspace(0.9, 1.15, RATE)
    found_hz = track_pitch(vowel(contour_hz).astype(float), SEARCHED)
    np.testing.assert_allclose(found_hz[5:95], contour_hz[::HOP][5:95], rtol=0.02)


def test_noise_silence_and_quiet_hum_have_no_pitch():
    hum = 0.0005 * np.sin(2 * np.pi * 100 * np.arange(RATE) / RATE)
    assert not track_pitch(noise(3), SEARCHED).any()
    assert not track_pitch(np.zeros(RATE), SEARCHED).any()
    assert not track_pitch(np.append(vowel(150), hum), SEARCHED)[110:].any()


def test_smoothing_takes_the_mean_over_one_harmonic():
    random = np.random.default_rng(0)
    power = random.exponential(size=(6, len(mfcc.BINS_HZ))).astype(np.float32)
    f0_hz, points_hz = random.uniform(40, 1_000, 6), random.uniform(0, 7_400, (6, 30))
    fine = np.repeat(power, 1_000, axis=1)
    fine_hz = (np.arange(fine.shape[1]) / 1_000 - 0.5) * mfcc.BINS_HZ[1]
    slow = [
        [row[abs(fine_hz - hz) < width / 2].mean() for hz in points]
        for row, width, points in zip(fine, f0_hz, points_hz, strict=True)
    ]
    np.testing.assert_allclose(without_harmonics(power, f0_hz, points_hz), slow, rtol=0.01)


def test_cepstra_describe_a_filter_with_its_minimum_phase():
    response = 1 / np.fft.rfft([1, -1.2, 0.7], cepstra.FFT_SIZE)
    found = cepstra.from_power(np.abs(response[None]) ** 2)
    np.testing.assert_allclose(cepstra.log_amplitudes(found)[0], np.log(abs(response)), atol=0.01)
    np.testing.assert_allclose(cepstra.minimum_phases(found)[0], np.angle(response), atol=0.01)


@pytest.mark.parametrize("rate", RATES)
def test_short_time_spectra_add_back_up(rate):
    sound = noise(0.5, rate=rate)
    found = spectra.short_time_spectra(Tape(sound), rate, np.arange(frame_count(len(sound), rate)))
    overlap_add = spectra.OverlapAdd(rate)
    again = np.concatenate([overlap_add(part, len(part)) for part in np.split(found, [1, 2, 30])])
    assert len(sound) - rate / 100 - 1 <= len(again) <= len(sound) + 1
    assert decibels(again[: len(sound)] - sound[: len(again)]) < decibels(sound) - 40


def test_the_high_band_is_on_the_scale_of_the_envelope():
    found = world.analyse(noise(2, rate=48_000), 48_000, SEARCHED)
    below = np.exp(2 * cepstra.log_amplitudes(found.cepstra)[:, 50:400]).mean()
    assert np.exp(2 * found.high_band).mean(axis=0) == pytest.approx([below] * 5, rel=0.3)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.sampled_from(RATES), st.integers(1, 3_000))
def test_every_analysis_keeps_to_the_frame_clock(rate, count):
    sound = noise(rate=rate)[:count]
    found = world.analyse(sound, rate, PitchRange(70, 300))
    power = mfcc.power_spectra(world.low_band(sound, rate))
    assert {len(each) for each in (*vars(found).values(), power)} == {frame_count(count, rate)}
    assert len(world.resynthesise(sound, rate, PitchRange(70, 300))) == count


@pytest.mark.parametrize("rate", [8_000, 22_050])
def test_pieces_end_in_pauses_and_do_not_depend_on_the_blocks(rate):
    sound = noise(70, rate=rate)
    sound[20 * rate : 21 * rate] = 0
    few, many = (list(pieces(np.array_split(sound, count), rate)) for count in (1, 37))
    assert list(map(len, few)) == list(map(len, many))
    assert 20 * rate < len(few[0]) < 21 * rate
    assert max(map(len, few)) <= LONGEST_S * rate
    np.testing.assert_array_equal(np.concatenate(many), sound)


def test_analysis_by_piece_equals_that_of_the_whole():
    def analyse(samples):
        return {"level": mfcc.level_db(mfcc.power_spectra(samples))}

    sound = noise(65)
    errors = frames_by_piece([sound], RATE, analyse)["level"] - analyse(sound)["level"]
    assert np.count_nonzero(np.abs(errors) > 1e-3) <= 9  # three frames at each cut
