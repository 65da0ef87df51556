"""What the algebraic Bayesian network says of each aligned segment."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hmmabn.chain import ChainNetwork
from hmmabn.graph import Graph
from hmmabn.segments import compare_models
from pipeline.phones.general import GeneralModels
from pipeline.phones.models import BACK_OFF_FRAMES, PhoneModels
from pipeline.phones.observations import DIMENSIONS
from pipeline.phones.records import Alignment
from pipeline.phones.transcript_graph import STAY, phone_numbers

# Slopes repeat their neighbours' cepstra, so frames are far from independent evidence.
ACOUSTIC_SCALE = 0.25


class Evidence(NamedTuple):
    """Each has an entry for every segment; see `Scores`."""

    fit: np.ndarray
    posterior: np.ndarray
    posterior_low: np.ndarray
    posterior_high: np.ndarray


def weigh(alignment: Alignment, table: np.ndarray, models: PhoneModels | GeneralModels) -> Evidence:
    """Set each segment's phone against all others, and against a free loop of phones."""
    scaled, starts, ends = ACOUSTIC_SCALE * table, alignment.edges[:-1], alignment.edges[1:]
    uncertainty = ACOUSTIC_SCALE * uncertainty_nats(models.frame_counts)
    shape = len(models.phones), models.states
    rivals = compare_models(_chains(*shape), scaled, starts, ends, uncertainty)
    own = np.arange(len(starts)), phone_numbers(alignment.phones, models.phones)
    loop = ChainNetwork(_free_loop(*shape), len(table))
    free = loop.log_conditionals(np.column_stack([scaled, scaled.max(axis=1)]))
    lead = rivals.log_likelihoods[own] - np.add.reduceat(free, starts)
    fit = lead / (ACOUSTIC_SCALE * (ends - starts))
    return Evidence(fit, rivals.posteriors[own], rivals.lower[own], rivals.upper[own])


def uncertainty_nats(frame_counts: np.ndarray) -> np.ndarray:
    """The standard error of a frame's log density under a Gaussian fitted to so many frames.

    Each of its parameters, a mean and a variance for each dimension, adds a variance of 1 / frames.
    """
    return np.sqrt(2 * DIMENSIONS / (frame_counts + BACK_OFF_FRAMES))


@lru_cache(maxsize=2)
def _chains(phone_count: int, length: int) -> Sequence[Graph]:
    """Each phone on its own."""
    states = np.arange(length)
    chain = Graph(
        np.append(states, states[:-1]),
        np.append(states, states[1:]),
        np.log([STAY] * len(states) + [1 - STAY] * (len(states) - 1)),
        log_start=np.where(states == 0, 0, -np.inf),
        log_final=np.where(states == length - 1, 0, -np.inf),
    )
    return [chain.with_densities(length * i + states) for i in range(phone_count)]


@lru_cache(maxsize=2)
def _free_loop(phone_count: int, length: int) -> Graph:
    """Any phones in any order. They meet in a hub, which spares an arc for every pair of them.

    The hub is the last state. It stands in for a phone's final frame, and reads the best density.
    """
    hub = length * phone_count
    states = np.arange(hub)
    by_phone = states.reshape(phone_count, length)
    inner, leaving, firsts = by_phone[:, :-1].ravel(), by_phone[:, -2:].ravel(), by_phone[:, 0]
    weights = [STAY, 1 - STAY, 1 - STAY, 1 / phone_count]
    return Graph(
        np.concatenate([states, inner, leaving, np.full_like(firsts, hub)]),
        np.concatenate([states, inner + 1, np.full_like(leaving, hub), firsts]),
        np.log(weights).repeat([len(states), len(inner), len(leaving), len(firsts)]),
        log_start=np.full(hub + 1, -np.log(hub + 1)),
    )
