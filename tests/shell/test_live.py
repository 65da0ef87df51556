"""hmmvc live: pipes, the playout queue, and real devices on a PulseAudio server of our own."""

import contextlib
import ctypes.util
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

from pipeline import InputError, Voice
from pipeline.audio import devices
from pipeline.audio.playout import LONGEST_S, Playout
from pipeline.live import Relay
from tests.sounds import RATE, decibels, distortion, median_hz, semitones


@pytest.fixture
def speech(demo):
    return soundfile.read(demo / "john/test/both_01.flac", dtype="int16")[0]


def test_a_pipe_answers_before_it_ends_and_keeps_the_length(start, target_only_voice, speech):
    process = start("live", target_only_voice, "--pipe", "--rate", "16000", stdin=subprocess.PIPE)
    content = speech.astype("<i2").tobytes()
    os.write(process.stdin.fileno(), content[:8_001])  # half a sample is left waiting
    made = os.read(process.stdout.fileno(), 1 << 20)
    assert made
    for start_at in range(8_001, len(content), 8_000):
        os.write(process.stdin.fileno(), content[start_at : start_at + 8_000])
        made += os.read(process.stdout.fileno(), 1 << 20)
    process.stdin.close()
    made = np.frombuffer(made + process.stdout.buffer.read(), "<i2") / 32_768
    assert process.wait() == 0
    stream = Voice.load(target_only_voice).stream(RATE)
    wanted = np.append(stream.process(speech / 32_768), stream.flush())[stream.delay_samples :]
    assert decibels(made - wanted) < decibels(wanted) - 50


@pytest.mark.parametrize("clock", [0.998, 1, 1.002])
def test_the_delay_does_not_creep_when_the_two_clocks_differ(clock):
    playout, owed, queued_s = Playout(RATE), 0.0, []
    for _ in range(30_000):
        owed += clock
        for _ in range(int(owed)):
            playout.put(np.ones(160, np.float32))
        owed %= 1
        playout.take(160)
        queued_s.append(playout.queued_s)
    assert max(queued_s) <= 0.04
    assert bool(playout.dropouts) == (clock < 1)


def test_a_late_converter_gives_silence_and_then_catches_up():
    playout, block = Playout(RATE), np.ones(160, np.float32)

    def run(blocks):
        return [(playout.put(block), playout.take(160))[1] for _ in range(blocks)][-1]

    assert run(5).all()
    assert not [playout.take(160) for _ in range(50)][-1].any()
    playout.put(np.tile(block, 50))
    assert playout.queued_s <= LONGEST_S
    assert run(250).all()
    assert (playout.dropouts, playout.queued_s) == (1, pytest.approx(0.01, abs=0.011))


def test_a_converter_that_takes_two_blocks_time_for_a_call_keeps_up(target_only_voice, monkeypatch):
    stream, exchanges, readings = Voice.load(target_only_voice).stream(RATE), {}, []

    @contextlib.contextmanager
    def running(device, exchange):
        exchanges[device.kind] = exchange
        exchange(np.zeros(160 if device.kind == "input" else (160, 1), np.float32), False)
        yield 0

    def process(block):
        for _ in range(2 if exchanges else 0):
            exchanges["input"](np.zeros(160, np.float32), False)
            exchanges["output"](np.zeros((160, 1), np.float32), False)
        return block

    def show(meters):
        readings.append(meters)
        if len(readings) == 20:
            raise KeyboardInterrupt

    monkeypatch.setattr(devices, "running", running)
    monkeypatch.setattr(stream, "process", process)
    microphone, speaker = (devices.Device(kind, 0, "", RATE, 1) for kind in ("input", "output"))
    with pytest.raises(KeyboardInterrupt):
        Relay(stream, microphone, speaker).run(show)
    assert readings[-1].dropouts == 0


