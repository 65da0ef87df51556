"""hmmvc convert: names, resuming, and what is never lost."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import soundfile

from pipeline.errors import InputError
from tests.sounds import RATE, chords


@pytest.fixture
def convert(hmmvc, small_voice):
    return lambda *arguments: hmmvc("convert", small_voice, *arguments)


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        (["in"], ["one/take.flac.wav", "one/take.wav.wav", "two/take.wav"]),
        (["in/one/take.flac", "in/one/take.wav"], ["take.flac.wav", "take.wav.wav"]),
        (["in/one/take.wav", "in/two/take.wav"], ["one/take.wav", "two/take.wav"]),
        (["in/one", "in/two"], ["take.flac.wav", "take.wav.wav", "take.wav"]),
    ],
)
def test_recordings_of_one_name_each_get_their_own_output(
    convert, clip, contents, inputs, expected
):
    seconds = {"in/one/take.flac": 0.5, "in/one/take.wav": 0.6, "in/two/take.wav": 0.7}
    for path, length_s in seconds.items():
        clip(path, seconds=length_s)
    convert(*inputs, "-o", "out")
    assert set(contents("out")) == set(expected)
    given = [length_s for path, length_s in seconds.items() if path.startswith(tuple(inputs))]
    assert [soundfile.info(f"out/{name}").duration for name in expected] == pytest.approx(given)


def test_sound_that_passed_unconverted_is_counted(convert, clip):
    assert "passed" not in convert(clip("in/speech.wav", seconds=3), "-o", "first")
    soundfile.write("in/music.wav", chords(4), RATE)
    printed = convert("in", "-o", "second")
    assert "4.0 s held no speech and passed unconverted, most of them in music.wav" in printed


def test_a_recording_named_twice_is_converted_once(convert, clip, contents):
    convert("in", clip("in/a.wav"), "in/../in", "-o", "out")
    assert list(contents("out")) == ["a.wav"]


def test_a_bad_file_is_named_and_the_rest_are_converted_and_kept(
    start, small_voice, convert, clip, contents
):
    for name in "ac":
        clip(f"in/{name}.wav")
    Path("in/b.wav").write_text("not audio")
    process = start("convert", small_voice, "in", "-o", "out")
    errors = process.communicate()[1]
    assert process.returncode == 1
    assert "b.wav" in errors
    assert "Traceback" not in errors
    assert list(contents("out")) == ["a.wav", "c.wav"]

    clip("in/b.wav")
    finished = Path("out/a.wav").stat()
    assert "Converted 1 of 3 (1.0 s); 2 already done" in convert("in", "-o", "out")
    assert Path("out/a.wav").stat().st_ino == finished.st_ino


def test_a_replaced_recording_is_not_taken_for_done(convert, clip, contents):
    stamp = clip("in/a.wav").stat()
    convert("in", "-o", "out")
    before = contents("out")
    os.utime(clip("in/a.wav", number=2), ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    with pytest.raises(InputError, match="other inputs"):
        convert("in", "-o", "out")
    assert contents("out") == before
    convert("in", "-o", "out", "--overwrite")
    assert contents("out") != before


@pytest.mark.parametrize(
    "control",
    ["--pitch-shift=3", "--strength=0.5", "--intonation=0", "--keep-pitch", "--target-rate"],
)
def test_each_control_changes_the_output(convert, clip, contents, control):
    convert(clip("a.wav", seconds=3), "-o", "out")
    plain = contents("out")
    with pytest.raises(InputError, match="other inputs or settings"):
        convert("a.wav", "-o", "out", control)
    convert("a.wav", "-o", "out", control, "--overwrite")
    assert contents("out") != plain


def test_a_kept_pitch_takes_no_intonation(start, small_voice, clip):
    controls = "--keep-pitch", "--intonation=0.5"
    process = start("convert", small_voice, clip("a.wav"), "-o", "out", *controls)
    assert "leave --intonation out" in process.communicate()[1]
    assert process.returncode == 2
    assert not Path("out").exists()


def test_the_users_files_in_the_output_folder_stay(convert, clip, contents):
    for path in ("in/a.wav", "in/b.wav", "out/b.wav", "out/mine.wav"):
        clip(path)
    before = contents("out")
    with pytest.raises(InputError, match=r"b\.wav already exists"):
        convert("in", "-o", "out")
    assert contents("out") == before
    convert("in/a.wav", "-o", "out")
    assert contents("out").items() > before.items()


@pytest.mark.parametrize(
    "arguments", [("in", "-o", "in"), ("in/a.wav", "-o", "in"), ("in/a.wav", "-o", "link")]
)
def test_output_never_replaces_input(convert, clip, contents, arguments):
    clip("in/a.wav")
    Path("link").symlink_to("in")
    before = contents("in")
    with pytest.raises(InputError, match="input"):
        convert(*arguments, "--overwrite")
    assert contents("in") == before


def test_output_within_the_input_is_not_converted_again(convert, clip, contents):
    clip("in/a.wav")
    for _ in range(2):
        convert("in", "-o", "in/out")
    assert list(contents("in")) == ["a.wav", "out/a.wav"]


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_batch_leaves_only_whole_files(start, small_voice, convert, clip, interrupt):
    clip("in/a.wav")
    clip("in/b.wav", seconds=600)
    process = start("convert", small_voice, "in", "-o", "out")
    while not (Path("out/a.wav").exists() and any(Path("out").glob("*.part"))):
        assert process.poll() is None
        time.sleep(0.005)
    process.send_signal(interrupt)
    errors = process.communicate()[1]
    assert not Path("out/b.wav").exists()
    if interrupt == signal.SIGINT:
        assert (process.returncode, errors.strip()) == (130, "Interrupted.")
        assert not any(Path("out").glob("*.part"))
    clip("in/b.wav")
    assert "1 already done" in convert("in", "-o", "out")


def test_of_two_runs_at_once_for_the_same_file_one_is_refused(start, small_voice, convert, clip):
    slow = start("convert", small_voice, clip("in/a.wav", seconds=600), "-o", "out")
    while not any(Path("out").glob("*.part")):
        assert slow.poll() is None
        time.sleep(0.005)
    slow.send_signal(signal.SIGSTOP)
    with pytest.raises(InputError, match="Another run is writing"):
        convert("in/a.wav", "-o", "out", "--pitch-shift=2")
    assert "Converted 1 of 1" in convert(clip("in/b.wav"), "-o", "out", "--pitch-shift=2")


def test_an_install_that_cannot_be_written_to_and_has_no_home_works(request, small_pair):
    """A file in a folder's place stops even root from writing."""
    for package in ("pipeline", "hmmabn", "configs"):
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(request.config.rootpath / package, package, ignore=skipped)
    for folder in {path.parent for path in Path().rglob("*.py")}:
        (folder / "__pycache__").touch()
    nowhere = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "HMMVC_CACHE", "NUMBA_CACHE_DIR"], os.devnull
    )
    command = [
        sys.executable,
        "-c",
        "from pipeline.cli import main; main()",
        "check",
        small_pair[0],
    ]
    result = subprocess.run(command, env=os.environ | nowhere, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert "for training" in result.stdout


def test_a_disk_that_fills_gives_one_line_and_no_partial_file(start, small_voice, convert, clip):
    convert(clip("a.wav", seconds=3), "-o", "whole")  # compiled code is on disk from here on

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    process = start("convert", small_voice, "a.wav", "-o", "out", preexec_fn=limit_file_size)
    errors = process.communicate()[1]
    assert process.returncode == 1
    assert len(errors.splitlines()) == 1
    assert "out/a.wav" in errors
    assert not list(Path("out").iterdir())


def test_converting_loads_nothing_that_only_training_needs(start, small_voice, clip):
    variables = {"PYTHONPROFILEIMPORTTIME": "1"}
    process = start("convert", small_voice, clip("a.wav"), "-o", "out", variables=variables)
    loaded = {line.split()[-1] for line in process.communicate()[1].splitlines()}
    assert process.returncode == 0
    assert "pipeline.voice" in loaded
    assert not loaded & {"av", "hmmlearn", "jinja2", "joblib", "librosa", "sklearn", "torch"}
    assert not loaded & {"pipeline.phones", "pipeline.text", "pipeline.training", "pyworld"}
