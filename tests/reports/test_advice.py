import json
from dataclasses import replace

import pytest

from pipeline.config import Settings
from pipeline.corpus.records import UNMARKED, Dropped
from pipeline.reports.alignment import alignment_files
from pipeline.reports.training import TrainingReport
from pipeline.survey import OneVoice, Survey
from pipeline.training.records import PhoneMatch


def verdict(files):
    found = json.loads(files["summary.json"])["verdict"]
    return found["grade"], "\n".join(f"{s['action']} {s['detail']}" for s in found["steps"])


@pytest.mark.parametrize(("seconds", "grade"), [(20, "poor"), (100, "fair"), (200, "good")])
def test_too_little_speech_lowers_the_grade(build, seconds, grade):
    speaker = build.speaker([build.aligned(build.recording("a.wav", seconds))])
    found, steps = verdict(TrainingReport(build.training(None, speaker)).files())
    assert found == grade
    assert ("Record more" in steps) == (grade != "good")
    assert verdict(alignment_files(speaker))[0] == ("good" if grade == "good" else "fair")


def test_every_fault_is_named(untidy):
    _, steps = verdict(alignment_files(untidy))
    for words in ("silent (is digital silence)", "Wrong words: one/wrong", "Noisy: hiss", "orphan"):
        assert words in steps
    assert "so-so" not in steps


def test_one_fault_in_a_long_file_is_placed_and_does_not_condemn_it(build):
    speaker = build.speaker([build.aligned(build.recording("a.wav", 200), 2, wrong_second=150)])
    grade, steps = verdict(alignment_files(speaker))
    assert grade == "fair"
    assert 'a ("me" at 150 s)' in steps


@pytest.mark.parametrize(("reason", "grade"), [(UNMARKED, "good"), ("is cut short", "poor")])
def test_audio_that_the_user_left_unmarked_is_no_fault(build, reason, grade):
    results = [build.aligned(build.recording("a.wav", 200))]
    speaker = build.speaker(results, dropped=(Dropped("b", 100, reason),))
    assert verdict(alignment_files(speaker))[0] == grade


def test_training_names_what_the_target_should_record(build):
    source = build.speaker([build.aligned(build.recording("a.wav", 6), vowel="ʒ")])
    target = build.speaker([build.aligned(build.recording("b.wav", 6), words=("12", "me"))])
    training = build.training(source, target, (PhoneMatch("s", "s", 9), PhoneMatch("ʒ", "i", 7)))
    files = TrainingReport(training).files()
    _, steps = verdict(files)
    assert '1 rare or missing phone: /ʒ/ ("see", "me").' in steps
    assert '1 guessed target pronunciation: "12" as /s i/.' in steps
    assert "ʒ → i" in files["index.html"].decode()
    for text in (files["index.html"].decode(), TrainingReport(training).text()):
        assert "Matched by a built route." in text
        assert "pitch 70 to 250 Hz, median 120 Hz" in text


@pytest.mark.parametrize("rate_hz", [8000, 16_000])
def test_a_narrow_band_target_is_pointed_out(build, rate_hz):
    utterance, *rest = build.untranscribed(build.recording("a.wav"))
    speaker = build.speaker([(replace(utterance, rate_hz=rate_hz), *rest)])
    assert ("muffled" in TrainingReport(build.training(speaker, speaker)).text()) == (
        rate_hz == 8000
    )


@pytest.mark.parametrize(
    ("survey", "method", "factor", "grade"),
    [
        (Survey(40.0, 28.0, ()), "retrieval", None, "good"),
        (Survey(40.0, 7.0, ()), "retrieval", "Echo", "fair"),
        (Survey(40.0, None, ()), "joint", "Method", "fair"),
        (Survey(40.0, 28.0, (OneVoice(99, ("a",)),) * 2), "retrieval", "Speakers", "poor"),
    ],
)
def test_the_outlook_names_what_holds_a_voice_back(build, survey, method, factor, grade):
    training = build.training(None, build.speaker([build.aligned(build.recording("a.wav", 160))]))
    training.surveys["target"] = survey
    outlook = TrainingReport(training, settings=Settings(method=method)).outlook
    assert outlook.grade == grade
    assert [each.name for each in outlook.factors if each.grade != "good"] == [factor] * bool(
        factor
    )
