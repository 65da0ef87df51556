"""Audio that only ffmpeg can reach: voice memos and the sound of videos."""

import atexit
import functools
import shutil
import subprocess
import tempfile
from pathlib import Path

from pipeline import limits

SUFFIXES = frozenset(
    {
        ".m4a",
        ".m4b",
        ".mp4",
        ".mov",
        ".3gp",
        ".aac",
        ".amr",
        ".webm",
        ".mkv",
        ".mka",
        ".wma",
        ".avi",
    }
)
_DEMUXERS = "mov,matroska,aac,amr,asf,avi,wav,mp3,ogg,flac"  # no playlists: they open other files


class DecodingError(Exception):
    """The message says why, without the file's name."""


@functools.cache
def decoded(path: Path, digest: str) -> Path:
    """A seekable copy of the first audio track, made once and kept until the process ends."""
    ffmpeg = shutil.which("ffmpeg")
    if ffmpeg is None:
        raise DecodingError(
            "needs ffmpeg, which is not on PATH; install it (apt install ffmpeg, "
            "brew install ffmpeg or winget install ffmpeg), or export the file as WAV"
        )
    folder = tempfile.mkdtemp(prefix="hmmvc-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    copy = Path(folder, f"{digest}.flac")
    source = ["-format_whitelist", _DEMUXERS, "-i", f"file:{path}", "-map", "0:a:0"]
    just_past_limit = ["-t", str(limits.MAX_FILE_HOURS * 3600 + 1)]
    command = [ffmpeg, "-nostdin", "-xerror", *source, *just_past_limit, str(copy)]
    if subprocess.run(command, capture_output=True, check=False).returncode:
        raise DecodingError("has no sound that ffmpeg can decode; copy or export it again")
    return copy
