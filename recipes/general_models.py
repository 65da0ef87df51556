"""Make the general phone models: each state's mean in the shipped encoder's output."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy.linalg

from pipeline import archive
from pipeline.errors import InputError
from pipeline.features.linear import Affine
from pipeline.features.phone_encoder import weights
from pipeline.outputs import write_atomically
from pipeline.parallel import parallel_map
from pipeline.phones import general
from pipeline.phones.transcript_graph import frame_densities
from recipes.encoder.records import STATES, Take
from recipes.encoder.tape import labelled

DIMENSIONS = 32
FRAMES_A_SPEAKER = 12_000
FEWEST_SEGMENTS = 20  # a rarer phone is better made of similar ones


def main() -> None:
    parser = argparse.ArgumentParser("python -m recipes.general_models", description=__doc__)
    add = parser.add_argument
    add("corpora", nargs="+", type=Path, help="folders of transcribed speech, of many speakers")
    add("--work", type=Path, required=True, help="as for recipes.encoder, whose labels it shares")
    add("--credit", default="", help="for the recordings; the models carry it")
    options = parser.parse_args()

    speakers = (own for corpus in options.corpora for own in labelled(corpus, options.work) if own)
    arrays = fit([take for own in speakers for take in _sample(own)])._asdict()
    meta = {"phones": arrays.pop("phones"), "encoder": weights().fingerprint}
    content = archive.pack(general.KIND, general.VERSION, meta | {"credit": options.credit}, arrays)
    path = options.work / general.STATISTICS.name
    with write_atomically(path) as temporary:
        temporary.write_bytes(content)
    print(f"Models: {path}\nTo use them, copy them over {general.STATISTICS}")


def fit(takes: Sequence[Take]) -> general.Statistics:
    """Linear discriminant analysis, with the states as its classes."""
    segments = Counter(phone for take in takes for phone in take.alignment.phones)
    phones = sorted(phone for phone in segments if segments[phone] >= FEWEST_SEGMENTS)
    inventory = [*phones, *(segments.keys() - phones)]
    labels = np.concatenate([frame_densities(take.alignment, inventory, STATES) for take in takes])
    used = np.concatenate([take.trusted.repeat(np.diff(take.alignment.edges)) for take in takes])
    used &= labels < STATES * len(phones)
    frames = np.concatenate(parallel_map(general.encode, [take.samples for take in takes]))
    frames, labels = frames[used], labels[used]

    means = np.array([frames[labels == k].mean(axis=0, dtype=float) for k in np.unique(labels)])
    within = np.cov(frames - means[labels], rowvar=False)
    axes = scipy.linalg.eigh(np.cov(means, rowvar=False), within)[1][:, ::-1][:, :DIMENSIONS]
    projection = Affine.about(means.mean(axis=0), axes)
    return general.Statistics(
        tuple(phones),
        projection.matrix,
        projection(means).astype(np.float32).reshape(len(phones), STATES, -1),
        np.bincount(labels).reshape(len(phones), STATES),
    )


def _sample(takes: list[Take]) -> list[Take]:
    return takes[:: sum(len(take.f0_hz) for take in takes) // FRAMES_A_SPEAKER + 1]


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(f"Error: {error}")
