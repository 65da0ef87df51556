"""Live conversion, block by block."""

import itertools
import pickle

import numpy as np
import pytest
import scipy.signal

from pipeline import Controls, InputError
from pipeline.audio.resampling import resample
from pipeline.features.world import pyworld
from tests.sounds import (
    RATE,
    band_decibels,
    copied_share,
    decibels,
    distortion,
    median_hz,
    noise,
    pitch_track,
    semitones,
    vowel,
)

RATES = [8_000, 11_025, 16_000, 22_050, 44_100, 48_000, 96_000]


def streamed(stream, sound, sizes=(160,)):
    """The output, put back in step with the input."""
    parts, start = [], 0
    for size in itertools.cycle(sizes):
        block, start = sound[start : start + size], start + size
        parts.append(stream.process(block))
        assert len(parts[-1]) == len(block)
        if start >= len(sound):
            break
    parts.append(stream.flush())
    assert len(parts[-1]) == stream.delay_samples
    return np.concatenate(parts)[stream.delay_samples :]


@pytest.mark.parametrize("rate", RATES)
def test_the_delay_is_as_declared_and_within_60_ms(alone, rate):
    """At no strength, friction goes through every window and filter and keeps its waveform."""
    stream = alone.stream(rate, Controls(strength=0))
    band = scipy.signal.butter(4, [1_500, 3_200], "bandpass", fs=rate)
    hiss = scipy.signal.lfilter(*band, noise(1, rate=rate))
    made = np.concatenate([stream.process(block) for block in np.array_split(hiss, 97)])
    assert scipy.signal.correlate(made, hiss).argmax() - (len(hiss) - 1) == stream.delay_samples
    assert stream.delay_samples <= 0.06 * rate


@pytest.mark.parametrize("rate", [RATE, 22_050, 48_000])
@pytest.mark.parametrize("sizes", [(1,), (7, 0, 331, 2), (480,), (4_096,)])
def test_the_size_of_the_blocks_does_not_matter(alone, speech, rate, sizes):
    sound = resample(speech[: 2 * RATE], RATE, rate)
    whole, ours = (streamed(alone.stream(rate), sound, each) for each in ((len(sound),), sizes))
    assert decibels(ours - whole) < decibels(whole) - 60


def test_a_block_of_a_minute_equals_short_ones(voice, speech):
    sound = np.resize(speech, 60 * RATE)
    whole, ours = (streamed(voice.stream(RATE), sound, (size,)) for size in (len(sound), 4_000))
    assert decibels(ours - whole) < decibels(whole) - 60


