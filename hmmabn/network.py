"""Algebraic Bayesian networks: knowledge patterns in a join tree, and propagation along it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from hmmabn.checks import ImpossibleEvidenceError, InconsistentError
from hmmabn.evidence import (
    AnyPattern,
    Deterministic,
    Evidence,
    Imprecise,
    Stochastic,
    evidence_probability,
    posterior,
)
from hmmabn.formula import Formula, as_atoms, project
from hmmabn.intervals import Bounds, IntervalPattern, extremes
from hmmabn.pattern import Pattern

_SEPARATOR_TOLERANCE = 1e-9
_MAX_SCATTERED_ATOMS = 16  # each one doubles the propagations that a query takes


class Edge(NamedTuple):
    first: int  # positions in the network's patterns
    second: int
    separator: tuple[int, ...]  # the atoms that they share


def join_tree(atom_sets: Sequence[Collection[int]]) -> tuple[Edge, ...]:
    """Edges such that the sets holding any one atom are connected. Refuses a cyclic family.

    Sets that have nothing to do with each other make separate trees.
    """
    from scipy.sparse import csgraph, csr_matrix, triu  # slow to import

    owners = np.repeat(np.arange(len(atom_sets)), [len(atoms) for atoms in atom_sets])
    alphabet, columns = np.unique([a for atoms in atom_sets for a in atoms], return_inverse=True)
    incidence = csr_matrix((np.ones(len(owners)), (owners, columns)))
    shared = triu(incidence @ incidence.T, k=1)
    # The largest separators win. Among equals the nearest do, so that a chain stays a chain.
    shared.data = (shared.col - shared.row) / len(atom_sets) - shared.data
    heaviest = csgraph.minimum_spanning_tree(shared)
    edges = tuple(
        Edge(i, j, tuple(sorted(set(atom_sets[i]) & set(atom_sets[j]))))
        for i, j in sorted(np.sort(np.transpose(heaviest.nonzero())).tolist())
    )
    # An atom in k sets lies on at most k - 1 edges of a tree, and on that many if they connect.
    if sum(len(edge.separator) for edge in edges) < len(owners) - len(alphabet):
        raise ValueError("the patterns are cyclic: no join tree exists; merge those in the cycle")
    return edges


class Network:
    """Patterns that agree on what they share, and are otherwise conditionally independent.

    With point patterns alone, every answer is exact. With interval patterns, the bounds of
    `probability` are exact, and those that follow from evidence are outer bounds.
    Raises InconsistentError if the patterns cannot agree.
    """

    def __init__(self, patterns: Iterable[AnyPattern]) -> None:
        self.patterns = tuple(patterns)
        if not self.patterns:
            raise ValueError("a network needs at least one pattern")
        self.edges = join_tree([pattern.atoms for pattern in self.patterns])
        self._neighbours: list[list[tuple[int, tuple[int, ...]]]] = [[] for _ in self.patterns]
        for first, second, separator in self.edges:
            self._neighbours[first].append((second, separator))
            self._neighbours[second].append((first, separator))
            _check_agreement(self.patterns[first], self.patterns[second], separator)
        if not self._is_point():
            self._expectation(0, np.zeros(2 ** len(self.patterns[0].atoms)))

    @property
    def global_indices(self) -> tuple[int, ...]:
        return tuple(pattern.global_index for pattern in self.patterns)

    def probability(self, formula: Formula) -> float | Bounds:
        """In a network with intervals, the formula's atoms must lie within one pattern."""
        if self._is_point():
            return self.marginal(sorted(formula.atoms)).probability(formula)
        home = self._home(formula.atoms)
        return self._expectation(home, formula.truth_table(self.patterns[home].atoms))

    def marginal(self, atoms: Sequence[int]) -> AnyPattern:
        """The pattern over any atoms; with intervals, over atoms that lie within one pattern."""
        atoms = as_atoms(atoms)
        if len(atoms) == 1 or self._find(atoms) is not None or not self._is_point():
            return self.patterns[self._home(atoms)].marginal(atoms)
        if len(atoms) > _MAX_SCATTERED_ATOMS:
            raise ValueError(f"a query across patterns takes at most {_MAX_SCATTERED_ATOMS} atoms")
        *others, last = atoms
        halves = np.zeros((2, 2 ** len(others)))
        for value, weight in enumerate(_quanta(self.marginal([last]))):
            if weight:
                known = self.posterior(Deterministic({last: bool(value)}))
                halves[value] = weight * _quanta(known.marginal(others))
        return Pattern.from_quanta(atoms, halves.ravel())

    def evidence_probability(self, evidence: Evidence) -> float | Bounds:
        """The first task: how probable the network finds the evidence."""
        home = self._find(evidence.atoms)
        if home is not None:
            return evidence_probability(self.patterns[home], evidence)
        if not isinstance(evidence, Deterministic):
            return evidence_probability(self.marginal(evidence.atoms), evidence)
        network, product = self, np.ones(2)
        for part in self._parts(evidence):
            product *= network.evidence_probability(part)
            try:
                network = network.posterior(part)
            except ImpossibleEvidenceError:
                product[:] = 0.0
                break
        return float(product[0]) if self._is_point() else Bounds(*product.tolist())

    def posterior(self, evidence: Evidence) -> "Network":
        """The second task: the network after the evidence. Raises ImpossibleEvidenceError.

        Evidence that is not deterministic must lie within one pattern: across several it would
        make them dependent in a way that the tree cannot hold.
        """
        network = copy(self)
        for part in self._parts(evidence):
            patterns, home = list(network.patterns), self._home(part.atoms)
            patterns[home] = posterior(patterns[home], part)
            for sender, receiver, separator in self._outwards(home):
                news = patterns[sender].marginal(separator)
                virtual = Stochastic(news) if isinstance(news, Pattern) else Imprecise(news)
                patterns[receiver] = posterior(patterns[receiver], virtual)
            network.patterns = tuple(patterns)
        return network

    def _is_point(self) -> bool:
        return all(isinstance(pattern, Pattern) for pattern in self.patterns)

    def _find(self, atoms: Collection[int]) -> int | None:
        wanted = set(atoms)
        return next((k for k, each in enumerate(self.patterns) if wanted <= set(each.atoms)), None)

    def _home(self, atoms: Collection[int]) -> int:
        home = self._find(atoms)
        if home is None:
            raise ValueError(f"no pattern of the network holds all the atoms {sorted(atoms)}")
        return home

    def _parts(self, evidence: Evidence) -> list[Evidence]:
        """Deterministic evidence that spans patterns is taken an atom at a time."""
        if isinstance(evidence, Deterministic) and self._find(evidence.atoms) is None:
            in_order = sorted(evidence.atoms, key=lambda each: self._home([each]))
            return [Deterministic({each: evidence.values[each]}) for each in in_order]
        return [evidence]

    def _outwards(self, root: int) -> Iterator[tuple[int, int, tuple[int, ...]]]:
        waiting = [(root, root)]
        while waiting:
            came_from, sender = waiting.pop()
            for receiver, separator in self._neighbours[sender]:
                if receiver != came_from:
                    yield sender, receiver, separator
                    waiting.append((sender, receiver))

    def _expectation(self, home: int, values: np.ndarray) -> Bounds:
        """One linear program over every pattern's quanta, with all separators equated."""
        from scipy.sparse import block_diag, csr_matrix, eye, vstack

        patterns = [IntervalPattern.of(pattern) for pattern in self.patterns]
        starts = np.cumsum([0] + [pattern.size for pattern in patterns])

        def sums(k: int, groups: np.ndarray) -> csr_matrix:
            cells = groups, np.arange(starts[k], starts[k + 1])
            return csr_matrix((np.ones(len(groups)), cells), (groups.max() + 1, starts[-1]))

        totals = [sums(k, np.zeros(pattern.size, int)) for k, pattern in enumerate(patterns)]
        equalities = [totals[0], *(total - totals[0] for total in totals[1:])]
        for *ends, separator in self.edges:
            first, second = (sums(k, project(patterns[k].atoms, separator)) for k in ends)
            equalities.append(first - second)
        costs = values @ eye(len(values), starts[-1], starts[home])
        within = block_diag([pattern.constraints for pattern in patterns])
        bounds = extremes(costs, within, vstack(equalities))
        if bounds is None:
            raise InconsistentError("the network is inconsistent: its patterns cannot all agree")
        return bounds


def _quanta(pattern: AnyPattern) -> np.ndarray:
    assert isinstance(pattern, Pattern)
    return pattern.quanta


def _check_agreement(first: AnyPattern, second: AnyPattern, separator: tuple[int, ...]) -> None:
    if isinstance(first, Pattern) and isinstance(second, Pattern):
        gap = np.abs(first.marginal(separator).quanta - second.marginal(separator).quanta).max()
        if gap > _SEPARATOR_TOLERANCE:
            raise InconsistentError(
                f"the network is inconsistent: the patterns over {first.atoms} and "
                f"{second.atoms} differ by {gap:.3g} on the atoms {separator}"
            )
