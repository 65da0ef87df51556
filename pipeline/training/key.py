"""Learning the key: from the target alone, and then from matched frames."""

from functools import partial

import numpy as np

from pipeline.audio.files import read_samples
from pipeline.conversion import cues
from pipeline.corpus.records import Corpus, Utterance
from pipeline.features import world
from pipeline.features.extraction import excerpts
from pipeline.features.linear import Affine, principal_axes, regression
from pipeline.features.phone_encoder import CONTENT_ENDS
from pipeline.features.wav2vec2 import Wav2Vec2, Wav2Vec2Features
from pipeline.parallel import parallel_map
from pipeline.training.clustering import spread
from pipeline.training.records import Vectors

WIDTH = 64
# Of the key's parts: those of the encoder's content, wav2vec 2.0 and the predicted envelope.
WEIGHTS = (1.0, 1.7, 0.8, 1.5, 1.0)
# The phonetic features and the detail hear any sound as an English one. The cepstra do not.
FOREIGN_WEIGHTS = (0.5, 1.2, 0.5, 1.5, 1.0)
VOICING_WEIGHT, PITCH_WEIGHT = 0.22, 0.25  # of each cue, against the spread of all the keys
ENVELOPE_AXES, ENVELOPE_WHITENING = 30, 0.4
RIDGE = 0.01
MOST_FRAMES = 80_000
REFINING_RIDGE, PAIRS_PER_RIDGE = 0.015, 20_000
REDUCED_WIDTH, REDUCING_SAMPLE_S = 160, 100


def fit_projection(content: np.ndarray, envelopes: np.ndarray, english: bool) -> Affine:
    """From the target's speech. Keys lie apart as far as the target makes those sounds differ.

    `english` says whether both speakers speak it.
    """
    chosen = spread(np.arange(len(content)), MOST_FRAMES)
    content, centre = content[chosen], content.mean(axis=0)
    centred, columns = content - centre, np.eye(len(centre), dtype=np.float32)
    to_envelope = regression(content, envelopes[chosen], RIDGE).weights
    to_envelope = to_envelope @ principal_axes(centred @ to_envelope, ENVELOPE_AXES)
    to_envelope /= (centred @ to_envelope).std(axis=0) ** ENVELOPE_WHITENING
    parts = [*np.split(columns, CONTENT_ENDS, axis=1), to_envelope]
    joined = np.hstack(
        [
            weight * part / np.sqrt((centred @ part).var(axis=0).sum())
            for weight, part in zip(WEIGHTS if english else FOREIGN_WEIGHTS, parts, strict=True)
            if part.size
        ]
    )
    return Affine.about(centre, joined @ principal_axes(centred @ joined, WIDTH))


def cue_weights(keys: np.ndarray) -> np.ndarray:
    """For keys of the target's speech."""
    weights = np.append(np.full(cues.COUNT - 1, VOICING_WEIGHT), PITCH_WEIGHT)
    return (weights * np.linalg.norm(keys.std(axis=0))).astype(np.float32)


def refine(own: Affine, joint: Vectors, share: float) -> Affine:
    """The source's projection, corrected towards the keys of the frames that its own matched."""
    content, wanted = joint.keys, joint.values
    ridge = REFINING_RIDGE * content.var(axis=0).mean() * max(1, PAIRS_PER_RIDGE / len(content))
    correction = regression(content, wanted - own(content), ridge)
    return Affine.of(own.matrix + np.float32(share) * correction.matrix)


def fit_reduction(encoder: Wav2Vec2, corpus: Corpus) -> Wav2Vec2Features:
    """The features are standardised, and their main directions kept."""
    parts = parallel_map(partial(_encode, encoder), excerpts(corpus, REDUCING_SAMPLE_S), "Encoding")
    sample = np.concatenate(parts)[::2]
    centre, scale = sample.mean(axis=0), 1 / (sample.std(axis=0) + 1e-6)
    axes = scale[:, None] * principal_axes((sample - centre) * scale, REDUCED_WIDTH)
    return Wav2Vec2Features(encoder, Affine.about(centre, axes / ((sample - centre) @ axes).std()))


def _encode(encoder: Wav2Vec2, excerpt: Utterance) -> np.ndarray:
    return encoder(world.low_band(read_samples(excerpt), excerpt.rate_hz))
