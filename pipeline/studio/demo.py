"""The synthetic speech from which the demo voices are made."""

import shutil
from pathlib import Path

from pipeline.studio.folder import CLIPS, Folder
from pipeline.studio.project import Profile, Project

_PACKAGED = Path(__file__).resolve().with_name("demo_speech")
# A wheel carries the part of the checkout's data/demo that is used here.
SPEECH = _PACKAGED if _PACKAGED.is_dir() else _PACKAGED.parents[2] / "data" / "demo"
VOICES = {"Demo woman": SPEECH / "ljspeech" / "train", "Demo man": SPEECH / "john" / "train"}
SAMPLE = SPEECH / "cori" / "test" / "both_01.flac"  # of a third speaker
_USED = "*_[01]?.*"  # over a minute of each


def files_of(voice: str) -> list[Path]:
    return sorted(VOICES[voice].glob(_USED))


def lay_out(project: Project) -> None:
    """Give a demo voice its recordings. From then on it is a project like any other."""
    project.save(Profile(consent="Not needed: the speech is synthetic."))
    for file in files_of(project.name):
        shutil.copyfile(file, project.file(file.name))


def add_sample(folder: Folder) -> Path:
    path = folder.place(f"{CLIPS}/Demo sentence{SAMPLE.suffix}")
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        shutil.copyfile(SAMPLE, path)
    return path
