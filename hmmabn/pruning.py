"""Kernels of the beam search, for graphs and sequences too long to fill a whole trellis."""

import numpy as np

from hmmabn.arithmetic import kernel


@kernel
def advance(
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
def trace(history: np.ndarray, node: int, path: np.ndarray) -> None:
    for t in range(len(path) - 1, -1, -1):
        path[t], node = history[node, 0], history[node, 1]
