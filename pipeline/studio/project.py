"""What belongs to one voice: NAME/ with its recordings, NAME.voice and NAME.report/."""

import codecs
import contextlib
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import msgspec

from pipeline.config import Reading, validated
from pipeline.errors import InputError
from pipeline.outputs import write_atomically
from pipeline.studio.folder import CLIPS, CONVERTED, PRIVATE, Folder, checked_name, visible

LEXICON_NAME = "lexicon.txt"
_VOICE, _REPORT = ".voice", ".report"


class Profile(msgspec.Struct, frozen=True):
    """What the user has said of a speaker."""

    language: str = Reading().language
    speaker: str | None = None
    encoding: str = Reading().encoding
    prompts: tuple[str, ...] = ()  # in place of ours
    consent: str | None = None  # when it was confirmed


@dataclass(frozen=True)
class Project:
    """Any of its parts may be absent."""

    folder: Folder
    name: str

    def __post_init__(self) -> None:
        name = checked_name(self.name).lower()
        if name in (CLIPS, CONVERTED) or name.endswith((_VOICE, _REPORT)):
            raise InputError(f"The studio needs the name '{self.name}' itself. Choose another.")

    @property
    def recordings(self) -> Path:
        return self.folder.place(self.name)

    @property
    def voice(self) -> Path:
        return self.folder.inside(self.folder.root / (self.name + _VOICE))

    @property
    def report(self) -> Path:
        return self.folder.inside(self.folder.root / (self.name + _REPORT))

    @property
    def lexicon(self) -> Path:
        return self.file(LEXICON_NAME)

    def file(self, relative: str) -> Path:
        return self.folder.place(f"{self.name}/{relative}")

    def private(self, name: str) -> Path:
        return self.folder.inside(self.recordings / PRIVATE / name)

    def files(self) -> dict[str, os.DirEntry[str]]:
        return dict(self.folder.walk(self.recordings))

    def profile(self) -> Profile:
        path = self.private("profile.json")
        try:
            return msgspec.json.decode(path.read_bytes(), type=Profile)
        except (FileNotFoundError, NotADirectoryError):
            return Profile()
        except msgspec.DecodeError as error:
            raise InputError(f"{path} is damaged. Delete it, and reload this page.") from error

    def save(self, profile: Profile) -> None:
        self.reading(profile)
        with write_atomically(self.private("profile.json")) as temporary:
            temporary.write_bytes(msgspec.json.encode(profile))

    def reading(self, profile: Profile | None = None) -> Reading:
        profile = profile or self.profile()
        return validated(
            Reading(
                language=profile.language,
                speaker=profile.speaker,
                encoding=profile.encoding,
                lexicon=str(self.lexicon) if self.lexicon.is_file() else None,
            )
        )

    def write_text(self, path: Path, text: str) -> None:
        """In UTF-8. Among texts that are read as something else, a byte-order mark says so."""
        is_usual = codecs.lookup(self.profile().encoding).name == "utf-8"
        with write_atomically(path) as temporary:
            temporary.write_text(f"{text}\n", "utf-8" if is_usual else "utf-8-sig", "replace")

    def fingerprint(self) -> str:
        """It changes with any file, or with the way of reading them. No file is opened for it."""
        profile = self.profile()
        stats = {name: entry.stat() for name, entry in self.files().items()}
        state = [(name, each.st_size, each.st_mtime_ns) for name, each in stats.items()]
        described = ascii([profile.language, profile.speaker, profile.encoding, state])
        return hashlib.sha256(described.encode()).hexdigest()


def find_projects(folder: Folder) -> list[Project]:
    names = {
        entry.name if entry.is_dir() else entry.name.removesuffix(_VOICE)
        for entry in visible(folder.root)
        if entry.is_dir() or entry.name.endswith(_VOICE)
    }
    projects = []
    for name in sorted(names, key=str.casefold):
        with contextlib.suppress(InputError):  # a folder of the studio's own, or a report
            projects.append(Project(folder, name))
    return projects
