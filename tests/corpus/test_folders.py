import os
import sys

import numpy as np
import pytest

from pipeline import limits
from pipeline.corpus.discovery import find_audio
from pipeline.errors import InputError
from pipeline.outputs import OutputFolder


def test_junk_is_ignored_unreadable_files_are_named_and_the_rest_is_used(folder):
    for junk in (".DS_Store", "._a.wav", "__MACOSX/a.wav", "README.txt", "prices.csv"):
        folder.file(junk, b"\x00\x05\xff junk")
    folder.file("empty.wav", b"")
    folder.audio("header.wav", np.zeros(0))
    for stem, name in {"B": "B.WAV", "a.v2": "a.v2.wav", "a": "a.wav"}.items():
        folder.audio(name)
        folder.file(f"{stem}.TXT", f"this is {stem}")
    corpus = folder.read()
    assert folder.texts() == {name: f"this is {name}" for name in ("B", "a.v2", "a")}
    assert [dropped.name for dropped in corpus.dropped] == ["empty", "header"]
    assert corpus.texts_without_audio == ()


def test_names_stay_apart_even_where_case_is_ignored(folder):
    for name in (
        "one/take.wav",
        "two/take.wav",
        "take.wav",
        "take.flac",
        "take.wav.wav",
        "Take.wav",
    ):
        folder.audio(name)
    names = find_audio(folder.path)
    assert {"one/take", "two/take", "take.flac"} < set(names)
    assert len({name.lower() for name in names}) == len(list(folder.path.rglob("*.*")))


def test_equal_names_in_two_folders_keep_their_own_texts(folder):
    for name in ("one", "two", "three"):
        folder.audio(f"{name}/take.wav")
    folder.file("one/take.txt", "first")
    folder.file("two/metadata.csv", "take|second")
    assert folder.texts() == {"one/take": "first", "two/take": "second", "three/take": None}


def test_a_text_that_fits_two_recordings_is_refused(folder):
    folder.audio("one/take.wav")
    folder.audio("two/take.wav")
    folder.file("metadata.csv", "take|which")
    with pytest.raises(InputError, match="'take' could be the recording in"):
        folder.read()
    folder.file("metadata.csv", "one\\take.wav|first\n/elsewhere/two/take|second")
    assert folder.texts() == {"one/take": "first", "two/take": "second"}


def test_every_second_is_used_or_dropped_with_a_reason(folder):
    folder.audio("quiet.wav", 10 ** (-45 / 20) * np.sin(np.arange(16_000)))
    folder.audio("short.wav", seconds=0.3, rate=8_000)
    folder.audio("tiny.wav", seconds=0.01, rate=44_100)
    folder.audio("zeros.wav", np.zeros(32_000))
    corpus = folder.read()
    assert {one.name: one.duration_s for one in corpus.utterances} == {"quiet": 1, "short": 0.3}
    assert [(one.name, one.duration_s, one.reason) for one in corpus.dropped] == [
        ("tiny", 0.01, "is shorter than 0.1 s"),
        ("zeros", 2, "is digital silence"),
    ]


def test_gaps_are_counted_and_the_audio_is_used(folder):
    for name in ("a1", "a2", "a3"):
        folder.audio(f"{name}.wav")
    folder.file("metadata.csv", "a1|listed\na8|lost")
    folder.file("a2.txt", " \n")
    folder.file("a9.txt", "lost too")
    assert folder.texts() == {"a1": "listed", "a2": None, "a3": None}
    assert sorted(folder.read().texts_without_audio) == ["a8", "a9.txt"]


@pytest.mark.parametrize(
    ("audio", "text_file", "content"),
    [
        ("a_1.wav", "a_1.lab", "Say it\n"),
        ("a_1.wav", "a_1.wav.txt", "Say\r\nit\r\n"),
        ("a_1.wav", "a_1.txt", "a_1 Say it"),
        ("a_1.wav", "a_1.normalized.txt", "Say it"),
        ("wavs/a_1.wav", "metadata.csv", "a_1|Say it"),
        ("wav/a_1.wav", "etc/txt.done.data", '( a_1 "Say it" )'),
        ("wav48/p225/p225_001_mic1.flac", "txt/p225/p225_001.txt", "Say it"),
        ("9/7/9-7-0001.flac", "9/7/9-7.trans.txt", "9-7-0001 Say it"),
        ("clips/a.mp3", "validated.tsv", "client_id\tpath\tsentence\nx\ta.mp3\tSay it"),
        ("007.wav", "sheet.csv", "id,text\n7,Say it"),
        ("Jose\u0301.wav", "sheet.csv", "JOSÉ.WAV;Say it"),
    ],
)
def test_text_is_found_from_the_corpus_the_audio_folder_and_the_file(
    folder, audio, text_file, content
):
    path = folder.audio(audio)
    folder.file(text_file, content)
    places = [folder.path, path.parent] + [path] * (not text_file.startswith("sheet"))
    for place in places:
        assert list(folder.texts(place).values()) == ["Say it"]


