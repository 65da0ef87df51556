"""Kernels that find the best path: over all states, or within a beam."""

import numpy as np

from hmmabn.arithmetic import kernel


@kernel
def sweep_banded(
    stay: np.ndarray,
    advance: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    log_weights: np.ndarray,
    densities: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    best: np.ndarray,
) -> None:
    """Fill `best` (frames, states), the best score from each state on, from its last row.

    The arcs i -> i and i -> i + 1, which are most of a left-to-right graph, come as the vectors
    `stay` and `advance`, and so run in SIMD. The others come as a list.
    """
    last = len(densities) - 1
    for t in range(len(rows) - 1, 0, -1):
        now, before, row = np.uint64(t), np.uint64(t - 1), rows[t - 1]
        for i in range(last):
            stayed, advanced = stay[i] + best[now, i], advance[i] + best[now, i + 1]
            best[before, i] = stayed if stayed > advanced else advanced
        best[before, last] = stay[last] + best[now, last]
        for arc in range(len(sources)):
            held, score = best[before, sources[arc]], log_weights[arc] + best[now, targets[arc]]
            best[before, sources[arc]] = score if score > held else held
        for i in range(last + 1):
            best[before, i] += table[row, densities[i]]


@kernel
def sweep_dense(
    transposed: np.ndarray,
    densities: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    best: np.ndarray,
) -> None:
    """As `sweep_banded`, for a (targets, sources) matrix of log weights, four rows at a time."""
    count = len(densities)
    held = np.empty(count)
    last = np.uint64(count - 1)
    for t in range(len(rows) - 1, 0, -1):
        for i in range(count):
            held[i] = -np.inf
        for block in range((count + 3) // 4):
            # Repeating the last row pads the last block without changing a maximum.
            j, k = np.uint64(4 * block), min(np.uint64(4 * block + 1), last)
            m, n = min(np.uint64(4 * block + 2), last), min(np.uint64(4 * block + 3), last)
            by_j, by_k, by_m, by_n = best[t, j], best[t, k], best[t, m], best[t, n]
            for i in range(count):
                a, b = by_j + transposed[j, i], by_k + transposed[k, i]
                c, d = by_m + transposed[m, i], by_n + transposed[n, i]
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
    best: np.ndarray,
    path: np.ndarray,
) -> None:
    """Continue `path` from its first state. Choosing again along one path spares back pointers."""
    state = np.uint64(path[0])
    for t in range(1, len(path)):
        top, choice = -np.inf, state
        for arc in range(first_arcs[state], first_arcs[state + np.uint64(1)]):
            score = log_weights[arc] + best[t, targets[arc]]
            if score > top:
                top, choice = score, np.uint64(targets[arc])
        path[t] = state = choice


@kernel
def advance_beam(
    first_arcs: np.ndarray,
    targets: np.ndarray,
    log_weights: np.ndarray,
    densities: np.ndarray,
    table: np.ndarray,
    beam: float,
    t: int,
    history: np.ndarray,
    begin: int,
    end: int,
    scores: np.ndarray,
) -> tuple[int, int, int]:
    """Extend the hypotheses `history[begin:end]` from frame t on, until `history` may overflow.

    A row of `history` is a state and the row before it on its path; `scores` follows the
    hypotheses. Returns the new t, begin and end.
    """
    count = len(densities)
    reached, parents = np.empty(count, np.uint32), np.empty(count, np.uint32)
    offers = np.empty(count)
    for state in range(count):
        offers[state] = -np.inf
    while t < len(table) and begin < end and end + count <= len(history):
        found = 0
        for node in range(begin, end):
            source = history[node, 0]
            for arc in range(first_arcs[source], first_arcs[source + 1]):
                target, score = targets[arc], scores[node - begin] + log_weights[arc]
                if score > offers[target]:
                    if offers[target] == -np.inf:
                        reached[found] = target
                        found += 1
                    offers[target], parents[target] = score, node
        top = -np.inf
        for k in range(found):
            offers[reached[k]] += table[t, densities[reached[k]]]
            top = max(top, offers[reached[k]])
        begin = end
        for k in range(found):
            target = reached[k]
            if offers[target] > top - beam:
                history[end, 0], history[end, 1] = target, parents[target]
                scores[end - begin] = offers[target]
                end += 1
            offers[target] = -np.inf
        t += 1
    return t, begin, end


@kernel
def forget_dead_ends(history: np.ndarray, begin: int, end: int, places: np.ndarray) -> int:
    """Close up `history` around the ancestors of its hypotheses, and return the new end.

    `places` comes as zeros. It first marks the rows to keep, then holds their new positions.
    """
    for node in range(end - 1, -1, -1):
        if node >= begin or places[node]:
            places[node] = places[history[node, 1]] = 1
    kept = 0
    for node in range(end):
        if places[node]:
            places[node] = kept
            history[kept, 0], history[kept, 1] = history[node, 0], places[history[node, 1]]
            kept += 1
    return kept


@kernel
def trace_history(history: np.ndarray, node: int, path: np.ndarray) -> None:
    for t in range(len(path) - 1, -1, -1):
        path[t], node = history[node, 0], history[node, 1]
