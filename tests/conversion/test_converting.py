from dataclasses import replace

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal

from pipeline import Controls, InputError
from pipeline.audio.resampling import resample
from pipeline.features import mfcc, world
from pipeline.features.pitch import SEARCHED, track_pitch
from tests.conversion.voices import carrying
from tests.sounds import RATE, band_decibels, chords, decibels, noise, vowel


def pitch_hz(samples, rate=RATE):
    found = track_pitch(world.low_band(samples, rate), SEARCHED)
    return found[found > 0]


def levels_db(samples):
    return mfcc.level_db(mfcc.power_spectra(samples))


def test_the_pitch_becomes_the_targets_and_follows_the_controls(voice, speech):
    def median_hz(**controls):
        return np.median(pitch_hz(voice.convert(speech, RATE, Controls(**controls))))

    full, own = median_hz(), np.median(pitch_hz(speech))
    assert full == pytest.approx(voice.target_pitch.median_hz, rel=0.12)
    assert median_hz(pitch_shift_semitones=-5) == pytest.approx(full * 2 ** (-5 / 12), rel=0.03)
    assert median_hz(strength=0) == pytest.approx(own, rel=0.03)
    assert median_hz(strength=0.5) == pytest.approx((own * full) ** 0.5, rel=0.03)


@pytest.mark.parametrize("rate", [8_000, 11_025, 22_050, 44_100, 96_000])
def test_every_rate_keeps_its_length_its_loudness_and_its_voicing(voice, speech, rate):
    sound = resample(speech, RATE, rate)
    made = voice.convert(sound, rate)
    assert made.shape == sound.shape
    assert decibels(made) == pytest.approx(decibels(sound), abs=4)
    assert len(pitch_hz(made, rate)) > 0.85 * len(pitch_hz(speech))


def test_a_quiet_input_gives_the_same_output_as_quietly(voice, speech):
    loud, quiet = voice.convert(speech, RATE), voice.convert(speech / 32, RATE)
    assert decibels(32 * quiet - loud) < decibels(loud) - 20


def test_a_soft_sentence_among_loud_ones_stays_soft(voice, held_out):
    first, second, third = held_out[0]
    sound, edges = np.concatenate([first, second / 10, third]), np.cumsum([len(first), len(second)])
    ours, theirs = (np.split(x, edges) for x in (voice.convert(sound, RATE), sound))
    assert np.ptp([decibels(a) - decibels(b) for a, b in zip(ours, theirs, strict=True)]) < 4


def test_full_scale_speech_is_not_clipped(voice, speech):
    made = voice.convert(np.clip(3 * speech / np.abs(speech).max(), -0.99, 0.99), RATE)
    assert 0.9 < np.abs(made).max() < 0.99


