"""Compressed audio and video are read whole, by their content, on their own timeline."""

import contextlib
import functools
import io
import itertools
import socket

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from pipeline.audio import decoding
from pipeline.audio.files import cut, open_recording, read_samples
from pipeline.corpus.discovery import find_audio
from pipeline.errors import InputError
from tests.media import beeps, onsets_s, write_media
from tests.sounds import RATE, decibels

SECONDS, MARKS_S = 1.5, [0.4, 1.1]


def load(path):
    recording = open_recording(path)
    return read_samples(recording), recording.rate_hz


@functools.cache
def audio_encoders():
    codecs = []
    for name in sorted(av.codecs_available):
        with contextlib.suppress(ValueError):
            codecs.append(av.Codec(name, "w"))
    return {codec.name: codec for codec in codecs if codec.type == "audio"}


def containers():
    """Those that FFmpeg writes to one file, and also reads."""
    found = []
    for name in sorted(av.formats_available):
        with contextlib.suppress(ValueError):
            if not av.ContainerFormat(name, "w").no_file:
                found.append(name)
    return found


def plainly_decoded(path):
    """The first frame's time, the samples end to end, and their rate."""
    with av.open(io.BytesIO(path.read_bytes())) as media:
        frames, mono = list(media.decode(audio=0)), av.AudioResampler("flt", "mono")
        samples = [each.to_ndarray()[0] for frame in frames for each in mono.resample(frame)]
        return frames[0].time or 0, np.concatenate(samples), frames[0].sample_rate


def written(path, container, codec, start_s):
    """What the file plainly holds; None unless FFmpeg can write it and play it back rightly."""
    rates = audio_encoders()[codec].audio_rates or [44_100]
    rate = min(rates, key=lambda each: abs(each - 44_100))
    for layout in ("mono", "stereo"):
        with contextlib.suppress(av.FFmpegError, ValueError, IndexError, OSError):
            write_media(
                path,
                {start_s: beeps(MARKS_S, SECONDS, rate)},
                container,
                codec,
                rate,
                layout=layout,
            )
            first_s, samples, rate = plainly_decoded(path)
            if np.allclose(onsets_s(samples, rate), MARKS_S, atol=0.03):
                return first_s, len(samples) / rate
    return None


# FFmpeg writes these with false timestamps, which its own players follow too.
FALSE_CLOCKS = {("asf", "flac"), ("wtv", "flac"), ("oga", "flac"), ("ogg", "flac"), ("ogv", "flac")}
KEEP_A_LATE_START = {
    "3g2",
    "3gp",
    "asf",
    "f4v",
    "flv",
    "ipod",
    "matroska",
    "mov",
    "mp4",
    "nut",
    "webm",
}


def test_every_container_and_codec_keeps_its_length_and_timing(tmp_path):
    path, tried = tmp_path / "sound", set()
    for container in containers():
        codecs = av.open(io.BytesIO(), "w", container).supported_codecs & audio_encoders().keys()
        for start_s, codec in itertools.product((0, 0.7), sorted(codecs)):
            if (container, codec) in FALSE_CLOCKS or (start_s and (container, codec) not in tried):
                continue
            if not (plain := written(path, container, codec, start_s)):
                continue
            (samples, rate), case = load(path), f"{codec} in {container} from {start_s} s"
            lead_s = start_s * (container in KEEP_A_LATE_START)
            assert onsets_s(samples, rate) == pytest.approx(np.add(MARKS_S, lead_s), abs=0.03), case
            # An encoder pads its last frame, and not every container can say by how much.
            assert SECONDS - 0.03 < len(samples) / rate - lead_s < plain[1] + 0.03, case
            tried.add((container, codec))
    assert len(tried) > 200
    assert {("mp4", "aac"), ("mp3", "libmp3lame"), ("webm", "libopus"), ("mpegts", "mp2")} <= tried


@pytest.fixture(scope="module")
def speech(demo):
    return soundfile.read(demo / "john/test/both_01.flac", dtype="float32")[0]


@pytest.fixture(scope="module")
def recordings(speech, tmp_path_factory):
    folder, spans = tmp_path_factory.mktemp("media"), {0.3: speech, 5: np.tile(speech, 3)}
    forms = {"a.m4a": "aac", "a.mp3": "libmp3lame", "a.webm": "libopus", "a.flac": "flac"}
    found = [open_recording(write_media(folder / n, spans, codec=c)) for n, c in forms.items()]
    return [(each, read_samples(each)) for each in found]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 3), st.lists(st.tuples(st.floats(0, 17), st.floats(0, 6)), max_size=4))
def test_reading_from_any_position_equals_reading_from_the_start(recordings, number, spans):
    recording, whole = recordings[number]
    for start_s, length_s in spans:
        span = cut(recording, start_s, start_s + length_s)
        np.testing.assert_array_equal(
            read_samples(span), whole[span.first_sample :][: span.sample_count]
        )


def test_the_sentences_of_one_film_are_decoded_once(speech, tmp_path, monkeypatch):
    recording = open_recording(write_media(tmp_path / "a.m4a", {0: speech / 2}))
    opened, read = [], decoding.read
    monkeypatch.setattr(decoding, "read", lambda path: opened.append(path) or read(path))
    for start_s in np.arange(0, 3, 0.25):
        read_samples(recording, start_s, start_s + 0.2)
    assert len(opened) == 1


