"""Which of several competing models produced each segment, with bounds from interval emissions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hmmabn.arithmetic import log, log_sum_exp
from hmmabn.chain import ChainNetwork
from hmmabn.checks import as_logs
from hmmabn.graph import Graph


class Comparison(NamedTuple):
    """Each is (segments, models). A segment that no model fits has posteriors of zero."""

    log_likelihoods: np.ndarray
    posteriors: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def compare_models(
    models: Sequence[Graph],
    table: ArrayLike,
    starts: ArrayLike,
    ends: ArrayLike,
    uncertainty: ArrayLike = 0.0,
    log_priors: ArrayLike | None = None,
) -> Comparison:
    """Score the segments `table[start:end]` under every model.

    The models are laid side by side as one network, so one propagation scores them all.

    Args:
        table: (frames, densities) log-likelihoods, which every model's densities index.
        uncertainty: nats by which each entry may be off, either way: one number, or an array that
            broadcasts to the table and costs two more propagations. The bounds are attained if
            the models share no density, and are outer bounds otherwise.
        log_priors: (models,) equal by default.
    """
    if not models:
        raise ValueError("there are no models to compare")
    table, uncertainty = np.asarray(table), np.asarray(uncertainty, np.float64)
    if not (np.isfinite(uncertainty) & (uncertainty >= 0)).all():
        raise ValueError("the uncertainty must be finite and not negative")
    log_priors = np.zeros(len(models)) if log_priors is None else log_priors
    log_priors = as_logs("log_priors", log_priors, (len(models),))
    sizes = np.array([model.state_count for model in models])
    first_states = np.cumsum(sizes) - sizes
    lengths = np.subtract(ends, starts, dtype=np.float64)
    longest = int(min(lengths.max(initial=1), max(1, len(table))))
    network = ChainNetwork(_side_by_side(models, first_states), longest)

    def score(entries: np.ndarray) -> np.ndarray:
        return np.logaddexp.reduceat(network.first_states(entries, starts, ends), first_states, 1)

    scores = score(table)
    if uncertainty.ndim:
        low, high = score(table - uncertainty), score(table + uncertainty)
        others_low, others_high = _others(low + log_priors), _others(high + log_priors)
        others = _others(scores + log_priors)
    else:
        shift = lengths[:, None] * uncertainty  # every path has one entry a frame
        others = _others(scores + log_priors)
        low, high, others_low, others_high = (
            scores - shift,
            scores + shift,
            others - shift,
            others + shift,
        )
    return Comparison(
        scores,
        _share(scores + log_priors, others),
        _share(low + log_priors, others_high),
        _share(high + log_priors, others_low),
    )


def _side_by_side(models: Sequence[Graph], first_states: np.ndarray) -> Graph:
    parts = [
        (m.sources + first, m.targets + first, m.log_weights, m.log_start, m.log_final, m.densities)
        for m, first in zip(models, first_states, strict=True)
    ]
    return Graph(*map(np.concatenate, zip(*parts, strict=True)))


def _others(logs: np.ndarray) -> np.ndarray:
    """For each entry, the log of the sum of the rest of its row."""
    best = np.arange(len(logs)), logs.argmax(axis=1)
    top = np.maximum(logs[best], np.finfo(np.float64).min)[:, None]
    terms = np.exp(logs - top)
    others = log(terms.sum(axis=1, keepdims=True) - terms) + top
    # Taking the largest term from the sum would cancel the rest, so sum them afresh.
    rest = logs.copy()
    rest[best] = -np.inf
    others[best] = log_sum_exp(rest)
    return others


def _share(own: np.ndarray, others: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.where(own > -np.inf, 1 / (1 + np.exp(others - own)), 0.0)
