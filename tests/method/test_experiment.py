"""The worked study."""

import csv
import json
from dataclasses import replace

import pytest
from PIL import Image

from pipeline import InputError, Reading, Settings, Voice, __version__, read_corpus
from pipeline.config import assigned
from pipeline.experiment import design
from pipeline.experiment.__main__ import DEMO, experiment


def texts(*corpora):
    return {each.text for corpus in corpora for each in corpus.utterances}


def test_each_preset_is_tried_with_each_training_on_the_users_settings():
    found = design.conditions(assigned(Settings(), ["seed=7", "phones.states=2"])).values()
    assert {(each.seed, each.phones.states) for each in found} == {(7, 2)}
    assert {(each.method, each.phones.training) for each in found} == {
        (method, training)
        for method in ("retrieval", "gmm", "joint")
        for training in ("viterbi", "baum-welch")
    }


def test_without_transcripts_only_the_presets_differ():
    found = design.conditions(Settings(), transcribed=False).values()
    assert [each.phones for each in found] == [Settings().phones] * 3


@pytest.mark.parametrize("setting", ["method=gmm", "phones.training=baum-welch", "encoder=other"])
def test_a_setting_that_the_study_would_override_is_refused(setting):
    with pytest.raises(InputError, match="The study chooses"):
        design.conditions(assigned(Settings(), [setting]))


def test_the_demo_is_tested_on_the_sentences_that_both_read():
    for split in design.hold_out(*(read_corpus(each, Reading()) for each in DEMO), False):
        assert [each.path.parent.name for each in split.test.utterances] == ["test"] * 6
        assert {each.path.parent.name for each in split.train.utterances} == {"train"}


def test_no_reading_of_a_held_out_sentence_is_trained_on(corpora):
    source = corpora[0]
    again = tuple(replace(each, name=f"again/{each.name}") for each in source.utterances[::-1])
    ours, theirs = design.hold_out(
        source, replace(source, utterances=again + source.utterances), False
    )
    assert len(ours.test.utterances) == 3
    assert texts(ours.test) == texts(theirs.test)
    assert texts(ours.train) == texts(theirs.train) == texts(source) - texts(ours.test)


def test_too_few_utterances_are_refused(corpora):
    few = replace(corpora[1], utterances=corpora[1].utterances[:14])
    with pytest.raises(InputError, match=r"has 14 utterance.*needs 15"):
        design.hold_out(corpora[0], few, False)


def test_two_folders_give_a_table_a_plot_and_a_record(small_pair, invoke, tmp_path, monkeypatch):
    pytest.importorskip("matplotlib", reason="needs the extra 'plots'")
    monkeypatch.setattr(design, "PRESETS", ("joint",))
    printed = invoke(experiment, *small_pair, "-o", tmp_path, "--seed", 5, "--set", "clusters=4")
    names = ["joint-viterbi", "joint-baum-welch"]

    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as file:
        first, second = (row for row in csv.DictReader(file) if row["measure"] == "frechet_db")
    assert [first["condition"], second["condition"]] == names
    apart = float(second["value"]) - float(first["value"])
    assert float(second["difference"]) == pytest.approx(apart, abs=2e-3)
    assert float(second["paired_error"]) > 0
    assert f"{float(first['value']):.2f}" in printed
    assert len(Image.open(tmp_path / "results.png").getcolors(2**16)) > 10

    record = json.loads((tmp_path / "study.json").read_text())
    made = record["conditions"][names[1]]
    assert (made["version"], made["seed"]) == (__version__, 5)
    assert made["settings"]["phones"]["training"] == "baum-welch"
    assert len(record["held_out"]["source"]) == 3
    whole_s = sum(each.duration_s for each in read_corpus(small_pair[0], Reading()).utterances)
    assert Voice.load(tmp_path / f"{names[0]}.voice").origin.source_s < 0.9 * whole_s
