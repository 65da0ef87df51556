"""One speaker's phone HMMs."""

from dataclasses import dataclass

import numpy as np

from hmmabn.mixture import Mixtures


@dataclass(frozen=True)
class PhoneModels:
    """Density `STATES_PER_PHONE * i + k` is state k of phone i. The first phone is the pause."""

    phones: tuple[str, ...]
    mixtures: Mixtures
    stay: np.ndarray  # (densities,) the probability of a state's self-loop
