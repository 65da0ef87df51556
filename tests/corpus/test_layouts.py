"""Standard corpora, subtitles, and transcripts that say more than was spoken."""

import numpy as np
import pytest
import soundfile

from pipeline import InputError, Reading, load_speaker, read_corpus
from pipeline.audio.files import read_samples
from pipeline.corpus.records import SECOND_MICROPHONE
from tests.sounds import RATE, decibels, noise


@pytest.mark.parametrize(
    "names",
    [
        ["19/198/19_198_000000_000001.wav", "26/495/26_495_000004_000000.wav"],
        ["19_198_000000_000001.wav", "26_495_000004_000000.wav"],
        ["audio/19/10388/19_10388_000000.flac", "audio/26/77/26_77_000012.flac"],
        ["19/198/19-198-0001.flac", "26/495/26-495-0000.flac"],
    ],
)
def test_the_speakers_of_audiobook_corpora_are_told_apart(folder, names):
    paths = [folder.audio(name) for name in names]
    with pytest.raises(InputError, match=r"2 speakers.*19 \(1 file\), 26 \(1 file\)"):
        folder.read()
    assert [each.path for each in folder.read(speaker="26").utterances] == paths[1:]


def test_dated_names_are_no_speakers(folder):
    for name in ("2024_05_120000.wav", "2025_06_130000.wav"):
        folder.audio(name)
    assert len(folder.read().utterances) == 2


def test_kaldis_lists_give_each_file_its_text_and_speaker(folder):
    for name in "abc":
        folder.audio(f"audio/{name}.wav")
    folder.file(
        "data/train/wav.scp",
        f"a ../../audio/b.wav\nb {folder.path}/audio/a.wav\nc\taudio/c.wav\nd gone.wav\n",
    )
    folder.file("data/train/text", "a said in b\nb said in a\nc another voice\n")
    folder.file("data/train/utt2spk", "a ann\nb ann\n\nc bob\nd ann\n")
    for within in ("", "data/train"):
        with pytest.raises(InputError, match="2 speakers"):
            folder.read(within)
        corpus = folder.read(within, speaker="ann")
        assert {u.path.stem: u.text for u in corpus.utterances} == {
            "a": "said in a",
            "b": "said in b",
        }
        assert corpus.texts_without_audio == ("d",)


def test_kaldis_segments_cut_a_recording(folder):
    folder.audio("talk.wav", seconds=4)
    folder.file("wav.scp", "rec talk.wav\n")
    folder.file("segments", "u2 rec 2.5 -1\nu1 rec 0.5 1.0\nu3 rec 1.0 2.0\n")
    folder.file("text", "u1 first\nu2 last\nu3 between\n")
    folder.file("utt2spk", "u1 ann\nu2 ann\nu3 bob\n")
    spans = [
        (u.first_sample / RATE, u.duration_s, u.text) for u in folder.read(speaker="ann").utterances
    ]
    assert spans == [(0.5, 0.5, "first"), (2.5, 1.5, "last")]
    folder.file("segments", "u1 rec soon 1.0\n")
    with pytest.raises(InputError, match="segments: 'u1' needs"):
        folder.read()


def test_a_command_in_wav_scp_is_never_run(folder):
    folder.audio("a.wav")
    folder.file("wav.scp", f"a touch '{folder.path}/ran' |\n")
    with pytest.raises(InputError, match=r"wav\.scp: 'a' is a command"):
        folder.read()
    assert not (folder.path / "ran").exists()


def test_the_pools_learners_are_125_speakers(shared):
    with pytest.raises(InputError, match="holds 125 speakers"):
        read_corpus(shared / "pool/speechocean762", Reading())
    corpus = read_corpus(shared / "pool/speechocean762", Reading(speaker="0001"))
    assert [u.text for u in corpus.utterances][:2] == ["WE CALL IT BEAR", "ZERO THREE FIVE ONE"]


def test_timit_has_sentences_and_speakers(folder):
    for speaker in ("DR1/FCJF0", "DR2/MDAB0"):
        folder.audio(f"{speaker}/SA1.WAV", format="NIST")
        folder.file(f"{speaker}/SA1.TXT", "0 46797 She had 2 suits.\n")
    assert folder.texts(speaker="FCJF0") == {"DR1/FCJF0/SA1": "She had 2 suits."}
    with pytest.raises(InputError, match="2 speakers"):
        folder.read()


def test_one_of_vctks_two_microphones_is_used(folder):
    for name in ("001_mic1", "001_mic2", "002_mic2"):
        folder.audio(f"wav48/p225/p225_{name}.flac")
    corpus = folder.read()
    assert [each.path.stem for each in corpus.utterances] == ["p225_001_mic1", "p225_002_mic2"]
    assert [each.reason for each in corpus.dropped] == [SECOND_MICROPHONE]


SUBTITLES = {
    "a.srt": "1\n00:00:00,500 --> 00:00:01,500\nOne <i>fine</i>\nday.\n\n"
    "2\n00:00:02,000 --> 00:00:03,000\nTom & 3\n",
    "a.SRT": "\ufeff1\r\n0:00:00.5 --> 0:00:01.5\r\n{\\an8}JOHN: One fine day.\r\n"
    "2\r\n0:00:02 --> 0:00:09\r\nTom & 3",
    "a.vtt": "WEBVTT\n\nNOTE a remark\n\nintro\n00:00.500 --> 00:01.500 align:start\n"
    "<v Ann>One fine day.\n\n"
    "00:02.000 --> 00:03.000\nTom &amp; 3\n",
    "a.en.vtt": "WEBVTT\nKind: captions\n\n00:00.500 --> 00:01.500\n \n"
    "One<00:00.900><c> fine</c><c> day.</c>\n\n"
    "00:01.500 --> 00:02.000\nOne fine day.\n \n\n"
    "00:02.000 --> 00:03.000\nOne fine day.\nTom<c> & 3</c>\n",
}


