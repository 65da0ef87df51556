"""WAV, FLAC and their kin, which libsndfile reads exactly and from any sample."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Literal

import soundfile

from pipeline.audio.records import DAMAGED, Header, Reader, UnusableAudio

BLOCK_SAMPLES = 1 << 16
_SIGNATURES = (b"RIFF", b"RIFX", b"RF64", b"riff", b"FORM", b"fLaC", b"caff", b".snd", b"NIST")
_EXACT = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")
_UNKNOWN_LENGTH_BYTES = 0x7FFF0000  # recorders that stream a WAV declare about 2 or 4 GB
_STRAY_BYTES = 256  # of padding or an old tag, after the last chunk


class _SequentialFile(soundfile.SoundFile):
    """soundfile seeks after each read of a seekable file, which slows FLAC."""

    def seekable(self) -> bool:
        return False


def is_pcm(path: Path) -> bool:
    try:
        with _open(path) as sound:
            return sound is not None and sound.subtype.startswith(_EXACT)
    except soundfile.LibsndfileError:
        return False


def read(path: Path, first_sample: int = 0) -> Reader:
    try:
        with _open(path) as sound:
            if sound is None:
                raise UnusableAudio(path, DAMAGED)
            declared_s = sound.frames / sound.samplerate if sound.frames < 2**62 else 0
            yield Header(sound.samplerate, sound.channels, sound.subtype, declared_s)
            if first_sample:
                sound.seek(first_sample)
            while len(block := sound.read(BLOCK_SAMPLES, dtype="float32", always_2d=True)):
                yield block
    except soundfile.LibsndfileError as error:
        raise UnusableAudio(path, DAMAGED) from error


def runs_past_its_header(path: Path) -> bool:
    """Whether a WAV or AIFF holds more sound than it declares, as when its recorder crashed.

    One that holds less is refused. libsndfile would read both short, without a word.
    """
    with path.open("rb") as file:
        head, size = file.read(12), os.fstat(file.fileno()).st_size
        if head[:4] + head[8:11] not in (b"RIFFWAV", b"FORMAIF"):
            return False
        chunks = _chunks(file, "little" if head.startswith(b"RIFF") else "big")
        for name, start, length in chunks:
            if name not in (b"data", b"SSND"):
                continue
            if (share := (size - start) / max(length, 1)) < 0.99 and length < _UNKNOWN_LENGTH_BYTES:
                reason = f"is cut short, at {share:.0%} of its length; copy or export it again"
                raise UnusableAudio(path, reason)
            if size - start - length <= _STRAY_BYTES:
                return False
            name, start, length = next(chunks)
            is_chunk = name.isascii() and name.decode().isprintable() and start + length <= size + 1
            return not (is_chunk or name.startswith(b"ID3"))
    return False


def _chunks(file: BinaryIO, order: Literal["little", "big"]) -> Iterator[tuple[bytes, int, int]]:
    while len(head := file.read(8)) == 8:
        start, length = file.tell(), int.from_bytes(head[4:], order)
        yield head[:4], start, length
        file.seek(start + length + length % 2)


@contextlib.contextmanager
def _open(path: Path) -> Iterator[soundfile.SoundFile | None]:
    """By descriptor, so that the suffix has no say."""
    with path.open("rb", buffering=0) as file:
        if file.read(4) not in _SIGNATURES:
            yield None
            return
        file.seek(0)
        with _SequentialFile(os.dup(file.fileno())) as sound:
            yield sound
