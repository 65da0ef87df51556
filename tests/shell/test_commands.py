"""train, align, check and evaluate, as a user runs them."""

import json
import os
import shlex
import shutil
import signal
import time
from dataclasses import replace
from pathlib import Path

import pytest
import soundfile

from pipeline import Voice, __version__
from pipeline.config import Reading, Settings
from pipeline.errors import InputError
from pipeline.voice_file import Origin


def test_help_loads_no_numerical_library(start):
    printed, imports = start("--help", variables={"PYTHONPROFILEIMPORTTIME": "1"}).communicate()
    assert all(
        name in printed for name in ("train", "convert", "align", "check", "evaluate", "live")
    )
    assert "pipeline.cli" in imports
    assert "numpy" not in imports


def test_training_gives_pythons_voice_and_a_next_command_that_runs(hmmvc, pair, small_voice):
    source = pair[0].rename("it's (2) $x")
    for file in sorted(source.iterdir())[:2]:
        (source / f"._{file.name}").write_text("litter")
    printed = hmmvc("train", source, "b/../b", "-o", "my voices/José.voice")
    assert Path("my voices/José.voice").read_bytes() == small_voice.read_bytes()
    assert Path("my voices/José.report/index.html").is_file()
    assert "my voices/José.report/index.html" in printed

    for file in sorted(source.glob("[!.]*"))[2:]:
        file.unlink()
    next_command = shlex.split(printed.split("Next:")[1])
    assert "Converted 1 of 1" in hmmvc(*next_command[1:])


def test_the_target_alone_gives_pythons_voice_and_a_report(hmmvc, pair, target_only_voice):
    printed = hmmvc("train", pair[1], "-o", "her.voice")
    assert Path("her.voice").read_bytes() == target_only_voice.read_bytes()
    assert "Target" in printed and "Source" not in printed
    assert json.loads(Path("her.report/summary.json").read_text())["matching"] is None
    assert "of the target" in Path("her.report/index.html").read_text()


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("train a b c -o d", "Give TRG, or SRC and TRG"),
        ("train a -o d --src-language de", "--src-language needs a source"),
        ("evaluate a.voice b c -o d --phones arpabet", "--phones would do nothing"),
        ("live", "Name a voice"),
        ("live a.voice --pipe", "--pipe needs --rate"),
    ],
)
def test_a_command_line_that_cannot_be_meant_is_refused(start, command, complaint):
    process = start(*command.split())
    assert complaint in process.communicate()[1]
    assert process.returncode == 2


def test_guessed_words_and_refusals_come_before_training(hmmvc, pair, monkeypatch, capsys):
    from pipeline.commands import train
    from pipeline.training import workflow

    def stop(*_):
        raise InputError(f"started after: {capsys.readouterr().out}")

    monkeypatch.setattr(workflow, "parallel_map", stop)
    next(pair[0].glob("*.txt")).write_text("The zorblax ran to room 12.")
    with pytest.raises(InputError, match=r"(?s)started after.*12"):
        train.run(*pair, Path("a.voice"), Settings(), overwrite=False)
    Path("a.voice").write_text("mine")
    with pytest.raises(InputError, match=r"a\.voice already exists"):
        hmmvc("train", *pair, "-o", "a.voice")