def test_four_minutes_do_not_drift(voice, speech):
    marks_s, sound = [3, 58, 119, 181, 236], noise(240, level=1e-4)
    for mark_s in marks_s:
        sound[mark_s * RATE :][: 2 * RATE] += speech[: 2 * RATE]
    made = voice.convert(sound, RATE)
    assert len(made) == len(sound)
    for mark_s in marks_s:
        ours, theirs = (levels_db(x[(mark_s - 1) * RATE :][: 4 * RATE]) for x in (made, sound))
        agreement = scipy.signal.correlate(ours - ours.mean(), theirs - theirs.mean(), "same")
        assert abs(agreement.argmax() - len(ours) // 2) <= 1


def test_a_stream_is_converted_before_it_ends(voice, speech):
    def endless():
        while True:
            yield speech

    assert len(next(voice.convert_blocks(endless(), RATE))) > RATE


@pytest.mark.parametrize("count", [0, 1, 160, 321])
@pytest.mark.parametrize("rate", [8_000, 48_000])
def test_a_moment_of_sound_keeps_its_length(voice, count, rate):
    made = voice.convert(noise()[:count], rate)
    assert len(made) == count
    assert np.isfinite(made).all()


def test_digital_silence_stays_silent(voice, speech):
    assert not voice.convert(np.zeros(RATE), RATE).any()
    made = voice.convert(np.concatenate([speech, np.zeros(2 * RATE), speech]), RATE)
    assert decibels(made[len(speech) + RATE // 2 :][:RATE]) < -90


def breath(_):
    band = scipy.signal.butter(2, [800, 3_000], "bandpass", fs=RATE)
    return scipy.signal.lfilter(*band, noise(level=0.03)) * np.hanning(RATE)


def room(_):
    return scipy.signal.lfilter([1], [1, -0.9], noise(3, level=0.001))


def laugh(_):
    """Breathy bursts, five a second, each with a moment of falling voice."""
    burst = np.append(
        breath(_)[::8], vowel(np.linspace(220, 170, 1_200), 0.075) * np.hanning(1_200)
    )
    return np.tile(burst, 6)


@pytest.mark.parametrize("make", [breath, room, laugh])
@pytest.mark.parametrize("after_speech", [False, True])
def test_other_sound_gains_no_voicing_and_no_level(voice, speech, make, after_speech):
    sound, lead = make(speech), speech[: len(speech) * after_speech]
    made = voice.convert(np.concatenate([lead, sound]), RATE)[len(lead) :]
    assert len(pitch_hz(made)) <= len(pitch_hz(sound)) + 0.03 * len(levels_db(sound))
    assert decibels(made) < decibels(sound) + 6
    assert after_speech or decibels(made) > decibels(sound) - 12  # a breath may pass for a whisper


@pytest.mark.parametrize("rate", [RATE, 44_100])
@pytest.mark.parametrize("target_rate", [False, True])
def test_music_passes_through_and_is_counted(voice, speech, rate, target_rate):
    music, lead = (resample(x, RATE, rate) for x in (chords(), speech))
    blocks = voice.convert_blocks([lead, music], rate, Controls(target_rate=target_rate))
    made, music = np.concatenate(list(blocks))[-3 * rate :], music[-3 * rate :]
    agreement = scipy.signal.correlate(made, music, "same")[len(made) // 2 - 2 :][:5].max()
    assert agreement > 0.95 * np.linalg.norm(made) * np.linalg.norm(music)
    assert decibels(made) == pytest.approx(decibels(music), abs=1)
    assert 3 < blocks.passed_s < 4.1


def test_a_held_vowel_is_not_taken_for_music(voice):
    made = voice.convert(vowel(voice.source_pitch.median_hz, 3), RATE)
    assert np.median(pitch_hz(made)) == pytest.approx(voice.target_pitch.median_hz, rel=0.02)


def test_a_band_that_the_voice_lacks_is_carried_over(voice, speech):
    sound = resample(speech, RATE, 48_000)
    sound += noise(len(sound) / 48_000, 0.05, 48_000) * np.abs(sound)
    ours, theirs = (
        band_decibels(x, 48_000, 12e3, 20e3) for x in (voice.convert(sound, 48_000), sound)
    )
    assert ours == pytest.approx(theirs, abs=12)


def ripple_db(sentences):
    """Of the mean spectrum where friction lies, about its own smooth course."""
    bins_hz, power = scipy.signal.welch(np.concatenate(sentences), RATE, nperseg=256)
    spectrum_db = 10 * np.log10(power)
    spectrum_db -= scipy.ndimage.uniform_filter1d(spectrum_db, 13)
    return spectrum_db[(bins_hz > 4_000) & (bins_hz < 7_200)].std()


def test_friction_has_no_more_ripple_than_the_targets(alone, held_out):
    postfilter = replace(alone.model.postfilter, ripple=0 * alone.model.postfilter.ripple)
    ringing = replace(alone, model=replace(alone.model, postfilter=postfilter))
    ours, combed = (ripple_db([v.convert(x, RATE) for x in held_out[0]]) for v in (alone, ringing))
    assert ours < 1.4 * ripple_db(held_out[1]) < combed


def band_levels_db(samples, low_hz, high_hz):
    band = (low_hz < mfcc.BINS_HZ) & (high_hz > mfcc.BINS_HZ)
    return mfcc.level_db(mfcc.power_spectra(samples)[:, band])


def test_voiced_sound_rises_and_falls_with_the_input(voice, speech):
    voiced = track_pitch(speech, SEARCHED) > 0
    ours, without = (
        (band_levels_db(v.convert(speech, RATE), 80, 520) - band_levels_db(speech, 80, 520))[voiced]
        for v in (voice, carrying(voice, level_share=0))
    )
    assert ours.std() < 0.85 * without.std()
    assert ours.mean() == pytest.approx(without.mean(), abs=1.5)


def test_the_residual_ends_where_the_voice_says(voice, speech):
    ours, whole, hardly = (
        v.convert(speech, RATE)
        for v in (voice, carrying(voice, top_hz=8_000), carrying(voice, top_hz=1_000))
    )

    def moved_db(made, *band_hz):
        return np.abs(band_levels_db(made, *band_hz) - band_levels_db(hardly, *band_hz)).mean()

    assert moved_db(ours, 6_000, 6_500) < 0.4 * moved_db(whole, 6_000, 6_500)
    assert moved_db(ours, 2_000, 2_500) == pytest.approx(moved_db(whole, 2_000, 2_500), rel=0.1)


def test_a_dead_channel_changes_nothing(voice, speech):
    stereo = np.column_stack([np.zeros_like(speech), speech])
    np.testing.assert_array_equal(voice.convert(stereo, RATE), voice.convert(speech, RATE))


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.array([0.1, np.nan]), RATE, "NaN"),
        (np.ones(9, np.int16), RATE, "int16"),
        (np.zeros((2, 999)), RATE, "shape"),
        (np.zeros(9), 100, "rate 100"),
    ],
)
def test_bad_samples_are_refused_by_name(voice, samples, rate, cause):
    with pytest.raises(InputError, match=cause):
        voice.convert(samples, rate)
