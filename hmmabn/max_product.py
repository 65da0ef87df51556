"""Kernels that find the best path over all states.

A sweep fills `best` (frames, states), the best score from each state on, for the sequences
`rows[edges[k]:edges[k + 1]]`. The last frame of each is already there.
"""

import numpy as np

from hmmabn.arithmetic import kernel


@kernel
def sweep_sparse(
    first_arcs: np.ndarray,
    targets: np.ndarray,
    log_weights: np.ndarray,
    bands: np.ndarray,
    irregular: np.ndarray,
    densities: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    edges: np.ndarray,
    best: np.ndarray,
) -> None:
    """The two `bands` run in SIMD; the `irregular` states are then done arc by arc."""
    count = len(densities)
    for k in range(len(edges) - 1):
        for t in range(edges[k + 1] - 1, edges[k], -1):
            now, before, row = np.uint64(t), np.uint64(t - 1), rows[t - 1]
            if len(irregular) < count:
                for i in range(count - 1):
                    stay, advance = bands[0, i] + best[now, i], bands[1, i] + best[now, i + 1]
                    best[before, i] = stay if stay > advance else advance
                best[before, -1] = bands[0, -1] + best[now, -1]
                for i in range(count):
                    best[before, i] += table[row, densities[i]]
            for position in range(len(irregular)):
                state, top = irregular[position], -np.inf
                for arc in range(first_arcs[state], first_arcs[state + np.uint32(1)]):
                    score = log_weights[arc] + best[now, targets[arc]]
                    top = score if score > top else top
                best[before, state] = top + table[row, densities[state]]


@kernel
def sweep_dense(
    transposed: np.ndarray,
    densities: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    edges: np.ndarray,
    best: np.ndarray,
) -> None:
    """`transposed` is the (targets, sources) matrix of log weights, taken four rows at a time."""
    count = len(densities)
    held, last = np.empty(count), np.uint64(count - 1)
    for k in range(len(edges) - 1):
        for t in range(edges[k + 1] - 1, edges[k], -1):
            for i in range(count):
                held[i] = -np.inf
            for block in range((count + 3) // 4):
                # Repeating the last row pads the last block without changing a maximum.
                p, q = np.uint64(4 * block), min(np.uint64(4 * block + 1), last)
                r, s = min(np.uint64(4 * block + 2), last), min(np.uint64(4 * block + 3), last)
                by_p, by_q, by_r, by_s = best[t, p], best[t, q], best[t, r], best[t, s]
                for i in range(count):
                    a, b = by_p + transposed[p, i], by_q + transposed[q, i]
                    c, d = by_r + transposed[r, i], by_s + transposed[s, i]
                    a, c = a if a > b else b, c if c > d else d
                    a = a if a > c else c
                    held[i] = a if a > held[i] else held[i]
            for i in range(count):
                best[t - 1, i] = held[i] + table[rows[t - 1], densities[i]]


@kernel
def trace(
    first_arcs: np.ndarray,
    targets: np.ndarray,
    log_weights: np.ndarray,
    edges: np.ndarray,
    best: np.ndarray,
    path: np.ndarray,
) -> None:
    """Continue each path from its first state. Choosing again on the way spares back pointers."""
    for k in range(len(edges) - 1):
        state = np.uint32(path[edges[k]])
        for t in range(edges[k] + 1, edges[k + 1]):
            top = -np.inf
            for arc in range(first_arcs[state], first_arcs[state + np.uint32(1)]):
                target = targets[arc]
                score = log_weights[arc] + best[np.uint64(t), target]
                top, state = (score, target) if score > top else (top, state)
            path[t] = state


@kernel
def decode_binary(
    logs: np.ndarray,
    log_start: np.ndarray,
    log_final: np.ndarray,
    densities: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    edges: np.ndarray,
    scores: np.ndarray,
    path: np.ndarray,
) -> None:
    """Sweep and trace two states, whose scores fit in registers and whose choices in two bits."""
    for k in range(len(edges) - 1):
        off, on = log_final[0], log_final[1]
        for t in range(edges[k + 1] - 1, edges[k] - 1, -1):
            off, on = off + table[rows[t], densities[0]], on + table[rows[t], densities[1]]
            if t > edges[k]:
                a, b, c, d = logs[0, 0] + off, logs[0, 1] + on, logs[1, 0] + off, logs[1, 1] + on
                path[t] = (b > a) + 2 * (d > c)
                off, on = b if b > a else a, d if d > c else c
        off, on = off + log_start[0], on + log_start[1]
        scores[k] = max(off, on)
        path[edges[k]] = state = int(on > off)
        for t in range(edges[k] + 1, edges[k + 1]):
            path[t] = state = path[t] >> state & 1
