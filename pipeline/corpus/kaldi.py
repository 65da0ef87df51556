"""Kaldi's data folders: wav.scp, segments, text and utt2spk."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.corpus.index import AudioIndex
from pipeline.corpus.marks import Marks
from pipeline.corpus.records import Interval, Transcript
from pipeline.corpus.textfiles import read_text
from pipeline.errors import InputError

FILE_NAMES = ("wav.scp", "segments", "text", "utt2spk")


@dataclass
class KaldiData:
    transcripts: dict[Path, Transcript] = field(default_factory=dict)
    marks: dict[Path, dict[str | None, Marks]] = field(default_factory=dict)
    without_audio: list[str] = field(default_factory=list)


def is_kaldi(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("wav.scp", "utt2spk"))


def listed_audio(files: list[Path], encoding: str) -> list[Path]:
    """What any wav.scp among the files names, as a data folder seldom holds its own audio."""
    lists = [(file, _rows(file, encoding)) for file in files if file.name == "wav.scp"]
    found = (_located(value, file) for file, rows in lists for value in rows.values())
    return list(dict.fromkeys(filter(None, found)))


def read_kaldi(folder: Path, index: AudioIndex, encoding: str) -> KaldiData:
    paths, segments, texts, speakers = (_rows(folder / name, encoding) for name in FILE_NAMES)
    origin, data = folder / "text", KaldiData()

    def recording(name: str) -> Path | None:
        """Without a wav.scp, or where the audio has moved, it is found by its name."""
        value = paths.get(name, "" if paths else name)
        if value.endswith("|"):
            raise InputError(
                f"{folder / 'wav.scp'}: '{name}' is a command, and hmmvc runs none; "
                "put the audio file's path in its place"
            )
        found = index.at(file) if (file := _located(value, origin)) else index.find(value, origin)
        return found[0] if len(found) == 1 else None

    spans: dict[tuple[Path, str | None], list[Interval]] = {}
    for name in segments or (texts | speakers | paths):
        source, start_s, end_s = (
            _segment(name, segments[name], folder) if segments else (name, 0, 0)
        )
        if not (file := recording(source)):
            data.without_audio.append(name)
        elif segments:
            span = Interval(start_s, end_s, texts.get(name, ""))
            spans.setdefault((file, speakers.get(name)), []).append(span)
        else:
            data.transcripts[file] = Transcript(origin, texts.get(name) or None, speakers.get(name))
    for (file, speaker), own in spans.items():
        data.marks.setdefault(file, {})[speaker] = Marks(folder / "segments", tuple(sorted(own)))
    return data


def _rows(path: Path, encoding: str) -> dict[str, str]:
    rows: dict[str, str] = {}
    for line in read_text(path, encoding).split("\n") if path.is_file() else ():
        name, value = [*line.split(maxsplit=1), "", ""][:2]
        if name and rows.setdefault(name, value.strip()) != value.strip():
            raise InputError(f"{path}: '{name}' has two different lines; remove one of them")
    return rows


def _located(value: str, origin: Path) -> Path | None:
    """Paths are relative to the recipe's folder, which lies some way above the list."""
    candidates = (folder / value for folder in origin.parents)
    return next(
        (path for path in candidates if value and not value.endswith("|") and path.is_file()), None
    )


def _segment(name: str, value: str, folder: Path) -> tuple[str, float, float]:
    """An end of -1 is the recording's."""
    try:
        source, start, end = value.split()
        start_s, end_s = float(start), math.inf if float(end) == -1 else float(end)
        if not 0 <= start_s < end_s:
            raise ValueError(value)
    except ValueError as error:
        raise InputError(
            f"{folder / 'segments'}: '{name}' needs a recording, a start and a later end; mend it"
        ) from error
    return source, start_s, end_s
