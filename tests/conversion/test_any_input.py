"""Whoever speaks and wherever, the output is in the target's voice."""

import numpy as np
import pytest
import scipy.signal
import soundfile

import pipeline
from pipeline.audio.resampling import resample
from pipeline.conversion.records import Source
from pipeline.features.analyser import hear
from tests.sounds import (
    RATE,
    chords,
    copied_share,
    decibels,
    distortion,
    median_hz,
    noise,
    pitch_track,
    reverberant,
    revoiced,
    semitones,
    vowel,
)


@pytest.fixture(params=["voice", "alone"])
def either(request):
    return request.getfixturevalue(request.param)


def off_pitch(voice, made):
    return abs(semitones(median_hz(made), voice.target_pitch.median_hz))


def test_one_clip_of_a_stranger_gets_the_targets_pitch_and_sound(either, stranger, held_out):
    for heard, theirs in zip(stranger, held_out[1], strict=False):
        made = either.convert(heard, RATE)
        assert off_pitch(either, made) < 1
        assert distortion(made, theirs) < 0.9 * distortion(heard, theirs)
        assert decibels(made) == pytest.approx(decibels(heard), abs=4)


def test_a_voice_with_a_source_converts_others_as_well_as_one_without(
    voice, alone, stranger, held_out
):
    pairs = list(zip(stranger, held_out[1], strict=False))
    matched, plain = (
        sum(distortion(v.convert(a, RATE), b) for a, b in pairs) for v in (voice, alone)
    )
    assert matched < 1.02 * plain


def test_pitch_and_level_follow_each_change_of_speaker(either, held_out, stranger):
    turns = [held_out[0][0], stranger[1] / 8, held_out[0][1], revoiced(stranger[2], 330)]
    made = either.convert(np.concatenate(turns), RATE)
    edges = np.cumsum([len(turn) for turn in turns])[:-1]
    for ours, heard in zip(np.split(made, edges), turns, strict=True):
        assert off_pitch(either, ours) < 1.5
        assert decibels(ours) == pytest.approx(decibels(heard), abs=4)


def test_a_knock_changes_nothing_around_it(alone, speech):
    quiet, times = speech / 30, np.arange(1_600)
    knocked = quiet.copy()
    knocked[RATE : RATE + 1_600] += 0.9 * np.sin(times / 30) * np.exp(-times / 300)
    plain, made = (alone.convert(x, RATE) for x in (quiet, knocked))
    for part in (slice(RATE - 1_600), slice(RATE + 4_800, None)):
        assert decibels(made[part]) == pytest.approx(decibels(plain[part]), abs=1.5)
        assert median_hz(made[part]) == pytest.approx(median_hz(plain[part]), rel=0.03)
    assert copied_share(made[2 * RATE :], knocked[2 * RATE :]) == 0


def test_a_constant_offset_changes_nothing(alone, speech):
    plain, made = (alone.convert(x, RATE) for x in (speech, speech + 0.3))
    assert median_hz(made) == pytest.approx(median_hz(plain), rel=0.02)
    assert decibels(made) == pytest.approx(decibels(plain), abs=1)
    assert distortion(made, plain) < 0.2  # voices differ by over 1


SPOILERS = {
    "chords": lambda x: x + chords(len(x) / RATE) * 0.5 * x.std() / chords().std(),
    "noise": lambda x: x + noise(len(x) / RATE, 0.2 * x.std()),
    "room": reverberant,
    "octave down": lambda x: revoiced(x, median_hz(x) / 2),
    "telephone": lambda x: resample(resample(x, RATE, 8_000), 8_000, RATE),
}


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
def test_spoilt_speech_is_still_converted(alone, held_out, spoil):
    heard, theirs = spoil(held_out[0][0]), held_out[1][0]
    made = alone.convert(heard, RATE)
    assert copied_share(made, heard) == 0
    assert off_pitch(alone, made) < 1.5
    assert distortion(made, theirs) < 0.95 * distortion(held_out[0][0], theirs)


@pytest.mark.parametrize("hz", [62, 304, 520])
def test_the_contour_is_followed_at_any_pitch(alone, speech, hz):
    ours, theirs = pitch_track(alone.convert(revoiced(speech, hz), RATE)), pitch_track(speech)
    ours = ours[: len(theirs)]
    both = (ours > 0) & (theirs > 0)
    assert both.sum() > 0.75 * np.count_nonzero(theirs)
    errors = semitones(ours[both] / np.median(ours[both]), theirs[both] / np.median(theirs[both]))
    assert np.percentile(np.abs(errors), 90) < 3  # the range changes a little; a fold is 12


def test_a_sung_glide_keeps_rising(alone):
    ours = pitch_track(alone.convert(vowel(np.geomspace(150, 400, 2 * RATE), 2), RATE))[10:-10]
    assert (np.diff(ours[::10]) > 0).all()
    assert semitones(ours[-1], ours[0]) > 9


def test_a_whisper_stays_a_whisper_with_the_targets_timbre(alone, held_out):
    heard, theirs = (revoiced(speaker[0], 0) for speaker in held_out)
    made = alone.convert(heard, RATE)
    assert copied_share(made, heard) == 0
    assert np.mean(pitch_track(made) > 0) < np.mean(pitch_track(heard) > 0) + 0.1
    assert distortion(made, theirs) < 0.9 * distortion(heard, theirs)
    assert decibels(made) == pytest.approx(decibels(heard), abs=6)


@pytest.mark.parametrize("hum", [0, 0.004])
def test_steady_noise_does_not_pump_between_speech_and_pauses(alone, speech, hum):
    pause = np.zeros(4 * RATE)
    heard = np.concatenate([pause, speech, pause, speech, pause])
    background = scipy.signal.lfilter([1], [1, -0.8], noise(len(heard) / RATE, 0.003))
    background += hum * np.sin(2 * np.pi * 100 * np.arange(len(heard)) / RATE)
    made = alone.convert(heard + background, RATE)
    for start in np.arange(3) * (len(pause) + len(speech)):
        levels_db = [decibels(part) for part in made[start:][: len(pause)].reshape(16, -1)]
        assert max(levels_db[1:-1]) < decibels(background) - 10


def test_the_faint_frames_within_speech_carry_nothing_of_the_room(speech):
    heard = hear(speech)
    presence, spoken = Source(heard, None).presence, heard.speech > 0.9
    closures, vowels = spoken & (heard.level_db < -32), spoken & (heard.level_db > -10)
    assert closures.any() and not presence[closures].any()
    assert presence[vowels].min() > 0.9


@pytest.fixture(scope="module")
def real_voice(shared):
    return pipeline.train(trg=shared / "corpora/arctic/slt/train")


@pytest.mark.parametrize(
    "name", ["plain", "bump", "over-chords", "offset", "octave-down", "high-pitch", "whisper"]
)
def test_no_real_speech_keeps_its_voice(shared, real_voice, name):
    heard, rate = soundfile.read(shared / f"faults/speech/{name}.flac")
    made = real_voice.convert(heard, rate)
    assert copied_share(made, heard) == 0
    assert name == "whisper" or off_pitch(real_voice, made) < 1


@pytest.mark.parametrize("learner", ["1156", "9618", "1334", "5015"])
def test_learners_land_on_the_targets_pitch(shared, real_voice, learner):
    clips = sorted((shared / "corpora/learners" / learner).rglob("*.flac"))[:8]
    made = np.concatenate([real_voice.convert(*soundfile.read(path)) for path in clips])
    assert off_pitch(real_voice, made) < 1
