"""One speaker's phone HMMs, kept as the statistics that they are estimated from."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import msgspec
import numpy as np

from hmmabn.mixture import Mixtures, Moments, Prior
from pipeline import archive
from pipeline.errors import InputError
from pipeline.phones.observations import DIMENSIONS
from pipeline.phones.records import Norms
from pipeline.text.articulation import phone_distances
from pipeline.text.records import PAUSE

KIND, VERSION = "phone models", 1
BACK_OFF_FRAMES = 3  # the weight of similar phones in a state's estimate
KINSHIP_DISTANCE = 0.1  # a phone this much further away counts e times less
POOLED_VARIANCE_FRAMES = 15
VARIANCE_FLOOR = 1e-4


@dataclass(frozen=True)
class PhoneModels:
    """Density `states * i + k` is state k of phone i. The first phone is the pause."""

    phones: tuple[str, ...]
    moments: Moments
    language: str = ""
    norms: Norms | None = None  # None only during training

    @property
    def states(self) -> int:
        """Of each phone."""
        return len(self.moments.counts) // len(self.phones)

    @property
    def frame_counts(self) -> np.ndarray:
        """(densities,) the frames that each state rests on."""
        return self.moments.counts.sum(axis=1)

    @cached_property
    def mixtures(self) -> Mixtures:
        """Each state is drawn towards similar phones, and its variances towards everyone's."""
        blank = blank_mixtures(*self.moments.counts.shape)
        fitted = blank.update(self.moments, VARIANCE_FLOOR, self._back_off())
        counts = self.moments.counts[..., None]
        weights = counts[self.states :] + 1e-6
        pooled = (weights * fitted.variances[self.states :]).sum(axis=(0, 1)) / weights.sum()
        share = POOLED_VARIANCE_FRAMES / (POOLED_VARIANCE_FRAMES + counts + BACK_OFF_FRAMES)
        # A state without frames keeps the breadth of the phones that stand in for it.
        share *= self.frame_counts[:, None, None] >= 1
        variances = fitted.variances + share * (pooled - fitted.variances)
        return Mixtures(fitted.weights, fitted.means, variances)

    def covering(self, phones: Iterable[str]) -> "PhoneModels":
        """These models, and for each phone that they lack one made of similar phones."""
        new = sorted(set(phones) - set(self.phones))
        added = 0, self.states * len(new)
        arrays = (np.pad(a, [added] + [(0, 0)] * (a.ndim - 1)) for a in _arrays(self.moments))
        return replace(self, phones=(*self.phones, *new), moments=Moments(*arrays))

    def without(self, part: Moments) -> "PhoneModels":
        """The models as if they had not seen these of their frames."""
        counts, sums, squares = map(np.subtract, _arrays(self.moments), _arrays(part))
        left = counts > 1e-6  # the rest is rounding
        kept = Moments(counts * left, sums * left[..., None], squares * left[..., None])
        return replace(self, moments=kept) if left[self.states :].any() else self

    def to_bytes(self) -> bytes:
        meta = {"phones": self.phones, "language": self.language, "norms": self.norms}
        return archive.pack(KIND, VERSION, msgspec.to_builtins(meta), vars(self.moments))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "PhoneModels":
        meta, arrays = archive.unpack(path, KIND, VERSION)
        try:
            phones = msgspec.convert(meta["phones"], tuple[str, ...])
            language, norms = str(meta["language"]), msgspec.convert(meta["norms"], Norms)
            models = cls(phones, Moments(**arrays), language, norms)
            models._check()
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"{path} holds impossible phone models. Make it again.") from error
        return models

    def _check(self) -> None:
        counts, sums, squares = _arrays(self.moments)
        shape = self.states * len(self.phones), counts.shape[-1], DIMENSIONS
        if not self.states or (counts.shape, sums.shape, squares.shape) != (
            shape[:2],
            shape,
            shape,
        ):
            raise ValueError("the arrays do not suit the phones")
        if self.phones[0] != PAUSE or not 1 < len(set(self.phones)) == len(self.phones):
            raise ValueError("not an inventory")
        if not (self.norms and self.norms.fit_spread > 0):
            raise ValueError("no norms")
        self.mixtures  # noqa: B018 (estimating them checks the numbers)

    def _back_off(self) -> Prior:
        """For each state, one Gaussian over the same state of similar phones."""
        kinship = _kinship(self.phones)
        counts, sums, squares = (
            kinship @ array.sum(axis=1).reshape(len(self.phones), -1)
            for array in _arrays(self.moments)
        )
        counts = np.maximum(counts.reshape(-1, 1), 1e-30)
        means = sums.reshape(-1, DIMENSIONS) / counts
        variances = squares.reshape(-1, DIMENSIONS) / counts - means**2
        return Prior(means, np.maximum(variances, VARIANCE_FLOOR), BACK_OFF_FRAMES)


def blank_mixtures(densities: int, components: int = 1) -> Mixtures:
    """Mixtures that know nothing, with all their weight on the first component."""
    shape = densities, components, DIMENSIONS
    return Mixtures(np.eye(components)[np.zeros(densities, int)], np.zeros(shape), np.ones(shape))


@lru_cache(maxsize=4)
def _kinship(phones: tuple[str, ...]) -> np.ndarray:
    distances = phone_distances(phones, phones)
    np.fill_diagonal(distances[1:, 1:], 1.0)
    return np.exp(-distances / KINSHIP_DISTANCE)


def _arrays(moments: Moments) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return moments.counts, moments.sums, moments.squares
