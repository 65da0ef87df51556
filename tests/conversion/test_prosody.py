"""The output's melody and timing: the target's manner, with the source's meaning."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

from pipeline import Controls, Reading, Voice, read_corpus, train
from pipeline.audio.files import read_samples
from pipeline.conversion import contour
from pipeline.features import world
from tests.conversion.voices import carrying
from tests.sounds import RATE, decibels, pitch_track, respoken, semitones

MAJOR_SCALE = np.array([0, 2, 4, 5, 7, 9, 11, 12])


def taught(corpus, folder, **changes):
    """A voice from the target alone, respoken."""
    folder.mkdir()
    for each in read_corpus(corpus, Reading()).utterances:
        samples = world.low_band(read_samples(each), each.rate_hz)
        soundfile.write(folder / f"{each.path.stem}.wav", respoken(samples, **changes), RATE)
    return train(trg=folder)


def ending_by(change):
    """A level melody that moves by so many semitones over its last 0.4 s of voice."""

    def melody(f0_hz):
        left = np.cumsum(f0_hz[::-1] > 0)[::-1]
        return np.median(f0_hz[f0_hz > 0]) * 2 ** (np.interp(left, (0, 40), (change, 0)) / 12)

    return melody


def voiced_semitones(samples):
    f0_hz = pitch_track(samples)
    return semitones(f0_hz[f0_hz > 0], np.median(f0_hz[f0_hz > 0]))


def ending(samples):
    return np.median(voiced_semitones(samples)[-12:])


@pytest.fixture(scope="module")
def falling_voice(small_pair, tmp_path_factory):
    """Its speaker ends every sentence with a deep fall, and otherwise sways slowly."""

    def melody(f0_hz):
        return ending_by(-8)(f0_hz) * 2 ** (np.sin(np.arange(len(f0_hz)) / 40) / 5)

    return taught(small_pair[1], tmp_path_factory.mktemp("falling") / "her", melody=melody)


@pytest.mark.parametrize("name", ["voice", "alone", "falling_voice"])
def test_a_rising_question_still_rises(name, held_out, request):
    voice = request.getfixturevalue(name)
    for sentence in held_out[0]:
        asked, stated = (voice.convert(respoken(sentence, ending_by(n)), RATE) for n in (7, -3))
        assert ending(asked) > 3
        assert ending(stated) < -1


def test_a_statement_ends_as_the_targets_do(falling_voice, held_out):
    def mean_ending(**controls):
        level = (respoken(sentence, ending_by(-1)) for sentence in held_out[0])
        return np.mean(
            [ending(falling_voice.convert(x, RATE, Controls(**controls))) for x in level]
        )

    own, half, targets = (mean_ending(intonation=share) for share in (0, 0.5, 1))
    assert targets < own - 0.4
    assert half == pytest.approx((own + targets) / 2, abs=0.3)


def test_an_accent_survives(alone, held_out):
    def accented(f0_hz):
        place = np.cumsum(f0_hz > 0) - np.sum(f0_hz > 0) / 2
        return np.median(f0_hz[f0_hz > 0]) * 2 ** (0.5 * np.exp(-((place / 12) ** 2)))

    for sentence in held_out[0]:
        melody = voiced_semitones(alone.convert(respoken(sentence, accented), RATE))
        assert melody[len(melody) // 2 - 8 :][:16].mean() > 2.5


def test_each_time_scale_takes_the_targets_range(short_pair, speech, tmp_path):
    """Two targets have the same spread of pitch: one by the syllable, and one by the phrase."""

    def quick_share(period):
        def melody(f0_hz):
            return 200 * 2 ** (np.sin(2 * np.pi * np.arange(len(f0_hz)) / period) / 5)

        voice = taught(short_pair[1], tmp_path / str(period), melody=melody)
        melody = voiced_semitones(voice.convert(speech, RATE))
        return np.median(np.abs(melody[8:] - melody[:-8])) / np.median(np.abs(melody))

    assert quick_share(30) > 1.3 * quick_share(250)


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("shift", [0, 5])
def test_a_sung_scale_stays_in_tune_with_the_pitch_kept(voice, speech, live, shift):
    notes_hz = 131 * 2 ** (MAJOR_SCALE / 12)
    held = np.arange(len(speech) // 160 + 1) // 20 % len(notes_hz)  # the note of each frame
    song = respoken(
        speech, lambda f0_hz: notes_hz[held], lambda voiced: np.arange(len(voiced)).repeat(4)
    )
    held = held.repeat(4)
    controls = Controls(pitch_shift_semitones=shift, keep_pitch=True)
    if live:
        stream = voice.stream(RATE, controls)
        made = np.append(stream.process(song), stream.flush())[stream.delay_samples :]
    else:
        made = voice.convert(song, RATE, controls)
    f0_hz = pitch_track(made)[: len(held)]
    sung_hz = [np.median(f0_hz[(held == note) & (f0_hz > 0)]) for note in range(len(notes_hz))]
    np.testing.assert_allclose(semitones(sung_hz, notes_hz), shift, atol=0.1)


def test_the_target_rate_has_the_targets_length_for_each_sound(short_pair, speech, tmp_path):
    """One target draws out its voiced sounds, and the other its voiceless ones."""

    def voiced_per_voiceless(drawn_out):
        def frames(voiced):
            ends = np.cumsum(np.where(voiced == drawn_out, 1.6, 1))
            return np.searchsorted(ends, np.arange(ends[-1]))

        voice = taught(short_pair[1], tmp_path / str(drawn_out), frames=frames)
        voiced = pitch_track(voice.convert(speech, RATE, Controls(target_rate=True))) > 0
        return voiced.sum() / (~voiced).sum()

    assert voiced_per_voiceless(True) > 1.1 * voiced_per_voiceless(False)


def test_a_contours_scales_are_differences_of_plain_weighted_means():
    random = np.random.default_rng(0)
    octaves, voiced = random.normal(0, 0.2, 200), random.random(200) < 0.7
    rows = contour.rows_of(octaves, voiced, np.ones(200), np.zeros(200))
    scales = contour.decompose(np.pad(rows, ((contour.REACH, contour.REACH), (0, 0)))).scales
    for frame in np.flatnonzero(voiced)[::10]:
        lags = np.arange(200) - frame
        bells = [np.exp(-0.5 * (lags / sigma) ** 2) for sigma in contour.SCALE_LIMITS_FRAMES]
        means = [np.average(octaves, weights=voiced * bell) for bell in bells]
        np.testing.assert_allclose(scales[frame], -np.diff([octaves[frame], *means, 0]), atol=1e-3)


def level_steps_db(samples):
    """The usual change in level from one loud 10 ms to the next."""
    levels_db = 10 * np.log10(np.convolve(samples**2, np.hanning(320))[::160] + 1e-12)
    return np.abs(np.diff(levels_db))[levels_db[1:] > levels_db.max() - 20].mean()


def test_the_attack_steepens_steps_in_level_and_is_saved(voice, speech, tmp_path):
    voice = carrying(voice, level_share=0)  # or the input's own steps would hide part of it
    voice.save(tmp_path / "saved.voice")
    blunt = replace(voice, model=replace(voice.model, attack=0))
    steep, plain = (v.convert(speech, RATE) for v in (Voice.load(tmp_path / "saved.voice"), blunt))
    assert level_steps_db(steep) > 1.03 * level_steps_db(plain)
    assert decibels(steep) == pytest.approx(decibels(plain), abs=0.5)
