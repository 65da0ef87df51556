"""What `check` and the training report say of how a corpus sounds."""

import shutil

import pytest
import soundfile

from pipeline import InputError, Reading, read_corpus, run_training
from pipeline.checking import check, describe
from pipeline.reports.training import TrainingReport
from pipeline.survey import sample_survey
from tests.sounds import RATE, noise, reverberant

FAULTS = ("are noisy", "are reverberant", "two voices")


def accounts(folder):
    report = TrainingReport(run_training(None, read_corpus(folder, Reading())))
    texts = describe(check(folder, Reading())), report.text(), report.files()["index.html"].decode()
    return [" ".join(text.split()) for text in texts]


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda x: x, None),
        (lambda x: x + noise(len(x) / RATE, 0.12 * x.std()), "are noisy"),
        (reverberant, "are reverberant"),
    ],
)
def test_noise_and_reverberation_are_named(small_pair, tmp_path, spoil, fault):
    for path in small_pair[0].glob("*.flac"):
        soundfile.write(tmp_path / path.name, spoil(soundfile.read(path)[0]), RATE)
    for text in accounts(tmp_path):
        assert [each for each in FAULTS if each in text] == [fault] * bool(fault)


def test_a_man_among_a_womans_files_is_found_and_his_are_named(demo, tmp_path):
    his = sorted((demo / "john/train").glob("*.flac"))[:7]
    for path in [*his, *(demo / "ljspeech/train").glob("*.flac")]:
        shutil.copy(path, tmp_path)
    for text in accounts(tmp_path):
        assert "hold two voices" in text and "are good" not in text
        assert f"7 files: {', '.join(path.stem for path in his)}." in text


def test_check_and_train_agree_on_too_little_speech(small_pair, tmp_path):
    for path in sorted(small_pair[0].glob("*.flac"))[:3]:
        shutil.copy(path, tmp_path)
    with pytest.raises(InputError, match="at least 15 s") as refusal:
        run_training(None, read_corpus(tmp_path, Reading()))
    assert str(refusal.value).removeprefix(str(tmp_path)) in describe(check(tmp_path, Reading()))


@pytest.mark.parametrize(
    "name", ["arctic/bdl", "kathleen", "librispeech/4446", "vcc2016/SF1", "ru/ivr", "de/kerstin"]
)
def test_real_studio_speakers_are_one_clean_voice(shared, name):
    found = sample_survey(read_corpus(shared / "corpora" / name / "train", Reading()))
    assert not (found.voices or found.noisy or found.reverberant or found.lack)