def test_a_replaced_recording_is_used_and_an_edited_report_is_kept(hmmvc, quick_pair):
    def train(*options):
        hmmvc("train", *quick_pair, "-o", "a.voice", *options)
        return Path("a.voice").read_bytes()

    first = train()
    assert train() == first

    recording = next(quick_pair[1].glob("*.flac"))
    stamp, (samples, rate_hz) = recording.stat(), soundfile.read(recording)
    soundfile.write(recording, samples[::-1], rate_hz)
    os.utime(recording, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    with pytest.raises(InputError, match="other inputs"):
        train()
    assert train("--overwrite") != first

    Path("a.report/index.html").write_text("my notes")
    with pytest.raises(InputError, match=r"index\.html has been edited"):
        train()


def test_a_killed_training_leaves_no_voice_and_its_features_are_reused(
    start, hmmvc, pair, small_voice, monkeypatch
):
    monkeypatch.setenv("HMMVC_CACHE", "cache")
    process = start("train", *pair, "-o", "a.voice")
    while not (entries := list(Path("cache").glob("*.cache"))):
        assert process.poll() is None
        time.sleep(0.005)
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert not Path("a.voice").exists()
    finished = entries[0].stat()
    hmmvc("train", *pair, "-o", "a.voice")
    assert entries[0].stat().st_ino == finished.st_ino
    assert Path("a.voice").read_bytes() == small_voice.read_bytes()


def test_align_keeps_an_edited_textgrid_and_its_models_align_a_new_file(
    hmmvc, pair, demo, contents
):
    def align():
        return hmmvc("align", pair[0], "-o", pair[0] / "aligned")

    assert align() == align()  # its own output within the corpus is not read as input
    grid = next(pair[0].rglob("*.TextGrid"))
    grid.write_text(grid.read_text() + "\n")
    with pytest.raises(InputError, match=grid.name):
        align()

    model = pair[0] / "aligned" / "phones.model"
    hmmvc("align", demo / "john/test/both_01.flac", "--model", model, "-o", "new")
    assert b'"phones"' in contents("new")["both_01.TextGrid"]


def test_info_tells_what_a_file_is_in_words_and_as_json(
    hmmvc, request, small_voice, target_only_voice
):
    released = request.config.rootpath / "tests/released/0.1.0"
    paths = small_voice, target_only_voice, released / "gmm.voice", released / "phones.model"
    both, alone, old, models = (json.loads(hmmvc("info", path, "--json")) for path in paths)
    assert (both["kind"], both["format"], both["settings"]["seed"]) == ("voice", 7, 0)
    assert both["source"]["pitch_hz"]["median"] < 140 < both["target"]["pitch_hz"]["median"]
    assert 40 < both["target"]["recordings_s"] < 90 and both["target"]["language"] == "en-us"
    assert alone["source"] is None and alone["target"] == both["target"]
    assert (old["format"], old["method"], old["settings"]) == (1, "gmm", None)
    assert (models["kind"], models["language"]) == ("phone models", "en-us") and "ʃ" in models[
        "phones"
    ]
    findings = ["read as en-us", "the target alone", "not recorded", "3 states a phone"]
    assert all(words in hmmvc("info", path) for words, path in zip(findings, paths, strict=True))


def test_check_counts_the_recordings_and_writes_nothing(hmmvc, small_pair):
    assert "16" in hmmvc("check", small_pair[0])
    assert not list(Path().iterdir())


def test_evaluate_writes_metrics_and_a_page(hmmvc, target_only_voice, demo):
    held_out = [demo / speaker / "test" / "both_01.flac" for speaker in ("john", "ljspeech")]
    assert "out/index.html" in hmmvc("evaluate", target_only_voice, *held_out, "-o", "out")
    found = json.loads(Path("out/metrics.json").read_text())
    assert found["version"] == __version__ and found["settings"]["controls"]["strength"] == 1
    assert [found["voices"]["converted"][key] for key in ("name", "seed")] == ["alone", 0]


def test_evaluate_compares_voices_and_takes_settings_for_reading(hmmvc, small_voice, demo):
    held_out = [demo / speaker / "test" / "both_01.flac" for speaker in ("john", "ljspeech")]
    for folder in map(Path, "ab"):
        folder.mkdir()
        shutil.copy(small_voice, folder / "her.voice")
    Path("my.toml").write_text('[source]\nlanguage = "en-gb"')
    printed = hmmvc(
        "evaluate", "a/her.voice", "b/her.voice", *held_out, "-o", "out", "--config", "my.toml"
    )
    assert "less a/her" in printed
    found = json.loads(Path("out/metrics.json").read_text())
    assert list(found["voices"]) == ["a/her", "b/her"]
    assert found["settings"]["source"]["language"] == "en-gb"


def test_evaluate_takes_training_settings_only_where_they_made_the_voice(hmmvc, small_voice):
    voice = Voice.load(small_voice)
    replace(voice, origin=Origin(__version__, Settings(method="gmm"))).save("a.voice")
    Path("same.toml").write_text('method = "gmm"')
    Path("reading.toml").write_text('[source]\nlanguage = "de"')
    Path("other.toml").write_text("[phones]\nrounds = 3")
    complaints = dict.fromkeys(["gmm", "same.toml", "reading.toml"], "absent: no such")
    complaints |= {"default": "method to retrieval", "other.toml": "phones.rounds to 3"}
    for config, complaint in complaints.items():
        with pytest.raises(InputError, match=complaint):
            hmmvc("evaluate", "a.voice", "absent", "absent", "-o", "out", "--config", config)


def test_a_new_report_keeps_none_of_an_earlier_ones_sound(hmmvc, quick_pair, contents):
    hmmvc("train", *quick_pair, "-o", "a.voice")
    assert "source/listen/0000.js" in contents("a.report")
    hmmvc("train", quick_pair[1], "-o", "a.voice", "--overwrite")
    sound = [name for name in contents("a.report") if "listen/" in name]
    assert sound and all(name.startswith("target/") for name in sound)


def test_a_speakers_option_beats_the_plain_one_which_beats_the_file(hmmvc, monkeypatch):
    from pipeline.commands import train

    calls = []
    monkeypatch.setattr(train, "run", lambda *arguments: calls.append(arguments[3]))
    Path("my.toml").write_text('seed = 4\nmethod = "gmm"\n[source]\nlanguage = "fr"\nspeaker = "7"')
    hmmvc(*shlex.split("train a b -o c --config my.toml --language ru --trg-language de --seed 0"))
    assert calls == [Settings(Reading("ru", speaker="7"), Reading("de"), method="gmm", seed=0)]


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("train absent b -o out", "absent: no such"),
        ("train empty b -o out", "empty: holds no audio"),
        ("train a b -o empty", "empty is a folder"),
        ("train a b -o cut.voice/out", "cut.voice is a file"),
        ("train a b -o out --config nueral", "nueral is neither.*neural"),
        ("train a b -o out --seed -1", "seed"),
        ("train a b -o out --trg-language elvish", "elvish"),
        ("check a --encoding ansi7", "ansi7"),
        ("align a -o out --model cut.voice", "cut.voice is damaged"),
        ("convert absent.voice a -o out", "no voice file at.*absent.voice"),
        ("convert cut.voice a -o out", "cut.voice is damaged"),
        ("convert whole.voice absent -o out", "absent: no such"),
        ("convert whole.voice a -o out.wav", "names one file.*--format wav"),
        ("convert whole.voice a -o out.aiff", "End its name in one of"),
        ("check whole.voice", "is a voice file, not a recording"),
        ("info cut.voice", "cut.voice is damaged"),
        ("info a/john_01.flac", "neither a voice nor phone models"),
        ("convert whole.voice a -o out --strength 2", "strength"),
        ("evaluate cut.voice a b -o out", "cut.voice is damaged"),
        ("evaluate whole.voice a b -o out --config gmm", "method to gmm, which would do nothing"),
        ("evaluate whole.voice a b -o out --same-names-same-text", "would do nothing"),
        ("evaluate whole.voice whole.voice a b -o out", "Give each once"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(hmmvc, pair, small_voice, command, complaint):
    Path("empty").mkdir()
    shutil.copy(small_voice, "whole.voice")
    Path("cut.voice").write_bytes(small_voice.read_bytes()[:50_000])
    before = set(Path().iterdir())
    with pytest.raises(InputError, match=complaint):
        hmmvc(*command.split())
    assert set(Path().iterdir()) == before


def test_bad_input_ends_the_process_with_one_line(start):
    process = start("train", "a", "b", "-o", "c", "--seed", "-1")
    assert process.communicate() == ("", "Error: Impossible setting seed. Expected `int` >= 0.\n")
    assert process.returncode == 1


def test_an_empty_path_is_not_the_current_folder(start):
    process = start("convert", "a.voice", "", "-o", "out")
    assert "the path is empty" in process.communicate()[1]