def test_a_missing_portaudio_is_named_with_its_remedy(start):
    Path("sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    process = start("live", "--list-devices", variables={"PYTHONPATH": "."})
    errors = process.communicate()[1]
    assert (process.returncode, len(errors.splitlines())) == (1, 1)
    assert "libportaudio2" in errors


def test_a_bad_voice_or_rate_is_named(hmmvc, target_only_voice):
    with pytest.raises(InputError, match="no voice file"):
        hmmvc("live", "absent.voice")
    with pytest.raises(InputError, match="rate 44 is not"):
        hmmvc("live", target_only_voice, "--pipe", "--rate", "44")


@pytest.fixture
def pulse():
    """The variables that make two null sinks a program's devices, and their server."""
    if not (shutil.which("pulseaudio") and shutil.which("pacat")):
        pytest.skip("needs pulseaudio, pulseaudio-utils and libasound2-plugins")
    if not ctypes.util.find_library("portaudio"):
        pytest.skip("needs libportaudio2")
    with tempfile.TemporaryDirectory() as home:  # a socket's path must be short
        Path(home, ".asoundrc").write_text("pcm.!default pulse\nctl.!default pulse\n")
        variables = {"HOME": home, "XDG_RUNTIME_DIR": home, "PULSE_SERVER": f"unix:{home}/socket"}
        modules = [
            f"module-native-protocol-unix socket={home}/socket",
            "module-null-sink sink_name=mouth rate=48000 norewinds=1",
            "module-null-sink sink_name=ear rate=44100 norewinds=1",
        ]
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={m}" for m in modules)]
        environment = os.environ | variables
        server = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
        while subprocess.run(["pactl", "info"], env=environment, capture_output=True).returncode:
            assert server.poll() is None
            time.sleep(0.05)
        yield variables | {"PULSE_SOURCE": "mouth.monitor", "PULSE_SINK": "ear"}, server
        server.kill()
        server.wait()


def listening(start, voice, variables, *options):
    process = start("live", voice, *options, variables=variables)
    while "Speak now" not in (line := process.stdout.readline()):
        assert line, process.stderr.read()
    return process


def test_speech_played_into_a_device_is_recorded_converted(start, pulse, target_only_voice, speech):
    variables = pulse[0]
    listing = start("live", "--list-devices", variables=variables).communicate()[0]
    number = re.search(r"(\d+) pulse", listing)[1]
    process = listening(start, target_only_voice, variables, "--input", "pulse", "--output", number)
    pacat = [
        "pacat",
        "--raw",
        "--format=s16le",
        "--rate=16000",
        "--channels=1",
        "--latency-msec=50",
    ]
    environment = os.environ | variables
    with Path("heard.raw").open("wb") as file:
        command = [*pacat, "--record", "--device=ear.monitor"]
        recorder = subprocess.Popen(command, env=environment, stdout=file)
        played = np.pad(np.tile(speech, 2), RATE).tobytes()
        subprocess.run([*pacat, "--device=mouth"], env=environment, input=played, check=True)
        recorder.terminate()
        recorder.wait()
    process.send_signal(signal.SIGINT)
    printed, errors = process.communicate()
    assert process.returncode == 0, errors
    assert re.search(r"in \[#+ *\] +-\d+ dB  out \[#+ *\] .* delay +\d+ ms  dropouts \d+", printed)

    made, voice = np.fromfile("heard.raw", "<i2") / 32_768, Voice.load(target_only_voice)
    assert abs(semitones(median_hz(made), voice.target_pitch.median_hz)) < 1.5
    heard = np.tile(speech, 2) / 32_768
    assert distortion(made, voice.stream(RATE).process(heard)) < 0.7 * distortion(made, heard)


def test_a_missing_device_and_one_pulled_out_each_get_a_message(start, pulse, target_only_voice):
    variables, server = pulse
    for wanted in ("no such headset", "999"):
        process = start("live", target_only_voice, "--input", wanted, variables=variables)
        errors = process.communicate()[1]
        assert wanted in errors and "--list-devices" in errors and "Traceback" not in errors
    process = listening(start, target_only_voice, variables)
    server.kill()
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert "has stopped. Plug it in again" in errors and "Traceback" not in errors
