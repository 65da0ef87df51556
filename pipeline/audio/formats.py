"""The files that converted speech can be written as, by their suffixes."""

from typing import NamedTuple


class Format(NamedTuple):
    container: str
    codec: str | None = None  # FFmpeg's; without one, libsndfile writes the container
    holds_picture: bool = False


FORMATS = {
    "wav": Format("WAV"),
    "flac": Format("FLAC"),
    "ogg": Format("OGG"),
    "mp3": Format("mp3", "libmp3lame"),
    "opus": Format("opus", "libopus"),
    "m4a": Format("ipod", "aac"),
    "mp4": Format("mp4", "aac", True),
    "m4v": Format("mp4", "aac", True),
    "mov": Format("mov", "aac", True),
    "mkv": Format("matroska", "libopus", True),
    "webm": Format("webm", "libopus", True),
}
