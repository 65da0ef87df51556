"""A studio in a process of its own, and a Chromium whose microphone is a WAV file.

The studio's tests and its benchmark both stand on these.
"""

import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class RunningStudio:
    """`hmmvc studio` on a free port of the loopback interface."""

    def __init__(self, folder: Path, environment: dict[str, str] | None = None) -> None:
        self.folder = folder
        command = [sys.executable, "-c", "from pipeline.cli import main; main()", "studio"]
        self.process = subprocess.Popen(
            [*command, str(folder), "--port", "0", "--no-browser"],
            cwd=ROOT,
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address = re.search(r"http://\S+", self.process.stdout.readline())[0]

    def __enter__(self) -> "RunningStudio":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.send_signal(signal.SIGINT)
        self.process.communicate()


def launch_chromium(playwright, microphone: Path | None = None):
    """A context may use the microphone only if it is given that permission."""
    hearing = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}",
    ]
    return playwright.chromium.launch(
        executable_path=CHROMIUM, args=_QUIET + (hearing if microphone else [])
    )
