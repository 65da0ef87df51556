"""hmmvc train"""

from pathlib import Path

from pipeline.commands.common import command_line, show_guesses
from pipeline.config import Settings
from pipeline.making import make_voice, report_folder


def run(src: Path | None, trg: Path, voice_path: Path, settings: Settings, overwrite: bool) -> None:
    report = make_voice(src, trg, voice_path, settings, overwrite, show_guesses)
    folder = report_folder(voice_path)
    converted = folder.with_suffix(".converted")
    print(report.text())
    print(f"Voice:  {voice_path}")
    print(f"Report: {folder / 'index.html'}")
    print("Next:  ", command_line("convert", voice_path, src or "SPEECH", "-o", converted))
