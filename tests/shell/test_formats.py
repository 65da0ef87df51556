"""hmmvc convert gives back the file that was asked for."""

from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

from pipeline.audio.files import open_recording, read_samples
from pipeline.audio.resampling import resample
from pipeline.errors import InputError
from tests.media import onsets_s, picture_packets, write_media
from tests.sounds import RATE, decibels, vowel


@pytest.fixture
def convert(hmmvc, target_only_voice):
    return lambda *arguments: hmmvc("convert", target_only_voice, *arguments)


def heard(path):
    recording = open_recording(Path(path))
    return resample(read_samples(recording), recording.rate_hz, RATE)


def tags(path):
    with av.open(path) as media:
        found = media.metadata | media.streams.audio[0].metadata
        return media.streams.audio[0].codec.canonical_name, {k.lower(): v for k, v in found.items()}


@pytest.mark.parametrize("rate", [RATE, 44_100, 96_000])
def test_one_input_gives_the_named_file_which_says_what_it_is(convert, clip, contents, rate):
    soundfile.write(
        "take.wav", resample(soundfile.read(clip("a.wav", seconds=2))[0], RATE, rate), rate
    )
    codecs = {
        "wav": "pcm_s16le",
        "flac": "flac",
        "ogg": "vorbis",
        "MP3": "mp3",
        "opus": "opus",
        "m4a": "aac",
    }
    for suffix, codec in codecs.items():
        assert f"Listen: out/her.{suffix}" in convert("take.wav", "-o", f"out/her.{suffix}")
        found, metadata = tags(f"out/her.{suffix}")
        assert (found, metadata["title"]) == (codec, "Converted speech")
        plain, made = heard("out/her.wav"), heard(f"out/her.{suffix}")
        assert abs(len(made) - len(plain)) < 0.07 * RATE
        assert decibels(made[: len(plain)] - plain[: len(made)]) < decibels(plain) - 10
    assert len(contents("out")) == len(codecs)


def test_a_named_file_is_never_the_input_or_another_of_the_users(convert, clip):
    before = [clip(name).read_bytes() for name in ("a.wav", "mine.flac")]
    with pytest.raises(InputError, match="among the inputs"):
        convert("a.wav", "-o", "a.wav", "--overwrite")
    with pytest.raises(InputError, match="already exists"):
        convert("a.wav", "-o", "mine.flac")
    assert [Path(name).read_bytes() for name in ("a.wav", "mine.flac")] == before


def test_a_batch_takes_a_format_and_keeps_its_videos_by_default(convert, clip, contents):
    speech = soundfile.read(clip("in/a.wav"), dtype="float32")[0]
    write_media("in/b.MOV", {0: speech}, picture_s=1)
    write_media("in/c.avi", {0: speech}, codec="pcm_s16le", picture_s=1)
    write_media("in/d.m4v", {0: speech}, "mp4")
    convert("in", "-o", "usual")
    convert("in", "-o", "v1.2", "--format", "MP3")
    assert list(contents("usual")) == ["a.wav", "b.mov", "c.mkv", "d.wav"]
    assert list(contents("v1.2")) == ["a.mp3", "b.mp3", "c.mp3", "d.mp3"]
    with pytest.raises(InputError, match="2 of 4 could not"):
        convert("in", "-o", "slower", "--target-rate")


@pytest.mark.parametrize(
    ("name", "container", "codec"),
    [("a.mp4", "mp4", "aac"), ("a.webm", "webm", "libopus"), ("a.ts", "mpegts", "mp2")],
)
def test_a_video_keeps_its_picture_and_the_sound_stays_in_step(
    convert, monkeypatch, name, container, codec
):
    monkeypatch.setenv("PATH", "")
    burst = np.pad(vowel(np.geomspace(150, 110, 4_800), 0.3), (8_000, 7_680))
    write_media(name, {0.6: burst, 4.1: burst, 9: burst}, container, codec, picture_s=11)
    convert(name, "-o", "out")
    made = next(Path("out").glob("a.*"))
    assert made.suffix == {"a.ts": ".mkv"}.get(name, name[1:])
    assert tags(made)[1]["title"] == "Converted speech"
    (times_s, packets), (own_times_s, own) = (
        zip(*picture_packets(p), strict=True) for p in (made, name)
    )
    assert packets == own
    assert np.subtract(times_s, times_s[0]) == pytest.approx(
        np.subtract(own_times_s, own_times_s[0])
    )
    assert onsets_s(heard(made), RATE, share=0.01) - times_s[0] == pytest.approx(
        [1.1, 4.6, 9.5], abs=0.03
    )


def test_a_second_sound_track_is_left_out_and_named_and_a_rotation_is_kept(convert, clip):
    write_media("one.mp4", {0: soundfile.read(clip("a.wav"), dtype="float32")[0]}, picture_s=1)
    with av.open("one.mp4") as source, av.open("two.mp4", "w") as output:
        video, *sounds = map(output.add_stream_from_template, [*source.streams, source.streams[1]])
        video.set_display_rotation(90)
        for twin in (video, *sounds):
            source.seek(0)
            for packet in [each for each in source.demux(**{twin.type: 0}) if each.size]:
                packet.stream = twin
                output.mux(packet)
    assert "Left out of new.mp4: 1 other sound track" in convert("two.mp4", "-o", "new.mp4")
    with av.open("new.mp4") as media:
        assert len(media.streams.audio) == 1
        assert next(media.decode(video=0)).rotation == 90


def test_a_channel_can_be_chosen(convert, clip):
    speech = soundfile.read(clip("a.wav", seconds=2))[0]
    soundfile.write("two.wav", np.column_stack([np.roll(speech, RATE), speech]), RATE)
    convert("a.wav", "-o", "plain.wav")
    convert("two.wav", "-o", "second.wav", "--channel", "2")
    np.testing.assert_array_equal(heard("second.wav"), heard("plain.wav"))


def test_a_film_with_subtitles_is_a_corpus_and_the_command_ends_cleanly(start, clip):
    speech = soundfile.read(clip("a.wav", seconds=3), dtype="float32")[0]
    write_media("film.mp4", {0: speech}, picture_s=3)
    Path("film.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nThe kettle\n")
    printed, errors = start("check", "film.mp4").communicate()
    assert "from timed .srt files" in printed
    assert not errors
