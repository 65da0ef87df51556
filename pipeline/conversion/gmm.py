"""The classical conversion function: regression under a Gaussian mixture of joint vectors."""

from dataclasses import dataclass

import numpy as np

from hmmabn.arithmetic import log_sum_exp

KEY_WIDTH = 40


@dataclass(frozen=True)
class JointGmm:
    log_scales: np.ndarray  # (components,) of weight over the normalising constant
    key_means: np.ndarray  # (components, KEY_WIDTH)
    whiteners: np.ndarray  # (components, KEY_WIDTH, KEY_WIDTH)
    value_means: np.ndarray  # (components, value width)
    slopes: np.ndarray  # (components, KEY_WIDTH, value width) by the whitened key

    def __call__(self, keys: np.ndarray) -> np.ndarray:
        """The expected value given each key."""
        white = (keys[:, :KEY_WIDTH] - self.key_means[:, None]) @ self.whiteners
        scores = self.log_scales[:, None] - 0.5 * np.sum(white**2, axis=-1)
        shares = np.exp(scores - log_sum_exp(scores, axis=0))
        return np.einsum("ct,ctv->tv", shares, white @ self.slopes + self.value_means[:, None])
