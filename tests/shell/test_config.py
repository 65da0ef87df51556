import re

import numpy as np
import pytest

import pipeline
from pipeline.config import (
    PRESETS,
    Controls,
    PhoneSettings,
    Reading,
    Settings,
    assigned,
    load_settings,
    validated,
)
from pipeline.errors import InputError


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "my.toml").write_bytes(text.encode(encoding))
        return load_settings(tmp_path / "my.toml")

    return load


def test_presets_load_by_name():
    assert load_settings("default") == Settings()
    assert load_settings("GMM") == Settings(method="gmm")
    assert load_settings("neural") == Settings(encoder="facebook/wav2vec2-base-960h")


def test_the_default_preset_shows_every_setting_with_its_true_default(load):
    text = (PRESETS / "default.toml").read_text()
    uncommented, count = re.subn(r"(?m)^# (\w+ = )", r"\1", text)
    assert count
    assert load(uncommented) == Settings()
    assert all(name in text for name in Settings.__struct_fields__ + Reading.__struct_fields__)


def test_a_file_saved_on_windows_reads_the_same(load):
    expected = Settings(target=Reading(speaker="José"))
    assert load('[target]\r\nspeaker = "José"\r\n', "utf-8-sig") == expected


def test_paths_are_relative_to_the_file(load, tmp_path):
    (tmp_path / "words.txt").touch()
    (tmp_path / "model").mkdir()
    settings = load('encoder = "model"\n[source]\nlexicon = "words.txt"')
    assert settings.source.lexicon == str(tmp_path / "words.txt")
    assert settings.encoder == str(tmp_path / "model")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("sead = 1", "Unknown setting 'sead'.*seed"),
        ("[source]\nseed = 1", r"'seed' under \[source\]"),
        ('language = "ru"', r"belongs under \[source\] or \[target\]"),
        ('method = "magic"', "method.*retrieval, gmm"),
        ("seed = -1", "seed.*>= 0"),
        ("source = 3", "source"),
        ('[target]\nencoding = "ansi7"', "Unknown encoding 'ansi7'"),
        ('[target]\nlexicon = "absent.txt"', "no lexicon file.*absent.txt"),
        ("method = gmm", "not valid TOML.*line 1"),
    ],
)
def test_a_wrong_setting_is_named_with_its_file(load, text, complaint):
    with pytest.raises(InputError, match=f"my.toml.*{complaint}"):
        load(text)


def test_set_changes_any_setting():
    given = [
        "phones.training=baum-welch",
        " Phones.Rounds = 3",
        "clusters=8",
        'target.speaker="12"',
    ]
    assert assigned(Settings(method="gmm"), [*given, "same_names_same_text=true"]) == Settings(
        target=Reading(speaker="12"),
        method="gmm",
        same_names_same_text=True,
        phones=PhoneSettings(rounds=3, training="baum-welch"),
        clusters=8,
    )


@pytest.mark.parametrize(
    ("assignments", "complaint"),
    [
        (["clusters"], "name=value"),
        (["clusters=0"], "clusters.*>= 1"),
        (["phones.states=many"], "phones.states"),
        (["phones.training=em"], "phones.training.*viterbi, baum-welch"),
        (["phones.size=2"], "'size' under .phones.*states, gaussians"),
        (["rounds=2"], "phones.rounds"),
        (["seed.x=2"], "seed has no parts"),
        (["phone.states=2"], "Unknown setting 'phone'"),
        (["method=gmm", "neighbours=2"], "neighbours does nothing"),
        (["method=joint", "encoder=any"], "no encoder"),
    ],
)
def test_an_impossible_or_idle_assignment_is_named(assignments, complaint):
    with pytest.raises(InputError, match=complaint):
        assigned(Settings(), assignments)


@pytest.mark.parametrize(
    ("record", "name"),
    [
        (Settings(method="magic"), "method"),
        (Settings(source=Reading(language=7)), "source.language"),
        (Controls(strength=2), "strength"),
        (Controls(pitch_shift_semitones=float("nan")), "pitch_shift_semitones"),
    ],
)
def test_records_made_in_python_are_checked_too(record, name):
    with pytest.raises(InputError, match=name):
        validated(record)


def test_training_checks_its_settings_before_it_reads_anything():
    with pytest.raises(InputError, match="seed"):
        pipeline.train("absent", "absent", Settings(seed=-1))


def test_paths_and_numpy_scalars_are_accepted():
    lexicon = PRESETS / "gmm.toml"
    given = Settings(Reading(lexicon=lexicon), seed=np.int64(3))
    assert validated(given) == Settings(Reading(lexicon=str(lexicon)), seed=3)


def test_every_public_name_can_be_imported():
    assert [getattr(pipeline, name).__name__ for name in pipeline.__all__] == pipeline.__all__
