"""The folder's recordings, as the workflows take them."""

import functools
from pathlib import Path

from pipeline.audio.files import open_recording
from pipeline.audio.records import Recording
from pipeline.corpus.kaldi import listed_audio
from pipeline.corpus.layouts import files_outside
from pipeline.studio.project import Project


def corpus_path(project: Project) -> Path:
    """The workflows follow links and lists wherever they lead, so here none may lead outside."""
    nearby = list(map(project.folder.inside, files_outside(project.recordings)))
    files = [*map(Path, project.files().values()), *nearby]
    for listed in listed_audio(files, project.profile().encoding):
        project.folder.inside(listed)
    return project.recordings


def opened(path: Path) -> Recording:
    """Opening reads all of a film, which each move of a control should not repeat."""
    return _opened(path, path.stat().st_mtime_ns, path.stat().st_size)


@functools.lru_cache(maxsize=8)
def _opened(path: Path, changed_ns: int, size: int) -> Recording:
    return open_recording(path)