@pytest.mark.parametrize("rate", [RATE, 44_100])
def test_later_input_never_changes_what_was_emitted(alone, speech, stranger, rate):
    first, other = (resample(x[: 2 * RATE], RATE, rate) for x in (speech, stranger[0]))
    for cut in (rate + 3, rate + rate // 170):
        spliced = np.append(first[:cut], 5 * other[cut:])
        ours, theirs = (alone.stream(rate).process(x) for x in (spliced, first))
        np.testing.assert_allclose(ours[:cut], theirs[:cut], atol=1e-6)
        assert np.abs(ours - theirs)[cut:].max() > 0.01


def test_a_stream_sounds_like_a_converted_file(alone, held_out):
    heard, theirs = (np.concatenate(speaker) for speaker in held_out)
    live, whole = streamed(alone.stream(RATE), heard), alone.convert(heard, RATE)
    assert distortion(live, theirs) < 1.06 * distortion(whole, theirs)
    assert abs(semitones(median_hz(live), median_hz(whole))) < 1
    assert decibels(live) == pytest.approx(decibels(whole), abs=2)
    assert copied_share(live, heard) == 0


@pytest.mark.parametrize("rate", [48_000, 96_000])
def test_the_high_band_is_kept(alone, speech, rate):
    sound = resample(speech[: 2 * RATE], RATE, rate)
    sound += noise(2, 0.05, rate) * np.abs(sound)
    made = streamed(alone.stream(rate), sound, (rate // 100,))
    ours, theirs = (band_decibels(x, rate, 12e3, 20e3) for x in (made, sound))
    assert ours == pytest.approx(theirs, abs=12)


@pytest.mark.parametrize("change", [Controls(pitch_shift_semitones=7), Controls(strength=0.2)])
def test_controls_change_while_it_runs_without_a_click(alone, change):
    sound, stream = vowel(120, 3), alone.stream(RATE)
    before = stream.process(sound[: 2 * RATE])
    stream.controls = change
    after = stream.process(sound[2 * RATE :])
    assert abs(semitones(median_hz(after), median_hz(before))) > 4
    sharpness = np.abs(np.diff(np.append(before, after), 2))
    steady = max(sharpness[RATE : 2 * RATE - 800].max(), sharpness[2 * RATE + 1_600 :].max())
    assert sharpness[2 * RATE - 800 : 2 * RATE + 1_600].max() < 1.5 * steady


@pytest.mark.parametrize("spoken_before", [False, True])
def test_a_minute_of_room_noise_stays_quiet_and_the_next_word_is_right(
    alone, speech, spoken_before
):
    room = scipy.signal.lfilter([1], [1, -0.9], noise(60 + len(speech) / RATE, 0.0006))
    room += 0.002 * np.sin(2 * np.pi * 120 * np.arange(len(room)) / RATE)
    lead = speech[: len(speech) * spoken_before]
    heard = np.concatenate([lead, room + np.append(np.zeros(60 * RATE), speech)])
    made = streamed(alone.stream(RATE), heard, (8_000,))[len(lead) :]
    assert max(map(decibels, made[RATE : 60 * RATE].reshape(-1, 1_600))) < decibels(room)
    in_quiet = streamed(alone.stream(RATE), np.append(lead, speech), (8_000,))[len(lead) :]
    word, wanted = (each[: RATE * 6 // 10] for each in (made[60 * RATE :], in_quiet))
    ours, theirs = (pitch_track(each, tracker=pyworld.harvest) for each in (word, wanted))
    both = (ours > 0) & (theirs > 0)
    assert both.sum() > 20 and np.median(np.abs(semitones(ours[both], theirs[both]))) < 1
    assert decibels(word) == pytest.approx(decibels(wanted), abs=3)


@pytest.mark.parametrize("fault", [np.nan, np.inf, 1e30])
def test_a_faulty_block_does_not_spoil_later_ones(alone, speech, fault):
    speech = speech[: 4 * RATE]
    faulty = speech.copy()
    faulty[RATE : RATE + 160] = fault
    ours, plain = (streamed(alone.stream(RATE), x, (1_600,)) for x in (faulty, speech))
    assert np.isfinite(ours).all()
    assert distortion(ours[2 * RATE :], plain[2 * RATE :]) < 0.2  # voices differ by over 1


def test_a_flushed_stream_starts_afresh(alone, speech):
    stream = alone.stream(RATE)
    assert not stream.flush().any()
    np.testing.assert_array_equal(*(streamed(stream, speech[:RATE]) for _ in range(2)))


def test_a_reused_buffer_and_two_channels_are_read_rightly(alone, speech):
    stream, buffer, parts = alone.stream(RATE), np.empty((40, 2), np.float32), []
    for block in speech[:RATE].reshape(-1, 40):
        buffer[:] = block[:, None]
        parts.append(stream.process(buffer))
    whole = alone.stream(RATE).process(speech[:RATE])
    assert decibels(np.concatenate(parts) - whole) < decibels(whole) - 60


def test_what_a_stream_holds_does_not_grow(alone, speech):
    stream, sizes = alone.stream(44_100), []
    for _ in range(2):
        for block in np.split(np.resize(resample(speech, RATE, 44_100), 441_000), 200):
            stream.process(block)
        sizes.append(len(pickle.dumps(stream)))
    assert sizes[1] - sizes[0] < 10_000


def test_what_cannot_be_done_live_is_refused(alone):
    with pytest.raises(InputError, match="no fixed delay"):
        alone.stream(RATE, Controls(target_rate=True))
    with pytest.raises(InputError, match="strength"):
        alone.stream(RATE).controls = Controls(strength=2)
    with pytest.raises(InputError, match="int16"):
        alone.stream(RATE).process(np.zeros(9, np.int16))
    with pytest.raises(InputError, match="rate 100"):
        alone.stream(100)
