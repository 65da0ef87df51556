"""Who speaks in each recording, as far as the corpus says, and the choice of one."""

import os
import re
from collections import Counter
from pathlib import Path

from pipeline.corpus.discovery import fold
from pipeline.corpus.layouts import Texts
from pipeline.errors import InputError

_KNOWN_PATH = re.compile(
    r"""/(p\d{3}|s5)_\d{3}(?:_mic[12])?$                    # VCTK
      | /(\d+)/(\d+)/\2[-_]\3[-_]\d{4,6}(?:_\d{6})?$  # LibriSpeech, LibriTTS and Multilingual
      | /(\d+)_\d+_\d{6}_\d{6}$                        # LibriTTS, out of its folders
      | /([FM][A-Z]{3}\d)/S[AIX]\d+(?:\.WAV)?$         # TIMIT
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LIBRISPEECH_LIST = re.compile(r"(\d+)-\d+\.trans\.txt")
_LISTED_SPEAKERS = 12
_SHOWN_CHARACTERS = 16  # Common Voice's ids have 128


def find_speakers(audio: list[Path], texts: Texts) -> dict[Path, set[str]]:
    """The declared speakers of each recording. A folder alone declares nobody."""
    voices = _festvox_voices(texts)
    speakers = {}
    for file in audio:
        names = {name for name in texts.marks.get(file, ()) if name}
        if listed := texts.listed.get(file):
            librispeech = _LIBRISPEECH_LIST.fullmatch(listed.origin.name)
            name = listed.speaker or (librispeech[1] if librispeech else voices.get(listed.origin))
            names = names or ({name} if name else set())
        if not names and (own := texts.own.get(file)) and own.speaker:
            names = {own.speaker}
        if not names and (known := _KNOWN_PATH.search(file.with_suffix("").as_posix())):
            names = {next(filter(None, known.groups()))}
        speakers[file] = names
    return speakers


def choose_speaker(
    root: Path, speakers: dict[Path, set[str]], wanted: str | None
) -> dict[Path, set[str]]:
    """The recordings to use, each with its chosen speakers. Several are never blended unasked."""
    counts = Counter(name for names in speakers.values() for name in sorted(names))
    if wanted is None:
        if len(set(map(fold, counts))) > 1:
            raise InputError(f"{root}: holds {len(counts)} speakers. {_how_to_choose(counts)}")
        return speakers
    if not counts:
        return _choose_by_path(root, list(speakers), wanted)
    chosen = set()
    for part in [wanted] if wanted in counts else wanted.split(","):
        key = fold(part.strip())
        fitting = [name for name in counts if fold(name) == key] or [
            name for name in counts if len(key) >= 8 and fold(name).startswith(key)
        ]
        if len(set(map(fold, fitting))) != 1:
            raise InputError(f"{root}: has no speaker '{part}'. {_how_to_choose(counts)}")
        chosen.update(fitting)
    return {file: names & chosen for file, names in speakers.items() if names & chosen}


def _festvox_voices(texts: Texts) -> dict[Path, str]:
    """Festvox lists that hold the same prompt are different voices, named by their folders."""
    prompts = [
        (file.stem, row.origin)
        for file, row in texts.listed.items()
        if row.origin.name == "txt.done.data"
    ]
    lists = {origin for _, origin in prompts}
    if len(set(prompts)) == len(dict(prompts)):
        return {}
    top = os.path.commonpath(lists)
    return {origin: origin.relative_to(top).parts[0] for origin in lists}


def _choose_by_path(root: Path, audio: list[Path], wanted: str) -> dict[Path, set[str]]:
    pattern = re.compile(rf"(?:^|/){re.escape(fold(wanted))}[/_. -]")
    paths = {file: fold(file.relative_to(root.parent).as_posix()) for file in audio}
    if chosen := {file: {wanted} for file in audio if pattern.search(paths[file])}:
        return chosen
    raise InputError(
        f"{root}: names no speakers, and no folder or file there is called '{wanted}'; leave "
        "--speaker out, or set it for one side only with --src-speaker or --trg-speaker"
    )


def _how_to_choose(counts: Counter[str]) -> str:
    short = {name: name[:_SHOWN_CHARACTERS] if len(name) > 40 else name for name in counts}
    common = counts.most_common(_LISTED_SPEAKERS)
    listing = [f"{short[name]} ({count} file{'s' * (count > 1)})" for name, count in common]
    if len(counts) > _LISTED_SPEAKERS:
        listing.append(f"and {len(counts) - _LISTED_SPEAKERS} more")
    return (
        f"Choose one with --speaker, --src-speaker or --trg-speaker: {', '.join(listing)}. "
        "If several names are one person, join them with commas"
    )