@pytest.mark.parametrize("name", SUBTITLES)
def test_subtitles_are_timed_sentences(folder, name):
    folder.audio("a.wav", seconds=3)
    folder.file(name, SUBTITLES[name])
    folder.file("a.de.srt", "1\n00:00:00,000 --> 00:00:01,000\nEines Tages\n")
    spans = [(u.first_sample / RATE, u.duration_s, u.text) for u in folder.read().utterances]
    assert spans == [(0.5, 1, "One fine day."), (2, 1, "Tom & 3")]


def test_subtitles_name_speakers_and_may_overlap(folder):
    folder.audio("a.wav", seconds=4)
    cues = [
        "00:00.000 --> 00:01.500\n<v Ann>One",
        "00:01.000 --> 00:02.000\nTwo",
        "00:02.000 --> 00:03.000\nBOB: Three",
    ]
    folder.file("a.vtt", "\n\n".join(["WEBVTT", *cues]))
    with pytest.raises(InputError, match="2 speakers"):
        folder.read()
    assert [(u.duration_s, u.text) for u in folder.read(speaker="Ann").utterances] == [
        (1, "One"),
        (1, "Two"),
    ]
    folder.file("a.vtt", "WEBVTT\n\nsoon --> later\nOne")
    with pytest.raises(InputError, match=r"a\.vtt: has a cue without times"):
        folder.read()


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("JOHN: Go on.\nJOHN: Now: stop.", "Go on. Now: stop."),
        ("Dr. Lee: Go on.\nSpeaker 2: No.", "Go on. No."),
        ("MRS. SMITH (off): Go on.", "Go on."),
        ("Remember: go on.", "Remember: go on."),
        ("HE SAID: GO ON", "HE SAID: GO ON"),
        ("At 10:30 we left.\nAt 11:30 we came.", "At 10:30 we left. At 11:30 we came."),
    ],
)
def test_a_speakers_label_is_not_speech(folder, written, spoken):
    folder.audio("a.wav")
    folder.file("a.txt", written)
    assert folder.texts() == {"a": spoken}


def test_a_speakers_tier_finds_its_own_channel(folder):
    ann, bob = np.zeros((2, 4 * RATE))
    ann[: 3 * RATE // 2], bob[RATE : 5 * RATE // 2] = noise(1.5), 0.1 * noise(1.5)[::-1]
    folder.audio("a.wav", np.column_stack([ann + 0.1 * bob, bob + 0.01 * ann]), subtype="FLOAT")
    folder.textgrid(
        "a.TextGrid", {"Ann": [(0, 1.5, "so I said")], "Bob": [(1, 2.5, "did you now")]}, 4
    )
    for speaker, own in [("Ann", ann[: 3 * RATE // 2]), ("Bob", bob[RATE : 5 * RATE // 2])]:
        assert (
            decibels(read_samples(*folder.read(speaker=speaker).utterances) - own)
            < decibels(own) - 15
        )
    assert folder.read(speaker="Bob", channel=1).utterances[0].channel_gains == (1, 0)


@pytest.mark.parametrize("hiss", [0, 1e-3])
def test_words_stay_in_place_around_a_long_pause(demo, tmp_path, hiss):
    clips = sorted((demo / "john/train").glob("*.flac"))[:8]
    parts = [
        np.pad(soundfile.read(clip)[0], (0, (33 if k == 3 else 3) * RATE))
        for k, clip in enumerate(clips)
    ]
    whole, texts = np.concatenate(parts), [clip.with_suffix(".txt").read_text() for clip in clips]
    soundfile.write(tmp_path / "a.flac", whole + noise(len(whole) / RATE, hiss), RATE)
    (tmp_path / "a.txt").write_text(" ".join(texts))
    speaker = load_speaker(tmp_path)
    alignment = speaker.alignments[0]
    spoken = alignment.word_of_phone >= 0
    by_time = np.searchsorted(
        np.cumsum([len(part) / 160 for part in parts]) - 150, alignment.edges[:-1][spoken]
    )
    by_text = np.searchsorted(
        np.cumsum([len(t.split()) for t in texts]), alignment.word_of_phone[spoken], "right"
    )
    np.testing.assert_array_equal(by_time, by_text)
    assert alignment.edges[-1] == len(alignment.positions) == len(speaker.features[0].mfcc)
    assert not speaker.scores[0].flags


def test_the_real_faults_of_text_are_mended(shared):
    faults = shared / "faults/text"
    assert [
        len(u.text.split()) for u in read_corpus(faults / "subtitles", Reading()).utterances
    ] == [11, 12, 8]

    paused = load_speaker(faults / "long-pause")
    alignment = paused.alignments[0]
    start = alignment.edges[:-1][alignment.word_of_phone == alignment.words.index("Churchill")][0]
    assert start / 100 == pytest.approx(19.5, abs=0.2) and not paused.scores[0].flags

    labelled = load_speaker(faults / "labels")
    assert len(labelled.alignments[0].words) == 31 and not any(labelled.scores[0].excluded)

    (bob,) = read_corpus(faults / "channels", Reading(speaker="Bob")).utterances
    both = soundfile.read(bob.path)[0][bob.first_sample :][: bob.sample_count]
    assert decibels(read_samples(bob)) == pytest.approx(max(map(decibels, both.T)), abs=0.1)
