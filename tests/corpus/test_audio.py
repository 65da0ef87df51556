import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from pipeline import limits
from pipeline.audio import files as audio
from pipeline.audio.files import read_blocks, read_samples
from pipeline.audio.resampling import resample
from pipeline.corpus.reading import open_utterance
from pipeline.errors import InputError

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")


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
    np.testing.assert_allclose(np.concatenate(blocks), whole, atol=1e-6)
    span = read_samples(audio.cut(utterance, 1, 9), 1.5, 3)
    assert error_db(span, whole[40_000:64_000]) < -60


@needs_ffmpeg
@pytest.mark.parametrize("name", ["-memo.m4a", "it's: a video.mp4"])
def test_containers_are_decoded(folder, speech, name):
    picture = ["-f", "lavfi", "-i", "color=s=16x16:d=1", "-c:v", "mpeg4"] * name.endswith("mp4")
    source = folder.audio("a.wav", speech)
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", source, *picture, folder.path / name], check=True
    )
    assert error_db(load(folder.path / name)[: len(speech)], speech) < -15


@needs_ffmpeg
def test_a_damaged_container_is_named(folder):
    with pytest.raises(InputError, match=r"a\.m4a: has no sound"):
        load(folder.file("a.m4a", b"not a voice memo"))


def test_a_missing_decoder_is_named_with_how_to_get_it(folder, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=r"memo\.m4a: needs ffmpeg.*install ffmpeg"):
        load(folder.file("memo.m4a", b"anything"))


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
    audio.write_converted(folder.path / "out.part", read_blocks(like), like, "Not a real recording")
    with soundfile.SoundFile(folder.path / "out.part") as sound:
        assert (sound.format, sound.samplerate, sound.subtype) == ("WAV", 48_000, subtype)
        assert (sound.title, sound.comment) == ("Converted speech", "Not a real recording")
        np.testing.assert_allclose(sound.read(), read_samples(like), atol=1e-4)


def test_audio_imports_no_heavy_library():
    code = "import sys, pipeline.audio.files; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "numba", "joblib", "librosa"} & set(modules)
