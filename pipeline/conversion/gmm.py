"""The classical conversion function: regression under a Gaussian mixture of joint vectors."""

from dataclasses import dataclass

import numpy as np

from hmmabn.full_mixture import posteriors, whiten


@dataclass(frozen=True)
class JointGmm:
    log_scales: np.ndarray  # (components,) of weight over the normalising constant
    key_means: np.ndarray  # (components, key width)
    whiteners: np.ndarray  # (components, key width, key width)
    value_means: np.ndarray  # (components, value width)
    slopes: np.ndarray  # (components, key width, value width) by the whitened key

    def __call__(self, keys: np.ndarray) -> np.ndarray:
        """The expected value given each key, of which the mixture reads the first columns."""
        white = whiten(keys[:, : self.key_means.shape[1]], self.key_means, self.whiteners)
        _, shares = posteriors(white, self.log_scales)
        return np.einsum("ct,ctv->tv", shares, white @ self.slopes + self.value_means[:, None])
