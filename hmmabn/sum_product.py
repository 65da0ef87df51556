"""Sums over paths, in wide numbers (see `arithmetic`), so that nothing underflows.

Each state keeps a scale of its own: in a forced alignment the only states that can still reach the
end may lie thousands of nats below the frame's best. A frame takes a quick pass that runs in SIMD,
and then sums arc by arc for the states that the quick pass cannot vouch for:

- a dense graph multiplies by its matrix on one common scale, which fails very small sums;
- a left-to-right graph adds its two bands, which fails states that have other arcs.

The sequences of a batch are `rows[edges[k]:edges[k + 1]]`.
"""

import numpy as np

from hmmabn.arithmetic import (
    LARGEST,
    SMALLEST,
    carry,
    inlined,
    kernel,
    narrow,
    power,
    shrink,
    widen,
)
from hmmabn.graph import Graph

# What the common scale drops is under exp(-480), which a sum this large cannot feel.
_TRUSTED = np.exp(-300.0)


class WideSweep:
    """The backward pass over a batch, which keeps every frame's betas or only each first one's."""

    def __init__(
        self, graph: Graph, table: np.ndarray, rows: np.ndarray, edges: np.ndarray, keep_all: bool
    ) -> None:
        self._graph, self._arcs = graph, (graph.first_arcs, graph.targets, widen(graph.log_weights))
        self._evidence, self._firsts = (graph.densities, widen(table), rows, edges), edges[:-1]
        self.betas = np.empty((2, len(rows) if keep_all else len(edges) - 1, graph.state_count))
        layouts = np.exp(graph.transposed_logs), widen(graph.bands), graph.irregular
        _sweep_back(*self._arcs, *layouts, widen(graph.log_final), *self._evidence, self.betas)
        # (sequences, states) log P(later observations, and ending | first state)
        self.first_logs = narrow(self.betas[:, self._firsts] if keep_all else self.betas)

    def spread(self, first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The posteriors and arc counts, from the first frames' posteriors. It spends the betas."""
        graph, betas = self._graph, self.betas
        posteriors = np.zeros(betas.shape[1:])
        posteriors[self._firsts] = first
        matrix, arc_counts = np.exp(graph.transposed_logs).T.copy(), np.zeros(len(graph.sources))
        _sweep_posteriors(*self._arcs, matrix, *self._evidence, betas, posteriors, arc_counts)
        if graph.is_dense:
            arc_counts += (matrix * (betas[0].T @ betas[1]))[graph.sources, graph.targets]
        return posteriors, arc_counts


@inlined
def multiply(vector: np.ndarray, matrix: np.ndarray, product: np.ndarray) -> None:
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
def _sweep_back(
    first_arcs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    transposed: np.ndarray,
    bands: np.ndarray,
    irregular: np.ndarray,
    final: np.ndarray,
    densities: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    edges: np.ndarray,
    betas: np.ndarray,
) -> None:
    """Fill `betas` (2, frames, states); if it has an entry for each sequence, keep first frames.

    `transposed` is the matrix of weights as (targets, sources), or empty for a sparse graph.
    `irregular` lists the states that `bands` does not cover: all of them, if the graph is dense.
    """
    count = len(densities)
    dense, banded = len(transposed) > 0, len(irregular) < count
    keep_all = betas.shape[1] == len(rows)
    ahead, levels = np.zeros(count + 1), np.zeros(count + 1)
    totals, tops, plain = np.zeros(count), np.zeros(count), np.zeros(count)
    for k in range(len(edges) - 1):
        slot = np.uint64(edges[k + 1] - 1 if keep_all else k)
        for j in range(count):
            betas[0, slot, j], betas[1, slot, j] = final[0, j], final[1, j]
        for t in range(edges[k + 1] - 1, edges[k], -1):
            row, common = rows[t], -np.inf
            for j in range(count):
                ahead[j] = betas[0, slot, j] * table[0, row, densities[j]]
                levels[j] = level = betas[1, slot, j] + table[1, row, densities[j]]
                common = level if level > common else common
            slot -= np.uint64(keep_all)

            doubts = len(irregular)
            if dense:
                for j in range(count):
                    plain[j] = ahead[j] * shrink(levels[j] - common)
                multiply(plain, transposed, totals)
                doubts = 0
                for i in range(count):
                    betas[0, slot, i], betas[1, slot, i] = carry(totals[i], common)
                    doubts += totals[i] < _TRUSTED
            elif banded:
                for i in range(count):
                    a, b = bands[1, 0, i] + levels[i], bands[1, 1, i] + levels[i + 1]
                    x, y = bands[0, 0, i] * ahead[i], bands[0, 1, i] * ahead[i + 1]
                    factor = shrink(-abs(a - b))
                    totals[i], tops[i] = (x + y * factor, a) if a > b else (y + x * factor, b)
                for i in range(count):
                    betas[0, slot, i], betas[1, slot, i] = carry(totals[i], tops[i])

            for position in range(len(irregular) if doubts else 0):
                i = irregular[position]
                if dense and totals[i] >= _TRUSTED:
                    continue
                total, top = 0.0, -np.inf
                for arc in range(first_arcs[i], first_arcs[i + 1]):
                    term = weights[0, arc] * ahead[targets[arc]]
                    level = weights[1, arc] + levels[targets[arc]]
                    if level == top:
                        total += term
                    elif level > top:
                        total, top = total * power(top - level) + term, level
                    else:
                        total += term * power(level - top)
                if not SMALLEST <= total <= LARGEST:  # rare, so a branch beats carry's selects
                    total, top = carry(total, top)
                betas[0, slot, i], betas[1, slot, i] = total, top


@kernel
def _sweep_posteriors(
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
    the betas: those counts are `matrix * (betas[0].T @ betas[1])`.
    """
    count = len(densities)
    dense = len(matrix) > 0
    ahead, levels = np.zeros(count), np.zeros(count)
    shares, product = np.zeros(count), np.zeros(count)
    for k in range(len(edges) - 1):
        for t in range(edges[k], edges[k + 1] - 1):
            now, then, row, common = np.uint64(t), np.uint64(t + 1), rows[t + 1], -np.inf
            for j in range(count):
                ahead[j] = betas[0, then, j] * table[0, row, densities[j]]
                levels[j] = level = betas[1, then, j] + table[1, row, densities[j]]
                common = level if level > common else common
            for i in range(count):
                shares[i], here = 0.0, posteriors[now, i]
                if here == 0.0:
                    continue
                scale, level = 1.0 / betas[0, now, i], betas[1, now, i]
                if dense and common - level <= 1.0:
                    shares[i] = here * (scale if common == level else scale * power(common - level))
                    continue
                for arc in range(first_arcs[i], first_arcs[i + 1]):
                    j = targets[arc]
                    chance, reached = (
                        weights[0, arc] * ahead[j] * scale,
                        weights[1, arc] + levels[j],
                    )
                    flow = here * (chance if reached == level else chance * power(reached - level))
                    posteriors[then, j] += flow
                    arc_counts[arc] += flow
            if dense:
                multiply(shares, matrix, product)
                for j in range(count):
                    ahead[j] *= shrink(levels[j] - common)
                    posteriors[then, j] += product[j] * ahead[j]
                for j in range(count):
                    betas[0, now, j], betas[1, now, j] = shares[j], ahead[j]
        for j in range(count):
            betas[0, edges[k + 1] - 1, j] = betas[1, edges[k + 1] - 1, j] = 0.0
