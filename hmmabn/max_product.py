"""Kernels that find the best path over all states.

A sweep fills `best` (frames, states), the best score from each state on, for the sequences
`rows[edges[k]:edges[k + 1]]`. The last frame of each is already there.
"""

import numpy as np

from hmmabn.arithmetic import inlined, kernel

DENSE_ROWS = 8  # of a dense graph's matrix, taken at a time


@inlined
def _larger(a: float, b: float) -> float:
    """`max` minds NaN, which keeps it out of SIMD."""
    return a if a > b else b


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
    """`transposed` is the (targets, sources) log weights, padded to a multiple of DENSE_ROWS."""
    count = len(densities)
    held, ahead = np.full(count, -np.inf), np.full(len(transposed), -np.inf)
    for k in range(len(edges) - 1):
        for j in range(count):
            ahead[j] = best[edges[k + 1] - 1, j]
        for t in range(edges[k + 1] - 1, edges[k], -1):
            for block in range(len(ahead) // DENSE_ROWS):
                j = DENSE_ROWS * block
                a, b, c, d = ahead[j], ahead[j + 1], ahead[j + 2], ahead[j + 3]
                e, f, g, h = ahead[j + 4], ahead[j + 5], ahead[j + 6], ahead[j + 7]
                for i in range(count):
                    ab = _larger(a + transposed[j, i], b + transposed[j + 1, i])
                    cd = _larger(c + transposed[j + 2, i], d + transposed[j + 3, i])
                    ef = _larger(e + transposed[j + 4, i], f + transposed[j + 5, i])
                    gh = _larger(g + transposed[j + 6, i], h + transposed[j + 7, i])
                    held[i] = _larger(_larger(_larger(ab, cd), _larger(ef, gh)), held[i])
            before = np.uint64(t - 1)
            row = rows[before]
            for i in range(count):
                best[before, i] = ahead[i] = held[i] + table[row, densities[i]]
                held[i] = -np.inf


@kernel
def trace(
    first_arcs: np.ndarray,
    targets: np.ndarray,
    log_weights: np.ndarray,
    densities: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    edges: np.ndarray,
    best: np.ndarray,
    path: np.ndarray,
) -> None:
    """Continue each path from its first state, by the first arc that gives the state its score.

    The sums are the sweep's own, bit for bit. Finding the arc again spares back pointers.
    """
    for k in range(len(edges) - 1):
        state = np.uint32(path[edges[k]])
        for t in range(edges[k] + 1, edges[k + 1]):
            now, before = np.uint64(t), np.uint64(t - 1)
            score, emitted = best[before, state], table[rows[before], densities[state]]
            for arc in range(first_arcs[state], first_arcs[state + np.uint32(1)]):
                if log_weights[arc] + best[now, targets[arc]] + emitted == score:
                    state = targets[arc]
                    break
            path[now] = state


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
