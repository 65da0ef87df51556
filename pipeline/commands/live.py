"""hmmvc live"""

import io
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, cast

from pipeline.audio import devices
from pipeline.config import Controls
from pipeline.errors import InputError

if TYPE_CHECKING:
    from pipeline.live import Meters

METER_WIDTH, METER_RANGE_DB = 12, 60
READINGS_A_LINE = 20  # where the output is a log and not a terminal


def list_devices() -> None:
    print(devices.describe_devices())


def run(
    voice_path: Path, input_: str | None, output: str | None, rate: int | None, controls: Controls
) -> None:
    from pipeline.live import Relay
    from pipeline.voice import Voice

    voice = Voice.load(voice_path)
    microphone = devices.find_device("input", input_, rate)
    speaker = devices.find_device("output", output, rate)
    relay = Relay(voice.stream(microphone.rate_hz, controls), microphone, speaker)
    for device in (microphone, speaker):
        print(f"{device.kind.capitalize():7} {device.name}, at {device.rate_hz / 1000:g} kHz")
    readings, line = 0, ""

    def show(meters: "Meters") -> None:
        nonlocal readings, line
        if not readings:
            print("Speak now. Wear headphones, or the voice will hear itself. Ctrl-C stops it.")
        line = (
            f"in {_meter(meters.input_db)}  out {_meter(meters.output_db)}  "
            f"delay {1000 * meters.delay_s:3.0f} ms  dropouts {meters.dropouts}"
        )
        if sys.stdout.isatty():
            print(line, end="\r", flush=True)
        elif readings % READINGS_A_LINE == 0:
            print(line)
        readings += 1

    signal.signal(signal.SIGINT, signal.default_int_handler)  # here it is the usual way to end
    try:
        relay.run(show)
    except KeyboardInterrupt:
        pass
    finally:
        print(f"\r{line}" if sys.stdout.isatty() else line)


def run_pipe(voice_path: Path, rate: int, controls: Controls) -> None:
    from pipeline.live import relay_pipe
    from pipeline.voice import Voice

    stream = Voice.load(voice_path).stream(rate, controls)
    if sys.stdin.isatty() or sys.stdout.isatty():
        raise InputError("--pipe reads and writes raw samples. Put it between two pipes or files.")
    relay_pipe(stream, *(cast(io.BufferedIOBase, each.buffer) for each in (sys.stdin, sys.stdout)))


def _meter(level_db: float) -> str:
    filled = round(METER_WIDTH * min(max(1 + level_db / METER_RANGE_DB, 0), 1))
    return f"[{'#' * filled:{METER_WIDTH}}] {level_db:4.0f} dB"
