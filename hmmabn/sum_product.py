"""Kernels that sum over paths, in wide numbers (see `arithmetic`), so that nothing underflows.

Each state keeps a scale of its own: in a forced alignment the only states that can still reach the
end may lie thousands of nats below the frame's best. A dense graph first tries a plain matrix
product on one scale, and sums arc by arc only for the states that come out too small to trust.
"""

import numpy as np

from hmmabn.arithmetic import carry, kernel, power

# What the common scale drops is under exp(-640), which a sum this large cannot feel.
_TRUSTED = np.exp(-400.0)


@kernel
def _to_common_scale(wide: np.ndarray, plain: np.ndarray) -> float:
    top = -np.inf
    for i in range(len(plain)):
        top = max(top, wide[1, i])
    for i in range(len(plain)):
        plain[i] = wide[0, i] * power(wide[1, i] - top)
    return top


@kernel
def _multiply(vector: np.ndarray, matrix: np.ndarray, product: np.ndarray) -> None:
    """vector @ matrix, four rows at a time: at these sizes a call to BLAS costs more."""
    size = len(product)
    for j in range(size):
        product[j] = 0.0
    for block in range(size // 4):
        i = 4 * block
        a, b, c, d = vector[i], vector[i + 1], vector[i + 2], vector[i + 3]
        for j in range(size):
            product[j] += (a * matrix[i, j] + b * matrix[i + 1, j]) + (
                c * matrix[i + 2, j] + d * matrix[i + 3, j]
            )
    for i in range(size - size % 4, size):
        for j in range(size):
            product[j] += vector[i] * matrix[i, j]


@kernel
def sweep_back(
    first_arcs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    transposed: np.ndarray,
    final: np.ndarray,
    densities: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    edges: np.ndarray,
    betas: np.ndarray,
) -> None:
    """Fill `betas` (frames, 2, states) for the sequences `rows[edges[k]:edges[k + 1]]`.

    If `betas` has only an entry for each sequence, it keeps their first frames.
    `transposed` is the matrix of weights as (targets, sources), or empty for a sparse graph.
    """
    count = len(densities)
    dense, keep_all = len(transposed) > 0, len(betas) == len(rows)
    ahead, plain, product = np.empty((2, count)), np.empty(count), np.empty(count)
    common = 0.0
    for k in range(len(edges) - 1):
        slot = np.uint64(edges[k + 1] - 1 if keep_all else k)
        for j in range(count):
            betas[slot, 0, j], betas[slot, 1, j] = final[0, j], final[1, j]
        for t in range(edges[k + 1] - 1, edges[k], -1):
            row = rows[t]
            for j in range(count):
                ahead[0, j] = betas[slot, 0, j] * table[row, 0, densities[j]]
                ahead[1, j] = betas[slot, 1, j] + table[row, 1, densities[j]]
            slot -= np.uint64(keep_all)
            if dense:
                common = _to_common_scale(ahead, plain)
                _multiply(plain, transposed, product)
            for i in range(count):
                if dense and product[i] > _TRUSTED:
                    total, top = product[i], common
                else:
                    total, top = 0.0, -np.inf
                    for arc in range(first_arcs[i], first_arcs[i + 1]):
                        term = weights[0, arc] * ahead[0, targets[arc]]
                        level = weights[1, arc] + ahead[1, targets[arc]]
                        if level == top:
                            total += term
                        elif level > top:
                            total, top = total * power(top - level) + term, level
                        else:
                            total += term * power(level - top)
                betas[slot, 0, i], betas[slot, 1, i] = carry(total, top)


@kernel
def sweep_posteriors(
    first_arcs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    matrix: np.ndarray,
    densities: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    edges: np.ndarray,
    betas: np.ndarray,
    posteriors: np.ndarray,
    arc_counts: np.ndarray,
) -> None:
    """Carry each sequence's first row of `posteriors` along the arcs, adding to `arc_counts`.

    Given the betas, an arc's probability is at most one, so plain floats are enough. What goes
    through the matrix of a dense graph is left to one product outside, whose factors overwrite
    the betas: those counts are `matrix * (betas[:, 0].T @ betas[:, 1])`.
    """
    count = len(densities)
    dense = len(matrix) > 0
    ahead, plain = np.empty((2, count)), np.empty(count)
    share, product = np.empty(count), np.empty(count)
    common = 0.0
    for k in range(len(edges) - 1):
        for t in range(edges[k], edges[k + 1] - 1):
            now, then = np.uint64(t), np.uint64(t + 1)
            for j in range(count):
                ahead[0, j] = betas[then, 0, j] * table[rows[then], 0, densities[j]]
                ahead[1, j] = betas[then, 1, j] + table[rows[then], 1, densities[j]]
            if dense:
                common = _to_common_scale(ahead, plain)
            for i in range(count):
                share[i] = 0.0
                if posteriors[now, i] == 0.0:
                    continue
                scale, level = posteriors[now, i] / betas[now, 0, i], betas[now, 1, i]
                if dense and common - level <= 2.0:
                    share[i] = scale * power(common - level)
                    continue
                for arc in range(first_arcs[i], first_arcs[i + 1]):
                    j = targets[arc]
                    flow = weights[0, arc] * ahead[0, j] * scale
                    flow *= power(weights[1, arc] + ahead[1, j] - level)
                    posteriors[then, j] += flow
                    arc_counts[arc] += flow
            if dense:
                _multiply(share, matrix, product)
                for j in range(count):
                    posteriors[then, j] += product[j] * plain[j]
                    betas[now, 0, j], betas[now, 1, j] = share[j], plain[j]
        for j in range(count):
            betas[edges[k + 1] - 1, 0, j] = betas[edges[k + 1] - 1, 1, j] = 0.0
