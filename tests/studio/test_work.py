"""What the studio leaves in its folder."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from urllib.parse import urlsplit

import msgspec
import numpy as np
import pytest
import soundfile

from pipeline import Controls, Reading, Voice, read_corpus
from pipeline.batch import convert_files
from pipeline.studio.tasks.prompts import next_prompts, phones_of
from pipeline.text.coverage import phone_coverage

CONTROLS = msgspec.to_builtins(Controls())


def trained(studio, project, source=None):
    studio.call("confirm_consent", project=project.name, given=True)
    return studio.call("train", project=project.name, source=source)


def test_the_first_prompts_say_every_english_phone():
    prompts = next_prompts((), "en-us", [], Counter())

    def missing(some):
        return phone_coverage(phones_of(" ".join(some), "en-us"), "en-us").missing

    assert len(prompts) >= 50
    assert missing(prompts[:1])
    assert not missing(prompts[:5])


def test_the_next_prompt_is_unread_and_fills_a_gap():
    own = ["A cat sat.", "A rouge.", "The rouge!"]
    counts = phones_of("a cat sat, " * 9, "en-us")
    assert next_prompts(own, "en-us", ["the Rouge"], counts) == ["A rouge.", "A cat sat."]
    assert next_prompts((), "de", [], Counter()) == []


def test_a_kill_during_a_take_loses_no_sample_that_had_come(start_studio):
    samples = np.random.default_rng(0).integers(-(2**23), 2**23, 4_800, dtype="<i4")
    with start_studio() as studio, studio.socket("take") as take:
        speaker = {"language": "de", "speaker": "", "encoding": "cp1251", "prompts": ""}
        studio.call("describe_speaker", project="Ann", **speaker)
        take.send(json.dumps({"folder": "Ann", "rate_hz": 48_000, "text": "Grüße."}))
        take.send(samples.view(np.uint8).reshape(-1, 4)[:, :3].tobytes())
        studio.wait_for_take("Ann", 3 * len(samples))
        studio.process.kill()
    (utterance,) = read_corpus(studio.folder / "Ann", Reading(encoding="cp1251")).utterances
    assert utterance.text == "Grüße."
    assert np.array_equal(soundfile.read(utterance.path, dtype="int32")[0] >> 8, samples)


def test_an_upload_replaces_nothing(studio, project, speech):
    path, other = f"{project.name}/{speech[0].name}", speech[2].read_bytes()
    assert studio.upload(path, speech[0].read_bytes()) == (200, path)
    assert "is there already" in studio.upload(path, other)[1]["failure"]
    assert (studio.folder / path).read_bytes() == speech[0].read_bytes()
    assert studio.upload("to convert/twice.flac", speech[0].read_bytes())[0] == 200
    assert studio.upload("to convert/twice.flac", other) == (200, "to convert/twice 2.flac")


def test_restoring_changes_places_with_what_is_in_the_way(studio, project, speech):
    recording, text = project / speech[0].name, project / speech[1].name
    deletion = studio.call("delete_recording", path=f"{project.name}/{recording.name}")
    assert not recording.exists()
    assert not text.exists()
    text.write_text("newer")
    displaced = studio.call("restore", deletion=deletion["id"])
    assert [recording.read_bytes(), text.read_bytes()] == [one.read_bytes() for one in speech[:2]]
    studio.call("restore", deletion=displaced["id"])
    assert text.read_text() == "newer"


def test_a_transcript_stays_while_a_namesake_needs_it(studio, project, speech):
    shutil.copy(speech[0], (project / speech[0].name).with_suffix(".wav"))
    studio.call("delete_recording", path=f"{project.name}/{speech[0].name}")
    assert (project / speech[1].name).exists()


@pytest.mark.parametrize("name", ["ready", "Converted", "x.voice", "a/b", ".x", "", "x" * 300])
def test_a_name_that_cannot_be_had_is_refused(studio, name):
    before = set(studio.folder.iterdir())
    assert studio.ask("create_project", project=name, language="en-us")[0] in (400, 403)
    assert set(studio.folder.iterdir()) == before


def test_the_check_names_noise_and_each_faulty_recording(studio, project, speech):
    random = np.random.default_rng(0)
    for file in speech[::2]:
        samples, rate_hz = soundfile.read(file)
        gain = 8 if file == speech[0] else 1
        noisy = np.clip(gain * (samples + random.normal(0, 0.007, len(samples))), -1, 1)
        soundfile.write(project / file.name, noisy, rate_hz)
    (project / "broken.wav").write_bytes(b"RIFF")
    checkup = studio.call("check", project=project.name)
    problems = {row["path"].split("/")[1]: row["problems"] for row in checkup["recordings"]}
    assert "clipped" in problems[speech[0].name]
    assert "clipped" not in problems[speech[2].name]
    assert "damaged" in problems["broken.wav"][0]
    assert "quieter place" in checkup["findings"]["faults"][0]["detail"]


def test_training_needs_consent(studio, project):
    assert "agreed" in studio.ask("train", project=project.name, source=None)[1]["failure"]


def test_the_earlier_voice_outlives_a_cancelled_training_and_a_finished_one(studio, project):
    voice, earlier = project.with_suffix(".voice"), (studio.folder / "Ready.voice").read_bytes()
    voice.write_bytes(earlier)
    job = trained(studio, project)
    assert studio.follow(job, until=lambda job: job["step"])["step"][2] > 1
    studio.call("cancel_job", project=project.name, kind="train")
    assert studio.follow(job)["state"] == "cancelled"
    assert voice.read_bytes() == earlier

    assert studio.follow(trained(studio, project))["state"] == "done"
    seconds = sum(each.duration_s for each in read_corpus(project, Reading()).utterances)
    assert Voice.load(voice).origin.target_s == pytest.approx(seconds, abs=0.1)
    studio.call("restore", deletion=studio.call("list_trash")[0]["id"])
    assert voice.read_bytes() == earlier


def test_a_voice_is_refined_for_another_projects_speaker(studio, project, small_pair):
    shutil.copytree(small_pair[0], studio.folder / "Source")
    assert studio.follow(trained(studio, project, source="Source"))["state"] == "done"
    voice = Voice.load(project.with_suffix(".voice"))
    assert voice.source_pitch.median_hz < 150 < voice.target_pitch.median_hz


def test_a_download_is_what_the_command_makes(studio, project, speech, tmp_path):
    asked = {"path": f"{project.name}/{speech[0].name}", "suffix": "wav"}
    job = studio.call("convert", project="Ready", controls=CONTROLS | {"strength": 0.5}, **asked)
    status, content = studio.request("GET", f"files/{studio.follow(job)['result']['path']}")
    expected = tmp_path / "expected.wav"
    convert_files(studio.folder / "Ready.voice", speech[:1], expected, Controls(strength=0.5))
    assert (status, content) == (200, expected.read_bytes())


def test_live_sound_is_the_streams_own_and_follows_the_controls(studio, speech):
    samples, rate_hz = soundfile.read(speech[0], dtype="float32")
    stream, higher = Voice.load(studio.folder / "Ready.voice").stream(rate_hz), 5.0
    with studio.socket("live") as live:
        live.send(json.dumps({"project": "Ready", "rate_hz": rate_hz, "controls": CONTROLS}))
        assert json.loads(live.recv()) == {"delay_samples": stream.delay_samples}
        for block in np.array_split(samples, 2):
            live.send(block.tobytes())
            heard = np.frombuffer(live.recv(), np.float32)
            np.testing.assert_allclose(heard, stream.process(block), atol=1e-4)
            live.send(json.dumps({"pitch_shift_semitones": higher}))
            stream.controls = Controls(pitch_shift_semitones=higher)
        live.send(json.dumps({"strength": 7}))
        assert "strength" in json.loads(live.recv())["failure"]


def test_a_pronunciation_replaces_the_words_own_entries_and_a_bad_one_nothing(studio, project):
    lexicon = project / "lexicon.txt"
    lexicon.write_text("CAT  K AE1 T\nCAT(2)  K AA1 T\nCATS  K AE1 T S\n")
    studio.call("mend_pronunciation", project=project.name, word="Cat", phones="K IH1 T")
    assert lexicon.read_text() == "CATS  K AE1 T S\ncat\tK IH1 T\n"
    failure = studio.ask("mend_pronunciation", project=project.name, word="cats", phones="кошки")
    assert failure[1]["failure"].startswith("lexicon.txt, line 2")
    for word in ("cats", "cat"):
        assert word in lexicon.read_text().lower().split()
        studio.call("mend_pronunciation", project=project.name, word=word, phones="")
    assert not lexicon.exists()


def test_a_corpus_is_listed_with_its_texts_before_it_is_aligned(studio, project, speech):
    for text in speech[1:4:2]:
        (project / text.name).unlink()
    (project / "metadata.csv").write_text(f"{speech[0].stem}|From the list.\n")
    rows = studio.call("open_corpus", project=project.name)["rows"]
    assert [row["text"] for row in rows[:3]] == [
        "From the list.",
        "",
        speech[5].read_text().strip(),
    ]


def test_an_alignment_is_kept_until_a_file_changes(studio, project, speech):
    (project / "broken.wav").write_bytes(b"RIFF")
    assert not studio.call("open_corpus", project=project.name)["is_current"]
    assert studio.follow(studio.call("align", project=project.name))["state"] == "done"
    moved = project.rename(project.with_name("Moved"))
    corpus = studio.call("open_corpus", project="Moved")
    assert corpus["is_current"]
    assert Counter(row["status"] for row in corpus["rows"]) == {"dropped": 1, "aligned": 10}

    asked = {"project": "Moved", "name": speech[0].stem, "file": speech[0].name, "part": 0}
    assert [tier["name"] for tier in studio.call("view_utterance", **asked)["tiers"]]
    shutil.copy(speech[2], moved / speech[0].name)
    assert not studio.call("open_corpus", project="Moved")["is_current"]
    assert not studio.call("view_utterance", **asked)["tiers"]


def test_the_command_names_a_taken_port_and_a_file_for_a_folder(studio):
    command = [sys.executable, "-c", "from pipeline.cli import main; main()", "studio"]
    port = str(urlsplit(studio.address).port)
    for arguments, remedy in [
        ([studio.folder, "--port", port], "Choose another with --port"),
        ([studio.folder / "Ready.voice", "--port", "0"], "is a file"),
    ]:
        done = subprocess.run(
            [*command, *arguments, "--no-browser"], capture_output=True, text=True
        )
        assert done.returncode == 1
        assert remedy in done.stderr
