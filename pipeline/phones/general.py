"""Phone models for any speaker: Gaussians over the phone encoder's output, shipped in the package.

They stand in where a speaker's own models cannot be trusted. recipes/general_models.py makes them.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hmmabn.mixture import Mixtures
from pipeline import archive
from pipeline.corpus.records import Utterance
from pipeline.features import mfcc, world
from pipeline.features.encoder_input import band_powers
from pipeline.features.extraction import analysed
from pipeline.features.linear import Affine
from pipeline.features.phone_encoder import PhoneEncoder, weights
from pipeline.text.articulation import phone_distances

KIND, VERSION = "general phone models", 1
STATISTICS = Path(__file__).with_name("general.safetensors")
LOWEST_NATS = -500  # under the best state; it keeps the logarithm finite
KINSHIP_DISTANCE = 0.02  # a phone this much further away counts e times less


class Statistics(NamedTuple):
    """The first phone is the pause."""

    phones: tuple[str, ...]
    projection: np.ndarray  # an Affine's matrix, after which every state's variances are 1
    means: np.ndarray  # (phones, states, dimensions)
    frame_counts: np.ndarray  # (phones, states)


@dataclass(frozen=True)
class GeneralModels:
    """Each phone is a mixture of the shipped ones, weighted by their likeness to it.

    So they cover other languages, and an accent fits better than a wrong word.
    """

    phones: tuple[str, ...]
    states: int
    gaussians: Mixtures  # state k of shipped phone i is density `states * i + k`
    kinship: np.ndarray  # (phones, shipped phones) each row sums to 1
    frame_counts: np.ndarray  # (densities,) none for a phone that is not shipped

    @classmethod
    @lru_cache(maxsize=2)
    def covering(cls, phones: tuple[str, ...], states: int) -> "GeneralModels":
        """For these phones, and after them the other shipped ones: a short text has few rivals."""
        shipped = statistics()
        every = (*phones, *(phone for phone in shipped.phones if phone not in phones))
        places = (2 * np.arange(states) + 1) * shipped.means.shape[1] // (2 * states)
        means = np.concatenate(shipped.means[:, places])
        distances = phone_distances(every, shipped.phones)
        kinship = np.exp(-distances / KINSHIP_DISTANCE)
        kinship[1:, 0] = kinship[0, 1:] = 0  # the pause is like no phone
        kinship /= kinship.sum(axis=1, keepdims=True)
        counts = ((distances == 0) @ shipped.frame_counts[:, places]).ravel()
        return cls(every, states, Mixtures.single(means, np.ones_like(means)), kinship, counts)

    def log_likelihoods(self, encoded: np.ndarray) -> np.ndarray:
        """The (frames, densities) table, numbered as that of `PhoneModels` is."""
        shipped = self.gaussians.log_likelihoods(encoded)
        best = shipped.max(axis=1, keepdims=True)
        ratios = np.exp((shipped - best).clip(LOWEST_NATS), dtype=float)
        mixed = self.kinship @ ratios.reshape(len(encoded), -1, self.states)
        return best + np.log(mixed).reshape(len(encoded), -1).astype(np.float32)


@cache
def statistics() -> Statistics:
    meta, arrays = archive.unpack(STATISTICS, KIND, VERSION)
    return Statistics(tuple(meta["phones"]), **arrays)


def observe(utterance: Utterance) -> np.ndarray:
    """(frames, dimensions) what the general models observe."""

    def analyse(samples: np.ndarray) -> dict[str, np.ndarray]:
        return {"content": encode(world.low_band(samples, utterance.rate_hz)).astype(np.float16)}

    content = analysed(utterance, ("content", weights().fingerprint), analyse)["content"]
    return Affine.of(statistics().projection)(content.astype(np.float32))


def encode(samples: np.ndarray) -> np.ndarray:
    """The encoder's content, without its detail, for samples at the analysis rate."""
    encoded = PhoneEncoder(detail=False)(band_powers(mfcc.power_spectra(samples)), last=True)
    assert encoded is not None
    return encoded.content
