"""Train the phone encoder. Run it again with the same arguments to go on where it stopped."""

import argparse
import json
import sys
from pathlib import Path

import numpy as np

from pipeline import archive
from pipeline.audio.files import open_recording, read_samples
from pipeline.corpus.discovery import find_audio
from pipeline.errors import InputError
from pipeline.features import phone_encoder, world
from pipeline.features.wav2vec2 import Wav2Vec2
from pipeline.outputs import write_atomically
from recipes.encoder.fitting import fit
from recipes.encoder.spoiling import Spoiler
from recipes.encoder.tape import load_tape

STEPS = 15_500
TEACHER = "facebook/wav2vec2-base-960h"


def main() -> None:
    parser = argparse.ArgumentParser("python -m recipes.encoder", description=__doc__)
    add = parser.add_argument
    add("corpora", nargs="+", type=Path, help="folders of transcribed English, of many speakers")
    add("--work", type=Path, required=True, help="gets the labels, checkpoints and weights")
    add("--sounds", type=Path, help="a folder of instruments and other sound without speech")
    add("--teacher", default=TEACHER, help="the pretrained encoder that the detail is learnt from")
    add("--steps", type=int, default=STEPS)
    add("--variety", type=int, default=600, help="how many rooms, and noises, to make up")
    add("--credit", default="", help="for the recordings; the weights carry it")
    options = parser.parse_args()

    sounds = _read_sounds(options.sounds) if options.sounds else []
    teacher = Wav2Vec2.at(options.teacher)
    _claim(options.work, options.corpora, teacher)
    spoiler = Spoiler(*load_tape(options.corpora, teacher, options.work), sounds, options.variety)
    arrays = fit(spoiler, options.steps, options.work / "checkpoint.pt").arrays()
    meta, path = {"credit": options.credit}, options.work / phone_encoder.WEIGHTS.name
    with write_atomically(path) as temporary:
        temporary.write_bytes(
            archive.pack(phone_encoder.KIND, phone_encoder.FORMAT_VERSION, meta, arrays)
        )
    print(
        f"Weights: {path}\nThe shipped ones are untouched: docs/encoder.md says how to use these."
    )


def _read_sounds(folder: Path) -> list[np.ndarray]:
    recordings = map(open_recording, find_audio(folder).values())
    return [world.low_band(read_samples(each), each.rate_hz).astype("f") for each in recordings]


def _claim(work: Path, corpora: list[Path], teacher: Wav2Vec2) -> None:
    """Work that was begun on other recordings, or with another teacher, must not be resumed."""
    contents = [
        [(name, path.stat().st_size) for name, path in find_audio(corpus).items()]
        for corpus in corpora
    ]
    path, listing = work / "corpora.json", json.dumps([teacher.fingerprint, contents])
    if path.exists() and path.read_text() != listing:
        raise InputError(
            f"{work} holds work on other recordings, or by another teacher. Choose another folder."
        )
    with write_atomically(path) as temporary:
        temporary.write_text(listing)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit("\nInterrupted. The same command goes on from the last checkpoint.")
