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
    densities: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    betas: np.ndarray,
) -> None:
    """Fill `betas` (frames, 2, states) from its last entry; given one entry, keep only frame 0.

    `transposed` is the matrix of weights as (targets, sources), or empty for a sparse graph.
    """
    count = len(densities)
    dense = len(transposed) > 0
    stride = 1 if len(betas) > 1 else 0
    ahead, plain, product = np.empty((2, count)), np.empty(count), np.empty(count)
    common = 0.0
    for t in range(len(rows) - 1, 0, -1):
        row, now, before = rows[t], np.uint64(t * stride), np.uint64((t - 1) * stride)
        for j in range(count):
            ahead[0, j] = betas[now, 0, j] * table[row, 0, densities[j]]
            ahead[1, j] = betas[now, 1, j] + table[row, 1, densities[j]]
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
            betas[before, 0, i], betas[before, 1, i] = carry(total, top)


@kernel
def sweep_posteriors(
    first_arcs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    matrix: np.ndarray,
    densities: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    betas: np.ndarray,
    posteriors: np.ndarray,
    arc_counts: np.ndarray,
    shares: np.ndarray,
    onwards: np.ndarray,
) -> None:
    """Carry the first row of `posteriors` forwards along the arcs, adding to `arc_counts`.

    Given the betas, an arc's probability is at most one, so plain floats are enough. What went
    through the matrix of a dense graph is left out of the counts: it is `matrix * (shares.T @
    onwards)`, both (frames - 1, states), or one row of scratch when counts are not wanted.
    """
    count = len(densities)
    dense = len(matrix) > 0
    stride = 1 if len(shares) > 1 else 0
    ahead, plain = np.empty((2, count)), np.empty(count)
    share, product = np.empty(count), np.empty(count)
    common = 0.0
    for t in range(len(rows) - 1):
        row = rows[t + 1]
        for j in range(count):
            ahead[0, j] = betas[t + 1, 0, j] * table[row, 0, densities[j]]
            ahead[1, j] = betas[t + 1, 1, j] + table[row, 1, densities[j]]
        if dense:
            common = _to_common_scale(ahead, plain)
        for i in range(count):
            share[i] = 0.0
            if posteriors[t, i] == 0.0:
                continue
            scale, level = posteriors[t, i] / betas[t, 0, i], betas[t, 1, i]
            if dense and common - level <= 2.0:
                share[i] = scale * power(common - level)
                continue
            for arc in range(first_arcs[i], first_arcs[i + 1]):
                j = targets[arc]
                flow = weights[0, arc] * ahead[0, j] * scale
                flow *= power(weights[1, arc] + ahead[1, j] - level)
                posteriors[t + 1, j] += flow
                arc_counts[arc] += flow
        if dense:
            _multiply(share, matrix, product)
            kept = np.uint64(t * stride)
            for j in range(count):
                posteriors[t + 1, j] += product[j] * plain[j]
                shares[kept, j], onwards[kept, j] = share[j], plain[j]