def test_a_lab_of_timed_phones_is_no_transcript(folder):
    folder.audio("a.wav")
    folder.file("a.lab", "#\n0.1 125 pau\n0.3 125 ah\n")
    assert folder.texts() == {"a": None}


def test_contradicting_rows_are_refused(folder):
    folder.audio("a1.wav")
    folder.file("metadata.csv", "a1|this\na1|that")
    with pytest.raises(InputError, match="'a1' has two different transcripts"):
        folder.read()


@pytest.mark.parametrize("name", ["a1.txt", "metadata.csv", "mine.tsv"])
def test_a_code_page_needs_its_option(folder, name):
    folder.audio("a1.wav")
    folder.file(name, ("a1\t" * (name != "a1.txt") + "Привет, мир").encode("cp1251"))
    with pytest.raises(InputError, match=rf"{name}: is not utf-8.*--encoding"):
        folder.read()
    assert folder.texts(encoding="cp1251") == {"a1": "Привет, мир"}
    with pytest.raises(InputError, match="unknown encoding 'hex'"):
        folder.read(encoding="hex")


@pytest.mark.parametrize(
    "table",
    [
        "a1|ann|one two\na2|bob|three four\na3|ann|five six",
        "a1|one two|ann\na2|three four|bob\na3|five six|ann",
        "Speaker ID,File,Text\nann,a1,one two\nbob,a2,three four\nann,a3,five six",
    ],
)
def test_speakers_are_never_blended_unasked(folder, table):
    for name in ("a1", "a2", "a3", "a4"):
        folder.audio(f"{name}.wav")
    folder.file("metadata.csv", table)
    with pytest.raises(InputError, match=r"--speaker.*ann \(2 files\), bob \(1 file\)"):
        folder.read()
    with pytest.raises(InputError, match="no speaker 'eve'"):
        folder.read(speaker="eve")
    assert folder.texts(speaker="Ann") == {"a1": "one two", "a3": "five six"}
    assert [dropped.name for dropped in folder.read(speaker="ann").dropped] == ["a4"]
    assert len(folder.texts(speaker="ann, bob")) == 3


def test_an_undeclared_speaker_is_chosen_by_folder_or_prefix(folder):
    for name in ("ann/1.wav", "ann_2.wav", "anna/3.wav"):
        folder.audio(name)
    assert set(folder.texts(speaker="ann")) == {"ann/1", "ann_2"}
    with pytest.raises(InputError, match="names no speakers"):
        folder.read(speaker="bob")


def test_our_own_outputs_are_not_training_data(folder):
    content = folder.audio("out/mine.wav").read_bytes()
    OutputFolder(folder.path / "out").write({"deep/converted.wav": content}, "recipe")
    assert list(folder.texts()) == ["out/mine"]
    assert len(folder.texts("out")) == len(find_audio(folder.path)) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes and arbitrary name bytes")
def test_odd_directory_entries(folder):
    folder.audio("a.wav").rename(folder.path / os.fsdecode(b"caf\xe9.wav"))
    (folder.path / "loop").symlink_to(folder.path)
    (folder.path / "gone.wav").symlink_to("nowhere")
    os.mkfifo(folder.path / "pipe.wav")
    corpus = folder.read()
    assert [one.name for one in corpus.utterances + corpus.dropped] == ["caf\ufffd", "gone"]


def test_nothing_to_read_says_why(folder):
    with pytest.raises(InputError, match="no such file or folder"):
        folder.read()
    folder.file("a.txt", "text")
    with pytest.raises(InputError, match="holds no audio"):
        folder.read()
    folder.file("a.wav", "text")
    with pytest.raises(InputError, match="no usable audio\n  a: is damaged"):
        folder.read()


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_TEXT_FILE_BYTES", "MAX_TRANSCRIPT_CHARACTERS"])
def test_limits_are_refused(folder, monkeypatch, limit):
    folder.audio("a.wav")
    folder.file("a.txt", "some text")
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match="over"):
        folder.read()
