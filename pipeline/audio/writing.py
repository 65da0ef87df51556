"""Writing converted speech, marked as such."""

import errno
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soundfile

from pipeline.audio.formats import FORMATS
from pipeline.audio.pcm import BLOCK_SAMPLES
from pipeline.audio.records import Recording

TAGS = {
    "title": "Converted speech",
    "comment": "Synthetic speech: a recording converted to another voice by hmmvc.",
}
_SAMPLE_BYTES = {"PCM_U8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}


def write_converted(
    path: Path, blocks: Iterable[np.ndarray], like: Recording, suffix: str = "wav"
) -> list[str]:
    """Mono, at the rate and depth of `like` as far as the format allows, and with its picture.

    It returns what of `like` was left out.
    """
    form = FORMATS[suffix]
    if form.codec:
        from pipeline.audio.encoding import encode

        return encode(path, blocks, like, form, TAGS)
    container, subtype = form.container, like.subtype if like.subtype in _SAMPLE_BYTES else "PCM_16"
    if container == "WAV" and like.sample_count * _SAMPLE_BYTES[subtype] >= 2**31:
        container = "RF64"  # with room for slowed speech
    elif container == "FLAC":
        subtype = "PCM_24" if _SAMPLE_BYTES[subtype] > 2 else "PCM_16"
    elif container == "OGG":
        subtype = "VORBIS"
    # soundfile encodes a name strictly, so one that is not valid Unicode must go as bytes.
    name = str(path) if str(path).isprintable() else bytes(path)
    try:
        with soundfile.SoundFile(name, "w", like.rate_hz, 1, subtype, format=container) as sound:
            sound.software, sound.title, sound.comment = "hmmvc", TAGS["title"], TAGS["comment"]
            for block in blocks:
                for start in range(0, len(block), BLOCK_SAMPLES):  # Vorbis takes them on its stack
                    sound.write(block[start : start + BLOCK_SAMPLES])
    except soundfile.LibsndfileError as error:
        raise OSError(errno.EIO, "Cannot be written", str(path)) from error
    return []
