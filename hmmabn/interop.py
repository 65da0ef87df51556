"""Conversion to and from hmmlearn's models, and a check against its likelihoods.

hmmlearn brings in scikit-learn, which is slow to import, so it is loaded only on a call.
"""

from copy import copy
from typing import Any, NamedTuple

import numpy as np

from hmmabn.arithmetic import log_sum_exp
from hmmabn.chain import ChainNetwork
from hmmabn.emissions import Categorical
from hmmabn.full_mixture import FullMixtures
from hmmabn.graph import Graph
from hmmabn.mixture import Mixtures
from hmmabn.models import HMM, DiscreteHMM

_FAR = 1e7  # a mean this far from a frame costs 3e14 nats, which stands for impossible
_UNIT_PEAK_VARIANCE = 1 / (2 * np.pi)  # gives a log density of zero at the mean


class CrossCheck(NamedTuple):
    """One sequence's log-likelihood, by two programs."""

    network: float
    hmmlearn: float

    @property
    def relative_difference(self) -> float:
        if self.network == self.hmmlearn:
            return 0.0
        scale = max(abs(self.network), abs(self.hmmlearn))
        return abs(self.network - self.hmmlearn) / scale if scale < np.inf else np.inf


def to_hmmlearn(hmm: HMM, **options: Any) -> Any:
    """The same model as a CategoricalHMM, a GaussianHMM or, with several components, a GMMHMM.

    `options` go to its constructor. Its `fit` starts from these parameters.
    """
    from hmmlearn.hmm import GMMHMM, CategoricalHMM, GaussianHMM

    densities, options = hmm.densities, {"init_params": "", **options}
    if isinstance(densities, Categorical):
        symbols = densities.probabilities.shape[1]
        model = CategoricalHMM(len(densities), n_features=symbols, **options)
        model.emissionprob_ = densities.probabilities.copy()
    elif isinstance(densities, Mixtures | FullMixtures):
        diagonal = isinstance(densities, Mixtures)
        spread = densities.variances if isinstance(densities, Mixtures) else densities.covariances
        states, components, dimensions = densities.means.shape
        options["covariance_type"] = "diag" if diagonal else "full"
        if components == 1:
            model = GaussianHMM(states, **options)
            model.means_, model.covars_ = densities.means[:, 0].copy(), spread[:, 0].copy()
        else:
            model = GMMHMM(states, components, **options)
            model.means_, model.covars_ = densities.means.copy(), spread.copy()
            model.weights_ = densities.weights.copy()
        model.n_features = dimensions
    else:
        raise TypeError(f"hmmlearn has no model for {type(densities).__name__} emissions")
    model.startprob_, model.transmat_ = hmm.start.copy(), hmm.transitions.copy()
    return model


def from_hmmlearn(model: Any) -> HMM:
    """The same model as a fitted CategoricalHMM, GaussianHMM or GMMHMM of any covariance type.

    Spherical covariances become diagonal and tied ones full, so training will not keep them so.
    """
    from hmmlearn.hmm import GMMHMM, CategoricalHMM, GaussianHMM

    if not isinstance(model, CategoricalHMM | GaussianHMM | GMMHMM):
        raise TypeError(
            f"expected a CategoricalHMM, GaussianHMM or GMMHMM, not {type(model).__name__}"
        )
    if not hasattr(model, "startprob_"):
        raise ValueError("the hmmlearn model has no parameters yet; fit it first")
    if isinstance(model, CategoricalHMM):
        return DiscreteHMM(model.startprob_, model.transmat_, model.emissionprob_)
    means, kind = np.asarray(model.means_), model.covariance_type
    if isinstance(model, GMMHMM):
        weights, spread = model.weights_, np.asarray(model.covars_)
        spread = {"spherical": spread[..., None], "tied": spread[:, None]}.get(kind, spread)
    else:
        model = copy(model)
        model.n_features = means.shape[1]  # `covars_` needs it, and only fitting sets it
        weights, means, spread = np.ones((len(means), 1)), means[:, None], model.covars_
        # After fitting, a spherical model lists each state's matrix once for every dimension.
        spread = spread[:: len(spread) // len(means), None]
        spread = np.linalg.diagonal(spread) if kind in ("spherical", "diag") else spread
    densities = (
        Mixtures(weights, means, np.broadcast_to(spread, means.shape))
        if kind in ("spherical", "diag")
        else FullMixtures(weights, means, np.broadcast_to(spread, means.shape + means.shape[-1:]))
    )
    return HMM(model.startprob_, model.transmat_, densities)


def cross_check(graph: Graph, mixtures: Mixtures, frames: np.ndarray) -> CrossCheck:
    """Score frames by the graph's ABN, and by hmmlearn from the parameters alone.

    hmmlearn has no final weights and wants rows that sum to one. So its model gains an end state,
    entered by the final weights, and a sink for the rest of each row. An added dimension marks one
    added frame, which only the end state can emit. Its time grows with the square of the states.
    """
    frames = mixtures.check(frames).astype(np.float64)
    ours = ChainNetwork(graph, len(frames), mixtures).log_likelihood(frames)

    end, sink = graph.state_count, graph.state_count + 1
    logs = np.full((end + 3, end + 2), -np.inf)  # the transitions, and last the start
    logs[graph.sources, graph.targets] = graph.log_weights
    logs[:end, end], logs[-1, :end] = graph.log_final, graph.log_start
    log_scale = max(0.0, log_sum_exp(logs).max())
    rows = np.exp(logs - log_scale)
    rows[:, sink] = np.maximum(1 - rows.sum(axis=1), 0.0)

    added = (0, 2), (0, 0), (0, 1)
    weights = np.pad(mixtures.weights[graph.densities], added[:2], mode="edge")
    means = np.pad(mixtures.means[graph.densities], added)
    means[end, :, -1], means[sink, :, -1] = _FAR, -_FAR
    variances = np.pad(
        mixtures.variances[graph.densities], added, constant_values=_UNIT_PEAK_VARIANCE
    )
    marked = np.pad(frames, (0, 1))
    marked[-1, -1] = _FAR

    model = to_hmmlearn(HMM(rows[-1], rows[:-1], Mixtures(weights, means, variances)))
    with np.errstate(divide="ignore"):
        theirs = float(model.score(marked) + log_scale * len(marked))
    return CrossCheck(ours, theirs if theirs > -(_FAR**2) else -np.inf)
