"""From an HMM to its network and back, and the published likelihood algorithm."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from hmmabn.arithmetic import normalise
from hmmabn.chain import ChainNetwork
from hmmabn.checks import check_not_empty
from hmmabn.coding import Coding
from hmmabn.emissions import Categorical
from hmmabn.models import HMM, DiscreteHMM
from hmmabn.network import Network
from hmmabn.pattern import Pattern

_BINARY = Coding()
_TOLERANCE = 1e-9


def to_network(hmm: HMM, length: int) -> ChainNetwork:
    """The network of an HMM over `length` frames."""
    return ChainNetwork(hmm.graph, length, hmm.densities)


def from_network(network: ChainNetwork | Network, coding: Coding = _BINARY) -> DiscreteHMM:
    """The discrete HMM whose patterns these are. A `Network` is read by `coding`.

    A row that the network does not determine comes back uniform, with a warning. Raises
    ValueError if the frames disagree, as they do after evidence.
    """
    if isinstance(network, ChainNetwork):
        if not isinstance(network.emissions, Categorical):
            raise ValueError("only discrete emissions are held in a network's patterns")
        coding = network.coding
        emitted = [network.emission_quanta(t) for t in range(network.length)]
        moved = [network.transition_quanta(t) for t in range(network.length - 1)]
    else:
        frames = range(_length(network, coding))
        emitted = [_read(network, coding.symbol(t), coding.state(t)) for t in frames]
        moved = [_read(network, coding.state(t), coding.state(t + 1)).T for t in frames[:-1]]
    states = coding.state_count
    emissions = _conditional("emissions", emitted, (states, coding.symbol_count))
    transitions = _conditional("transitions", moved, (states, states))
    return DiscreteHMM(emitted[0].sum(axis=1)[:states], transitions, emissions)


def published_conditionals(
    network: Network, observations: ArrayLike, coding: Coding = _BINARY
) -> np.ndarray:
    """(frames,) P(an observation | the later ones), whose product is the likelihood.

    This is the algorithm of Momzikova et al. (2010): from the last frame to the first, give the
    observation to its pattern as deterministic evidence, and propagate through the whole network.
    It takes quadratic time and plain probabilities, which underflow on long left-to-right models;
    `ChainNetwork.log_conditionals` has neither fault.
    """
    symbols = np.asarray(observations)
    check_not_empty(symbols)
    if len(symbols) != (length := _length(network, coding)):
        raise ValueError(f"the network has {length} frames, but the sequence has {len(symbols)}")
    conditionals = np.zeros(length)
    for t in reversed(range(length)):
        evidence = coding.observed(symbols[t : t + 1], first_frame=t)
        conditionals[t] = network.evidence_probability(evidence)
        if not conditionals[t]:
            break
        network = network.posterior(evidence)
    return conditionals


def _length(network: Network, coding: Coding) -> int:
    """The number of frames in a network that has an HMM's layout."""
    length = (len(network.patterns) + 1) // 2
    wanted = {frozenset(coding.symbol(t) + coding.state(t)) for t in range(length)}
    wanted |= {frozenset(coding.state(t) + coding.state(t + 1)) for t in range(length - 1)}
    points = {frozenset(each.atoms) for each in network.patterns if isinstance(each, Pattern)}
    if points != wanted or len(points) < len(network.patterns):
        raise ValueError(f"the network does not have the point patterns of an HMM with {coding}")
    return length


def _read(network: Network, low: tuple[int, ...], high: tuple[int, ...]) -> np.ndarray:
    """The joint distribution of two groups of atoms, as (high, low)."""
    pattern = network.marginal(low + high)
    assert isinstance(pattern, Pattern)
    return pattern.quanta.reshape(2 ** len(high), 2 ** len(low))


def _conditional(name: str, joints: list[np.ndarray], shape: tuple[int, int]) -> np.ndarray:
    """The one matrix of conditional probabilities that all the joint distributions share."""
    used = [joint[: shape[0], : shape[1]] for joint in joints]
    total = sum(used, np.zeros(shape))
    matrix = normalise(total, np.full(shape, 1 / shape[1]))
    for t, joint in enumerate(used):
        if abs(joint.sum() - 1) > 1e-6:
            raise ValueError(f"the {name} of frame {t} do not sum to one over a {shape} matrix")
        if np.abs(joint - joint.sum(axis=1, keepdims=True) * matrix).max() > _TOLERANCE:
            raise ValueError(f"the network is not a homogeneous HMM: its {name} vary with time")
    if unknown := np.flatnonzero(~total.any(axis=1)).tolist():
        warnings.warn(
            f"rows {unknown} of the {name} are unidentifiable; made uniform", stacklevel=3
        )
    return matrix
