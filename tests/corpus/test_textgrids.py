import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from praatio import textgrid
from praatio.utilities import textgrid_io

from pipeline.audio.files import read_samples
from pipeline.config import Reading
from pipeline.corpus.textgrids import parse_textgrid
from pipeline.errors import InputError
from pipeline.features import mfcc
from pipeline.features.records import Features
from pipeline.phones.aligner import align_speaker
from pipeline.reports.textgrids import textgrid_files
from pipeline.text.pronouncing import pronounce

seeded = settings(derandomize=True, deadline=None, database=None)
SENTENCES = [(0.5, 2.0, 'She said "no".'), (2.5, 3.5, "We left")]
WORDS = [(0.5, 1.0, "the"), (1.0, 1.5, "cat")]
PHONES = [(0.5, 0.75, "ð"), (0.75, 1.0, "ə"), (1.0, 1.25, "k"), (1.25, 1.5, "æ")]


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid", "audacity"])
def test_sentences_become_spans(folder, form):
    ramp = np.linspace(0, 1, 64_000, dtype=np.float32)
    folder.audio("a.wav", ramp, subtype="FLOAT")
    if form == "audacity":
        folder.file("a.txt", "".join(f"{a}\t{b}\t{text}\n" for a, b, text in SENTENCES))
    else:
        folder.textgrid("a.TextGrid", {"Mary": SENTENCES}, 4, form)
    corpus = folder.read()
    assert folder.texts() == {"a#1": 'She said "no".', "a#2": "We left"}
    np.testing.assert_array_equal(read_samples(corpus.utterances[1]), ramp[40_000:56_000])
    assert [dropped.duration_s for dropped in corpus.dropped] == [1.5]


@pytest.mark.parametrize("labels", ["ð ə k æ", "DH AH0 K AE1", "dh ax k ae"])
def test_phone_tiers_are_a_given_alignment(folder, labels):
    folder.audio("a.wav", seconds=2)
    phones = [(a, b, label) for (a, b, _), label in zip(PHONES, labels.split(), strict=True)]
    folder.textgrid("a.TextGrid", {"words": WORDS, "phones": [(0, 0.5, "sil"), *phones]}, 2)
    (utterance,) = folder.read().utterances
    assert (utterance.text, utterance.duration_s) == ("the cat", 2)
    assert (utterance.given_words, utterance.given_phones) == (tuple(WORDS), tuple(PHONES))


def test_given_phones_are_timed_within_their_sentence(folder):
    folder.audio("a.wav", seconds=4)
    folder.textgrid("a.TextGrid", {"sentence": SENTENCES, "phones": PHONES}, 4)
    first, second = folder.read().utterances
    assert (first.given_phones[0], second.given_phones) == ((0, 0.25, "ð"), None)


@pytest.mark.parametrize("content", ["0.5;1.0;one", "Title\n0.5\t1.0\tone"])
def test_times_are_never_read_as_spoken_numbers(folder, content):
    folder.audio("a.wav", seconds=2)
    folder.file("a.txt", content)
    with pytest.raises(InputError, match=r"a\.txt, line 1: a timed transcript"):
        folder.read()


def test_a_word_tier_alone_is_a_transcript(folder):
    folder.audio("a.wav", seconds=2)
    folder.textgrid("a.TextGrid", {"Mary": WORDS}, 2)
    assert folder.texts() == {"a": "the cat"}


@pytest.mark.parametrize("suffix", ["", " - words"])
def test_a_tier_for_each_speaker(folder, suffix):
    folder.audio("a.wav", seconds=4)
    folder.textgrid("a.TextGrid", {f"Ann{suffix}": SENTENCES[:1], f"Bob{suffix}": SENTENCES[1:]}, 4)
    with pytest.raises(InputError, match=r"2 speakers.*Ann.*Bob"):
        folder.read()
    (utterance,) = folder.read(speaker="Bob").utterances
    assert (utterance.text, utterance.first_sample, utterance.duration_s) == ("We left", 40_000, 1)


def test_labels_of_a_longer_recording_are_refused(folder):
    folder.audio("a.wav", seconds=2)
    folder.textgrid("a.TextGrid", {"text": SENTENCES}, 4)
    with pytest.raises(InputError, match=r"a\.TextGrid: has labels up to 3\.5 s"):
        folder.read()


def test_a_binary_textgrid_is_named_as_one(folder):
    folder.audio("a.wav")
    folder.file("a.TextGrid", b"ooBinaryFile\x08TextGrid\0\0\0\0\xf3")
    with pytest.raises(InputError, match=r"binary form.*Save as text file"):
        folder.read()


def test_real_textgrids_read_as_praatio_reads_them(folder, shared):
    folder.audio("a.wav", seconds=2)
    for name in ("mary", "mary_longfile", "bobby_phones_elan"):
        path = shared / f"corpora/formats/praatio/{name}.TextGrid"
        shutil.copyfile(path, folder.path / "a.TextGrid")
        expected = textgrid.openTextgrid(str(path), False).getTier("phone").entries
        phones = folder.read().utterances[0].given_phones
        assert [phone[:2] for phone in phones] == [phone[:2] for phone in expected]


def test_our_own_alignments_read_back(folder, small_pair):
    shutil.copytree(small_pair[0], folder.path)
    corpus = folder.read()
    words = pronounce(corpus, Reading())
    spectra = [mfcc.power_spectra(read_samples(one)) for one in corpus.utterances]
    features = [Features(mfcc.mfcc(power), mfcc.level_db(power), 0) for power in spectra]
    ours = align_speaker(corpus, words, features)
    for name, content in textgrid_files(ours).items():
        folder.file(name, content)
    corpus = folder.read()
    assert all(one.given_phones for one in corpus.utterances)
    given_back = align_speaker(corpus, words, features)
    for first, second in zip(ours.alignments, given_back.alignments, strict=True):
        assert (first.phones, first.words) == (second.phones, second.words)
        np.testing.assert_allclose(first.times_s, second.times_s, atol=1e-6)


def written(labels, form):
    entries = [(index / 8, (index + 1) / 8, label) for index, label in enumerate(labels)]
    span = {"xmin": 0, "xmax": len(labels) / 8}
    tier = {"class": "IntervalTier", "name": "words", "entries": entries, **span}
    return textgrid_io.getTextgridAsStr({"tiers": [tier], **span}, form, False), entries


pieces = st.sampled_from(['"', "я", "12", "item [1]:", "!", "xmin = 3", '"IntervalTier"', "<b>"])
labels = st.lists(st.lists(pieces, min_size=1).map("".join), min_size=1)
forms = st.sampled_from(["long_textgrid", "short_textgrid"])


@seeded
@given(labels, forms)
def test_any_label_reads_back(labels, form):
    content, entries = written(labels, form)
    assert list(parse_textgrid(content, Path("a")).tiers[0].intervals) == entries


@seeded
@given(forms, st.floats(0, 0.97))
def test_a_truncated_textgrid_is_refused(form, share):
    content, _ = written(["one", "two", "three"], form)
    with pytest.raises(InputError, match="damaged"):
        parse_textgrid(content[: int(share * len(content))], Path("a"))
