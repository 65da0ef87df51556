"""Sums over paths in plain floats, for graphs in which any state may follow any other.

There no state can fall far behind, since the best one is always a step away. So one scale serves a
whole frame, as in the textbook, at about twice the speed of `sum_product`'s wide numbers.
"""

import numpy as np

from hmmabn.arithmetic import fast_kernel, kernel, log
from hmmabn.graph import Graph
from hmmabn.sum_product import multiply

_NEGLIGIBLE = -400.0  # nats below a frame's best emission: no arcs of such a graph make up for it
_RANGE = 1e30  # betas are rescaled when they leave it
_FEW_STATES = 8  # too few for `multiply` to fill its registers
_BLOCK_ENTRIES = 2**13  # alphas held at once; they should stay in the cache


class ScaledSweep:
    """As `sum_product.WideSweep`, for a graph that `is_complete`."""

    def __init__(
        self, graph: Graph, table: np.ndarray, rows: np.ndarray, edges: np.ndarray, keep_all: bool
    ) -> None:
        self._matrix = np.exp(graph.log_weights).reshape(graph.state_count, -1)
        self._rows, self._edges = rows, edges
        self._emitted, tops = np.empty((len(table), graph.state_count)), np.empty(len(table))
        _shift(table, graph.densities, self._emitted, tops)
        np.exp(self._emitted, out=self._emitted)

        self._betas = np.empty((len(rows) if keep_all else 2, graph.state_count))
        self._factors = np.ones(len(self._betas))
        firsts, scales = np.empty((len(edges) - 1, graph.state_count)), np.zeros(len(edges) - 1)
        _sweep_back(
            *(self._matrix.T.copy(), np.exp(graph.log_final), self._emitted, tops, rows, edges),
            *(self._betas, self._factors, firsts, scales),
        )
        self.first_logs = log(firsts) + scales[:, None]

    def spread(self, first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The betas become the posteriors in place, and only a block of alphas is ever held."""
        matrix, betas, firsts = self._matrix, self._betas, self._edges[:-1]
        first_alphas = first / np.where(first > 0, betas[firsts], 1.0)
        size = max(64, _BLOCK_ENTRIES // len(matrix))
        alphas, onwards = np.zeros((2, size + 1, len(matrix)))
        pairs = np.zeros_like(matrix)
        for start in range(0, len(betas), size):
            stop = min(start + size, len(betas))
            _sweep_forward(
                *(matrix, self._emitted, self._rows, self._edges, self._factors, first_alphas),
                *(start, stop, np.searchsorted(firsts, start), alphas, onwards, betas),
            )
            pairs += alphas[: stop - start].T @ onwards[: stop - start]
            alphas[0] = alphas[-1]
        betas[firsts] = first
        return betas, (matrix * pairs).ravel()


@kernel
def _shift(table: np.ndarray, densities: np.ndarray, shifted: np.ndarray, tops: np.ndarray) -> None:
    """Each state's log-likelihood less its row's best, which goes to `tops`."""
    for row in range(len(table)):
        top = -np.inf
        for j in range(len(densities)):
            shifted[row, j] = value = table[row, densities[j]]
            top = value if value > top else top
        tops[row] = top = top if top > -np.inf else 0.0
        for j in range(len(densities)):
            gap = shifted[row, j] - top
            shifted[row, j] = gap if gap > _NEGLIGIBLE else -np.inf


@fast_kernel
def _sweep_back(
    transposed: np.ndarray,
    final: np.ndarray,
    emitted: np.ndarray,
    tops: np.ndarray,
    rows: np.ndarray,
    edges: np.ndarray,
    betas: np.ndarray,
    factors: np.ndarray,
    firsts: np.ndarray,
    scales: np.ndarray,
) -> None:
    """Fill `betas`, or alternate between its two rows, noting the `factors` that rescale them.

    Each sequence's first betas go to `firsts`, and the log of what they lack to `scales`.
    """
    count = len(final)
    ahead, totals = np.empty(count), np.empty(count)
    mask = -1 if len(betas) == len(rows) else 1
    for k in range(len(edges) - 1):
        now, scale = np.uint64((edges[k + 1] - 1) & mask), 0.0
        for i in range(count):
            betas[now, i] = final[i]
        for t in range(edges[k + 1] - 1, edges[k], -1):
            row, later, now = rows[np.uint64(t)], now, np.uint64((t - 1) & mask)
            if count < _FEW_STATES:
                for i in range(count):
                    total = 0.0
                    for j in range(count):
                        total += betas[later, j] * (emitted[row, j] * transposed[j, i])
                    betas[now, i] = total
            else:
                for j in range(count):
                    ahead[j] = betas[later, j] * emitted[row, j]
                multiply(ahead, transposed, totals)
                for i in range(count):
                    betas[now, i] = totals[i]
            scale += tops[row]
            size = betas[now, 0]
            if size > _RANGE or 0.0 < size < 1 / _RANGE:
                factors[now], scale = 1 / size, scale + np.log(size)
                for i in range(count):
                    betas[now, i] /= size
        scales[k] = scale
        for i in range(count):
            firsts[k, i] = betas[now, i]


@fast_kernel
def _sweep_forward(
    matrix: np.ndarray,
    emitted: np.ndarray,
    rows: np.ndarray,
    edges: np.ndarray,
    factors: np.ndarray,
    first_alphas: np.ndarray,
    start: int,
    stop: int,
    k: int,
    alphas: np.ndarray,
    onwards: np.ndarray,
    betas: np.ndarray,
) -> None:
    """Multiply a block of `betas` by its alphas. Sequence k is the next to begin.

    `alphas` starts one frame before the block. The same row of `onwards` gets what follows an arc
    out of that frame, so that their outer product counts the arcs.
    """
    count = len(matrix)
    behind, totals = np.empty(count), np.empty(count)
    for t in range(start, stop):
        now, before, here = np.uint64(t), np.uint64(t - start), np.uint64(t - start + 1)
        if t == edges[k]:
            for j in range(count):
                alphas[here, j], onwards[before, j] = first_alphas[k, j], 0.0
            k += 1
            continue
        if count < _FEW_STATES:
            for j in range(count):
                total = 0.0
                for i in range(count):
                    total += alphas[before, i] * matrix[i, j]
                totals[j] = total
        else:
            for i in range(count):
                behind[i] = alphas[before, i]
            multiply(behind, matrix, totals)
        row, factor = rows[now], factors[np.uint64(t - 1)]
        for j in range(count):
            step = emitted[row, j] * factor
            alphas[here, j], onwards[before, j] = totals[j] * step, betas[now, j] * step
            betas[now, j] *= totals[j] * step
