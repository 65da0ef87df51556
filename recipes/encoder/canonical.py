"""Each speaker's features, turned into those of the average speaker."""

import numpy as np
import scipy.linalg

from pipeline.parallel import parallel_map

PRIOR_FRAMES = 1_000  # the pull of a speaker's normalisation towards doing nothing


def make_canonical(speakers: list[np.ndarray], field: str, state_count: int) -> None:
    """Whiten a field of each speaker's frames, and rotate it until its states lie as all do.

    A rotation, unlike a regression, keeps all of the detail within a state.
    """
    width = speakers[0][field].shape[1]

    def moments(own: np.ndarray) -> tuple[np.ndarray, ...]:
        """In speech: the mean, the scatter about it, and each state's sum and count."""
        states, heard = (own[name][own["state"] > 0] for name in ("state", field))
        mean = heard.sum(axis=0, dtype=float) / max(len(heard), 1)
        centred, members = heard - mean, states == np.arange(state_count)[:, None]
        return mean, centred.T @ centred, members @ centred, members.sum(axis=1)

    means, scatters, sums, counts = map(
        np.array, zip(*parallel_map(moments, speakers), strict=True)
    )
    frames = counts.sum(axis=1)[:, None, None]
    pooled = (scatters / frames.clip(1))[frames.ravel() > width].mean(axis=0)
    whiteners = _power((scatters + PRIOR_FRAMES * pooled) / (frames + PRIOR_FRAMES), -0.5)
    sums, rotations = sums @ whiteners, np.eye(width)
    for _ in range(4):
        usual = (sums @ rotations).sum(axis=0) / (counts.sum(axis=0)[:, None] + 1)
        pull = 0.2 * PRIOR_FRAMES * np.eye(width)
        rotations = np.array([scipy.linalg.polar(each.T @ usual + pull)[0] for each in sums])
    # Halfway back to the features' own scale, where the broad shape counts more than the fine.
    colour = _power(pooled, 0.25)
    colour /= np.sqrt(np.sum(colour**2) / width)
    for own, mean, turn in zip(speakers, means, whiteners @ rotations @ colour, strict=True):
        own[field] = (own[field] - mean) @ turn


def _power(covariances: np.ndarray, exponent: float) -> np.ndarray:
    values, axes = np.linalg.eigh(covariances)
    return axes * values[..., None, :] ** exponent @ axes.mT
