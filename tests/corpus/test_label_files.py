import pytest

from pipeline.config import Reading
from pipeline.corpus.reading import read_corpus
from pipeline.errors import InputError

PHONES = ((0.25, 0.5, "k"), (0.5, 0.75, "æ"), (0.75, 1.0, "t"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.lab", "#\n0.25 125 pau\n0.5 125 k\n0.75 125 ae\n1.0 125 t\n"),
        ("a.lab", "signal a\nnfields 2\n#\n  0.25  26 H#\n0.5 26 k ; x\n0.75\t26\tae\n1 26 t\n\n"),
        ("lab/a.lab", "0.25 100 pau\n0.5 100 k\n0.75 100 ae\n1.0 100 t\n"),
        ("a.lab", "0.25 0.5 k\n0.5 0.75 {\n0.75 1 t\n"),
        ("a.lab", "2500000 5000000 k -61.2 CAT\n5000000 7500000 ae\n7500000 10000000 t\n"),
        ("a.lab", "2500000 5000000 x^x-k+ae=t\n5000000 7500000 k-ae+t\n7500000 10000000 ae-t+x"),
        ("a.PHN", "0 4000 h#\n4000 8000 k\n8000 12000 ae\n12000 16000 t\n"),
        ("a.lab", "0,25\t0,5\tk\n0,5\t0,75\tæ\n0,75\t1,0\tt\n"),
    ],
    ids=["xlabel", "header", "festvox", "seconds", "htk", "hts", "timit", "commas"],
)
def test_label_files_are_alignments(folder, name, content):
    folder.audio("a.wav", seconds=2)
    folder.file("a.txt", "Cat.")
    folder.file(name, content)
    (utterance,) = folder.read().utterances
    assert (utterance.text, utterance.given_phones) == ("Cat.", PHONES)


def test_timits_words_may_share_a_phone(folder):
    folder.audio("SA1.WAV", seconds=2, format="WAV")
    folder.file("SA1.WRD", "4000 12000 had\n8000 16000 your\n")
    (utterance,) = folder.read().utterances
    assert utterance.given_words == ((0.25, 0.75, "had"), (0.75, 1.0, "your"))


def test_a_transcript_may_start_with_numbers(folder):
    folder.audio("a.wav")
    folder.file("a.lab", "10 20 thirty\nforty")
    assert folder.texts() == {"a": "10 20 thirty forty"}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("#\n0.25 125 pau\n0.5 k\n", "line 3: expected two numbers"),
        ("0.25;0.5;k\n0.5;0.75;ae\n", "line 1: expected two numbers"),
        ("250 500 k\n500 750 ae\n", "write them as seconds"),
        ("#\n0.5 125 k\n0.25 125 ae\n", "run backwards"),
    ],
)
def test_a_bad_label_file_is_named(folder, content, complaint):
    folder.audio("a.wav", seconds=2)
    folder.file("a.lab", content)
    with pytest.raises(InputError, match=rf"a\.lab.*{complaint}"):
        folder.read()


@pytest.mark.parametrize(
    ("corpus", "labels", "language", "count"),
    [("arctic/slt/train", "slt", "en", 3), ("ru/nsh/train", "nsh", "ru", 3)],
)
def test_real_xlabel_files(folder, shared, corpus, labels, language, count):
    files = sorted((shared / "corpora/labels" / labels).iterdir())[:count]
    for file in files:
        folder.file(f"lab/{file.name}", file.read_bytes())
        recording = next((shared / "corpora" / corpus).rglob(f"{file.stem}.flac"))
        folder.file(f"wav/{recording.name}", recording.read_bytes())
    utterances = read_corpus(folder.path / "wav", Reading(language)).utterances
    for file, utterance in zip(files, utterances, strict=True):
        rows = [line.split() for line in file.read_text().splitlines()[1:]]
        said = [(float(end), label) for end, _, label in rows if label != "pau"]
        given = zip(utterance.given_phones, utterance.given_labels, strict=True)
        assert [(phone.end_s, label.text) for phone, label in given] == said
