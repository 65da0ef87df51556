import pytest

from pipeline.checking import check, describe
from pipeline.config import Reading
from pipeline.errors import InputError

SPLIT_CORPORA = {
    **dict.fromkeys(["arctic/bdl", "arctic/slt", "kathleen"], "en"),
    **dict.fromkeys(["librispeech/1089", "librispeech/4446", "vcc2016/SF1", "vcc2016/TM1"], "en"),
    **{"ru/nsh": "ru", "ru/ivr": "ru", "de/kerstin": "de"},
}


def test_the_description_names_each_finding(folder):
    folder.audio("good.wav", seconds=1)
    folder.file("good.txt", "the zorblax")
    folder.audio("wordy.wav", seconds=0.2)
    folder.file("wordy.txt", "this is far more than anyone could say")
    folder.audio("bare.wav", seconds=2)
    folder.audio("mute.wav", [0.0] * 8000)
    folder.file("lost.txt", "no audio")
    text = describe(check(folder.path, Reading()))
    for finding in (
        "3.7 found = 3.2 used + 0.5 dropped",
        "2 of 3, in en-us",
        "mute (0.5 s): is digital silence",
        "still used (1):\n  bare",
        "without audio (1):\n  lost.txt",
        "check these (1):\n  wordy",
        "zorblax -> z ɔː ɹ b l æ k s",
        "ʒ",
        "b (1)",
        "Too short for training",
    ):
        assert finding in text


@pytest.mark.parametrize("speaker", ["john", "ljspeech"])
def test_the_demo_has_every_phone(demo, speaker):
    checkup = check(demo / speaker / "train", Reading())
    assert checkup.coverage.missing == checkup.untranscribed == checkup.misfits == ()
    assert describe(checkup).endswith("Ready for training.")


@pytest.mark.parametrize(("name", "language"), SPLIT_CORPORA.items())
def test_real_corpora_pass(shared, name, language):
    for path in filter(lambda path: path.is_dir(), (shared / "corpora" / name).iterdir()):
        checkup = check(path, Reading(language=language))
        corpus = checkup.corpus
        assert len(corpus.utterances) == len(list(path.rglob("*.flac")))
        assert len(checkup.untranscribed) == len(corpus.utterances) * name.startswith("vcc")
        assert corpus.texts_without_audio == checkup.misfits == ()
        if language != "en":
            with pytest.raises(InputError, match="--language"):
                check(path, Reading())


@pytest.mark.parametrize(
    ("name", "speaker", "count"),
    [
        ("layouts/commonvoice", "speaker2", 8),
        ("layouts/vctk", "p227", 3),
        ("layouts/ljspeech", None, 4),
        ("librispeech", "1089", 64),
        ("arctic", "slt", 240),
    ],
)
def test_real_layouts(shared, name, speaker, count):
    if speaker:
        with pytest.raises(InputError, match=f"2 speakers.*--speaker.*{speaker}"):
            check(shared / "corpora" / name, Reading())
    checkup = check(shared / "corpora" / name, Reading(speaker=speaker))
    assert len(checkup.words) == count and all(checkup.words)
