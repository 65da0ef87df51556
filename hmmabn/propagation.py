"""Kernels that propagate evidence along a chain of knowledge patterns, in logarithms.

The transition pattern between frames t and t + 1 has one quantum for each arc i -> j, worth
`priors[t, i] + log_weights[arc]`, and is formed on demand. Its separators are the states of the
two frames. A separator's new marginal reaches the pattern as virtual evidence: each quantum is
multiplied by new over old.
"""

import numpy as np

from hmmabn.arithmetic import decay, kernel, log_add, log_add_in_simd


@kernel
def _ratio(new: float, old: float) -> float:
    return new - old if old > -np.inf else -np.inf


@kernel
def fill_priors(
    first_arcs: np.ndarray, targets: np.ndarray, log_weights: np.ndarray, priors: np.ndarray
) -> None:
    """Each separator's marginal, from the first row of `priors`; the others come as -inf."""
    for t in range(len(priors) - 1):
        for i in range(priors.shape[1]):
            if priors[t, i] > -np.inf:
                for arc in range(first_arcs[i], first_arcs[i + 1]):
                    quantum = priors[t, i] + log_weights[arc]
                    priors[t + 1, targets[arc]] = log_add(priors[t + 1, targets[arc]], quantum)


@kernel
def absorb(
    first_arcs: np.ndarray,
    targets: np.ndarray,
    log_weights: np.ndarray,
    bands: np.ndarray,
    irregular: np.ndarray,
    log_final: np.ndarray,
    densities: np.ndarray,
    priors: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    marginals: np.ndarray,
    log_conditionals: np.ndarray,
) -> None:
    """Take in each frame's evidence, the last first, and pass it to the left neighbour.

    `log_conditionals[t]` becomes the probability of frame t's evidence given all later evidence,
    and `marginals[t]` the state's distribution given both; if it has one row, that is frame 0's.
    Impossible evidence makes its own conditional, and every earlier one, -inf.
    """
    count = len(densities)
    stride = 1 if len(marginals) > 1 else 0
    received, shares, virtual = np.empty(count), np.empty(count), np.empty(count + 1)
    virtual[count] = -np.inf
    for i in range(count):
        received[i] = priors[len(rows) - 1, i] + log_final[i]
    for t in range(len(rows) - 1, -1, -1):
        now, kept = np.uint64(t), np.uint64(t * stride)
        top, total = -np.inf, 0.0
        for j in range(count):
            received[j] += table[rows[now], densities[j]]
            top = received[j] if received[j] > top else top
        for j in range(count):
            shares[j] = decay(top - received[j])
        for j in range(count):
            total += shares[j]
        log_conditionals[now] = conditional = top + np.log(total)
        for j in range(count):
            marginals[kept, j] = updated = _ratio(received[j], conditional)
            virtual[j] = _ratio(updated, priors[now, j])
        if t == 0:
            break
        before = np.uint64(t - 1)
        for i in range(count if len(irregular) < count else 0):
            stay, advance = priors[before, i] + bands[0, i], priors[before, i] + bands[1, i]
            received[i] = log_add_in_simd(stay + virtual[i], advance + virtual[i + 1])
        for position in range(len(irregular)):
            state, marginal = irregular[position], -np.inf
            for arc in range(first_arcs[state], first_arcs[state + 1]):
                quantum = priors[before, state] + log_weights[arc]
                marginal = log_add(marginal, quantum + virtual[targets[arc]])
            received[state] = marginal


@kernel
def absorb_segments(
    first_arcs: np.ndarray,
    targets: np.ndarray,
    log_weights: np.ndarray,
    bands: np.ndarray,
    irregular: np.ndarray,
    log_final: np.ndarray,
    densities: np.ndarray,
    priors: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    marginals: np.ndarray,
    totals: np.ndarray,
) -> None:
    """`absorb` each segment into the head of one network; keep its first marginal and its total."""
    log_conditionals = np.empty(len(priors))
    for k in range(len(starts)):
        absorb(
            first_arcs,
            targets,
            log_weights,
            bands,
            irregular,
            log_final,
            densities,
            priors,
            table,
            rows[starts[k] : ends[k]],
            marginals[k : k + 1],
            log_conditionals,
        )
        for t in range(ends[k] - starts[k]):
            totals[k] += log_conditionals[t]


@kernel
def distribute(
    first_arcs: np.ndarray,
    targets: np.ndarray,
    log_weights: np.ndarray,
    priors: np.ndarray,
    marginals: np.ndarray,
    arc_counts: np.ndarray,
) -> None:
    """The return sweep: turn the marginals of `absorb` into posteriors given all the evidence.

    The quanta of the posterior transition patterns are added to `arc_counts`.
    """
    count = priors.shape[1]
    virtual, quanta = np.empty(count), np.empty(len(targets))
    for t in range(len(priors) - 1):
        for j in range(count):
            virtual[j] = _ratio(marginals[t + 1, j], priors[t + 1, j])
            marginals[t + 1, j] = -np.inf
        for i in range(count):
            old = -np.inf
            for arc in range(first_arcs[i], first_arcs[i + 1]):
                quanta[arc] = priors[t, i] + log_weights[arc] + virtual[targets[arc]]
                old = log_add(old, quanta[arc])
            for arc in range(first_arcs[i], first_arcs[i + 1]):
                quantum = _ratio(quanta[arc], old) + marginals[t, i]
                marginals[t + 1, targets[arc]] = log_add(marginals[t + 1, targets[arc]], quantum)
                arc_counts[arc] += np.exp(quantum)


@kernel
def max_propagate(
    first_arcs: np.ndarray,
    targets: np.ndarray,
    log_weights: np.ndarray,
    log_final: np.ndarray,
    densities: np.ndarray,
    priors: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    path: np.ndarray,
) -> float:
    """Propagate with maxima in place of sums. Fills in the best path and returns its score."""
    length, count = priors.shape
    successors = np.zeros((length, count), np.uint32)
    best, ahead = np.empty(count), np.empty(count)
    for t in range(length - 1, -1, -1):
        for i in range(count):
            top = log_final[i]
            if t < length - 1:
                top = -np.inf
                for arc in range(first_arcs[i], first_arcs[i + 1]):
                    quantum = priors[t, i] + log_weights[arc]
                    score = _ratio(quantum, priors[t, i]) + ahead[targets[arc]]
                    if score > top:
                        top, successors[t, i] = score, targets[arc]
            best[i] = top + table[rows[t], densities[i]]
        best, ahead = ahead, best
    top, path[0] = -np.inf, 0
    for i in range(count):
        if priors[0, i] + ahead[i] > top:
            top, path[0] = priors[0, i] + ahead[i], i
    for t in range(length - 1):
        path[t + 1] = successors[t, path[t]]
    return top
