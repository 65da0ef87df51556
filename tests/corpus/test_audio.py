import subprocess
import sys

import numpy as np
import pytest
import soundfile

from pipeline import limits
from pipeline.audio import files as audio
from pipeline.audio.files import read_blocks, read_samples
from pipeline.audio.resampling import resample
from pipeline.audio.writing import TAGS, write_converted
from pipeline.corpus.reading import open_utterance
from pipeline.errors import InputError


@pytest.fixture
def speech(demo):
    clips = sorted((demo / "john/test").glob("*.flac"))[:3]
    return np.concatenate([soundfile.read(clip, dtype="float32")[0] for clip in clips])


def load(path):
    return read_samples(open_utterance(path, "a"))


def error_db(samples, reference):
    return 10 * np.log10(np.sum((samples - reference) ** 2) / np.sum(reference**2) + 1e-20)


def test_every_wav_form_holds_the_same_speech(shared):
    forms = shared / "corpora/formats/audio"
    plain = load(forms / "clb_plain.wav")
    for path in forms.iterdir():
        utterance = open_utterance(path, path.stem)
        samples = resample(read_samples(utterance), utterance.rate_hz, 16_000)
        assert error_db(samples, plain) < -20, path


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0.001, 1), (1, -1), (0, 0, 1, 0, 0, 0)])
def test_dead_or_inverted_channels_do_not_change_the_speech(folder, speech, gains):
    path = folder.audio("a.wav", np.outer(speech, gains), subtype="FLOAT")
    np.testing.assert_array_equal(load(path), speech)


def test_two_talkers_on_two_microphones_are_both_heard(folder, speech):
    first, second = np.zeros((2, 2 * len(speech)), np.float32)
    first[: len(speech)], second[len(speech) :] = speech, 0.05 * speech
    path = folder.audio("a.wav", np.column_stack([first, second - 0.001 * first]), subtype="FLOAT")
    assert error_db(load(path), (first + second) / 2) < -50
    assert error_db(load(path)[len(speech) :], second[len(speech) :] / 2) < -50
    np.testing.assert_array_equal(read_samples(open_utterance(path, "a", channel=1)), first)
    with pytest.raises(InputError, match="has no channel 3; give --channel from 1 to 2"):
        open_utterance(path, "a", channel=3)


@pytest.mark.parametrize("hum", [0, 0.2])
def test_a_dead_channel_with_an_offset_or_hum_leaves_the_speech(folder, speech, hum):
    dead = 0.5 + hum * np.sin(np.arange(len(speech)) / 40)
    path = folder.audio("a.wav", np.column_stack([dead, 0.1 * speech]), subtype="FLOAT")
    np.testing.assert_allclose(load(path), 0.1 * speech, atol=1e-7)


def test_live_channels_are_averaged(folder, speech):
    path = folder.audio("a.wav", np.outer(speech, (1, 0.5)), subtype="FLOAT")
    np.testing.assert_allclose(load(path), 0.75 * speech, atol=1e-6)


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg", "aiff"])
def test_blocks_and_spans_equal_one_whole_read(folder, speech, suffix):
    path = folder.audio(f"a.{suffix}", speech)
    whole = soundfile.read(path, dtype="float32")[0]
    utterance = open_utterance(path, "a")
    blocks = list(read_blocks(utterance))
    assert len(blocks) > 1 and max(map(len, blocks)) == audio.BLOCK_SAMPLES
    assert error_db(np.concatenate(blocks)[: len(whole)], whole) < -60
    span = read_samples(audio.cut(utterance, 1, 9), 1.5, 3)
    assert error_db(span, whole[40_000:64_000]) < -60


def test_stray_non_finite_samples_become_zero_and_many_are_refused(folder, speech):
    speech[[5000, 90_000]] = np.nan, np.inf
    samples = load(folder.audio("a.wav", speech, subtype="FLOAT"))
    np.testing.assert_array_equal(samples, np.nan_to_num(speech, posinf=0))
    speech[:8000] = np.nan
    with pytest.raises(InputError, match=r"b\.wav: has 8001 NaN"):
        load(folder.audio("b.wav", speech, subtype="FLOAT"))


@pytest.mark.parametrize("suffix", ["wav", "flac", "aiff"])
def test_a_truncated_file_is_named(folder, speech, suffix):
    path = folder.audio(f"a.{suffix}", speech)
    path.write_bytes(path.read_bytes()[:50_000])
    with pytest.raises(InputError, match=rf"a\.{suffix}: .*cut short"):
        open_utterance(path, "a")


def test_a_streamed_wav_of_undeclared_length_is_whole(folder, speech):
    path = folder.audio("a.wav", speech)
    content = path.read_bytes()
    path.write_bytes(content[:40] + b"\xff" * 4 + content[44:])
    assert len(load(path)) == len(speech)


@pytest.mark.parametrize("declared", [0, 32_000])
@pytest.mark.parametrize("lead", [0, 40_000])
def test_a_wav_that_declares_too_little_is_whole(folder, speech, declared, lead):
    path = folder.audio("a.wav", np.append(np.zeros(lead), speech))
    content, whole = path.read_bytes(), load(path)
    path.write_bytes(content[:40] + declared.to_bytes(4, "little") + content[44:])
    np.testing.assert_array_equal(load(path), whole)


def test_a_chunk_after_the_sound_is_not_played(folder, speech):
    path = folder.audio("a.wav", speech)
    path.write_bytes(path.read_bytes() + b"iXML" + (9_000).to_bytes(4, "little") + b"x" * 9_000)
    assert len(load(path)) == len(speech)


def test_silence_and_tiny_clips_open(folder):
    assert len(load(folder.audio("a.wav", np.zeros(160)))) == 160


def test_limits_are_refused(folder, monkeypatch):
    with pytest.raises(InputError, match="rate of 100 Hz"):
        load(folder.audio("a.wav", rate=100))
    with pytest.raises(InputError, match="33 channels"):
        load(folder.audio("b.wav", np.zeros((10, 33))))
    with pytest.raises(InputError, match="beyond full scale"):
        load(folder.audio("c.wav", np.full(10, 1e30), subtype="FLOAT"))
    monkeypatch.setattr(limits, "MAX_FILE_HOURS", 1 / 3600)
    with pytest.raises(InputError, match="split it"):
        load(folder.audio("d.wav", seconds=2))


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT"])
def test_output_keeps_rate_and_depth_and_says_what_it_is(folder, speech, subtype):
    like = open_utterance(folder.audio("a.wav", speech, 48_000, subtype=subtype), "a")
    write_converted(folder.path / "out.part", read_blocks(like), like)
    with soundfile.SoundFile(folder.path / "out.part") as sound:
        assert (sound.format, sound.samplerate, sound.subtype) == ("WAV", 48_000, subtype)
        assert (sound.title, sound.comment) == tuple(TAGS.values())
        np.testing.assert_allclose(sound.read(), read_samples(like), atol=1e-4)


def test_audio_imports_no_heavy_library():
    code = "import sys, pipeline.audio.files; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "numba", "av", "librosa"} & set(modules)