@pytest.mark.parametrize("container", ["mp4", "matroska", "mpegts"])
def test_a_videos_late_start_and_gap_are_kept(tmp_path, container):
    spans = {1.0: beeps([0.3], 1.024), 3.5: beeps([0.5], 1)}
    path = write_media(tmp_path / "a", spans, container, picture_s=5)
    assert onsets_s(*load(path)) == pytest.approx([1.3, 4.0], abs=0.03)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "libmp3lame"), ("a.ogg", None), ("a.opus", "libopus")]
)
def test_files_joined_end_to_end_are_read_whole(folder, speech, name, codec):
    parts = [folder.file(f"{k}{name}", b"") for k in range(2)]
    for part in parts:
        write_media(part, {0: speech}, codec=codec) if codec else soundfile.write(
            part, speech, RATE
        )
    samples, rate = load(folder.file(name, b"".join(part.read_bytes() for part in parts)))
    assert len(samples) / rate == pytest.approx(2 * len(speech) / RATE, abs=0.25)
    assert decibels(samples[len(samples) // 2 :]) == pytest.approx(decibels(speech), abs=1)


def test_an_mp3_without_a_length_header_is_read_whole(tmp_path, speech):
    sound = np.concatenate([speech, np.zeros(3 * RATE, np.float32), speech])
    soundfile.write(tmp_path / "a.mp3", sound, RATE, bitrate_mode="VARIABLE", compression_level=0.2)
    content = (tmp_path / "a.mp3").read_bytes()
    assert b"Xing" in content[:100]
    (tmp_path / "b.mp3").write_bytes(content.replace(b"Xing", bytes(4), 1))
    assert len(sound) <= len(load(tmp_path / "b.mp3")[0]) < len(sound) + 0.25 * RATE


def test_recordings_are_found_by_content_and_other_files_are_left(folder, speech, small_voice):
    wanted = {
        "really-webm.wav": "webm",
        "clip.m4v": "mp4",
        "no suffix": "ogg",
        "-odd: 1.dat": "matroska",
    }
    for name, container in wanted.items():
        write_media(folder.file(name, b""), {0: speech}, container, "libopus")
    folder.audio("wav.mp3", speech, format="WAV")
    folder.file("cut.m4a", b"not a voice memo")
    folder.file("her.voice", small_voice.read_bytes())
    folder.file("notes.md", "# Notes")
    folder.file("utf16.txt", "some words".encode("utf-16"))
    np.save(folder.path / "features.npy", np.random.default_rng(0).normal(size=50_000))
    Image.new("RGB", (9, 9)).save(folder.path / "cover.png")
    corpus = folder.read()
    assert {each.path.name for each in corpus.utterances} == {*wanted, "wav.mp3"}
    assert all(abs(each.duration_s - len(speech) / RATE) < 0.03 for each in corpus.utterances)
    assert [(each.name, "damaged" in each.reason) for each in corpus.dropped] == [("cut", True)]


def test_headerless_samples_are_not_taken_for_mp3(folder):
    content = (beeps(MARKS_S, SECONDS, 44_100) * 32_767).astype("<i2").tobytes()
    with pytest.raises(InputError, match="not audio"):
        load(folder.file("a.raw", content))


def test_a_silent_film_and_one_cut_short_are_named(tmp_path, speech):
    path = write_media(tmp_path / "a.mp4", {0: speech}, movflags="faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=r"a\.mp4: .*cut short"):
        load(path)
    with pytest.raises(InputError, match="has no sound track"):
        load(write_media(tmp_path / "b.mp4", {}, picture_s=1))


def test_a_playlist_opens_no_other_file_and_no_address(folder, speech, monkeypatch):
    private = write_media(folder.file("private.ts", b""), {0: speech}, "mpegts")
    monkeypatch.chdir(folder.path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        for place in (private.name, private, f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"):
            for content in (
                f"ffconcat version 1.0\nfile '{place}'\n",
                f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:4,\n{place}\n#EXT-X-ENDLIST\n",
            ):
                for name in ("a.mp4", "a.m3u8"):
                    with pytest.raises(InputError):
                        load(folder.file(name, content))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("name", "seconds"),
    [
        *[("no-length-header.mp3", 8.1), ("joined.mp3", 5.5), ("chained.ogg", 5.5)],
        *[("really-webm.wav", 7.1), ("clip.m4v", 7.1)],
        *[("two-microphones.flac", 9.9), ("dead-channel-offset.flac", 7.1)],
    ],
)
def test_real_files_are_read_whole_and_heard_in_both_halves(shared, name, seconds):
    assert shared / "faults/audio" / name in find_audio(shared / "faults/audio").values()
    samples, rate = load(shared / "faults/audio" / name)
    assert len(samples) / rate == pytest.approx(seconds, abs=0.1)
    first, second = (decibels(half - half.mean()) for half in np.array_split(samples, 2))
    assert abs(first - second) < 8 and first > -45
