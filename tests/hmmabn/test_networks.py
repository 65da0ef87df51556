"""Join trees and propagation, against the joint distribution written out in full."""

from itertools import combinations, permutations

import numpy as np
import pytest

from hmmabn import (
    Deterministic,
    ImpossibleEvidenceError,
    Imprecise,
    InconsistentError,
    IntervalPattern,
    Likelihood,
    Network,
    Pattern,
    Stochastic,
    atom,
)
from hmmabn.evidence import evidence_probability, posterior
from hmmabn.formula import project
from hmmabn.network import join_tree
from tests.hmmabn.reference import close, distributions, seeded

ATOMS = tuple(range(7))


def random_network(random, zeros=0.15):
    """A branching network in shuffled order, and the joint that was grown with it."""
    families, joint = [], np.ones(2 ** len(ATOMS))
    for new in ATOMS:
        host = families[random.integers(new)] if new else []
        parents = random.permutation(host)[: random.choice([0, 1, 1, 2, 2])].tolist()
        families.append([new, *parents])
        conditional = distributions(random, 2 ** len(parents), 2, zeros)
        joint *= conditional.ravel()[project(ATOMS, families[-1])]
    whole = Pattern.from_quanta(ATOMS, joint)
    return Network(whole.marginal(families[k]) for k in random.permutation(len(ATOMS))), whole


def is_acyclic(sets):
    """Graham's reduction: drop atoms that one set holds, and sets that another contains."""
    while len(sets) > 1:
        for k, each in enumerate(sets):
            rest = sets[:k] + sets[k + 1 :]
            if any(each & set().union(*rest) <= other for other in rest):
                sets = rest
                break
        else:
            return False
    return True


@seeded(150)
def test_a_join_tree_exists_exactly_for_acyclic_patterns(random):
    sets = [
        set(random.choice(7, random.integers(1, 4)).tolist()) for _ in range(random.integers(1, 9))
    ]
    if not is_acyclic(sets):
        with pytest.raises(ValueError, match="cyclic"):
            join_tree(sets)
        return
    edges = join_tree(sets)
    for each in set().union(*sets):
        holders = {k for k, atoms in enumerate(sets) if each in atoms}
        reached = {min(holders)}
        for _ in sets:
            reached |= {
                k for *ends, shared in edges for k in ends if each in shared and reached & set(ends)
            }
        assert reached == holders


def test_a_triangle_is_refused():
    with pytest.raises(ValueError, match="cyclic"):
        Network(Pattern(pair, [1, 0.5, 0.5, 0.25]) for pair in combinations(range(3), 2))


@seeded(40)
def test_propagation_equals_updating_the_whole_joint(random):
    network, whole = random_network(random)
    home = network.patterns[0].atoms
    for evidence in [
        Deterministic({each: random.random() < 0.5 for each in random.choice(7, 3)}),
        Likelihood(home, random.random(2 ** len(home))),
        Stochastic(Pattern.from_quanta(home, distributions(random, 1, 2 ** len(home))[0])),
    ]:
        close(network.evidence_probability(evidence), evidence_probability(whole, evidence))
        try:
            expected = posterior(whole, evidence)
        except ImpossibleEvidenceError:
            with pytest.raises(ImpossibleEvidenceError):
                network.posterior(evidence)
            continue
        informed = network.posterior(evidence)
        for pattern in informed.patterns:
            close(pattern.quanta, expected.marginal(pattern.atoms).quanta)
        for each in (network, informed):
            for *ends, separator in each.edges:
                close(*(each.patterns[k].marginal(separator).quanta for k in ends))


@seeded(15)
def test_queries_across_patterns(random):
    network, whole = random_network(random)
    formula = (atom(0) ^ atom(6)).implies(atom(3) & ~atom(5))
    close(network.probability(formula), whole.probability(formula))
    evidence = Likelihood([6, 1, 4], random.random(8))
    close(network.evidence_probability(evidence), evidence_probability(whole, evidence))


@seeded(10)
def test_the_order_of_deterministic_evidence_does_not_matter(random):
    prior, whole = random_network(random, zeros=0)
    values = {0: True, 3: False, 6: True}
    for order in permutations(values):
        network, product = prior, 1.0
        for each in order:
            product *= network.evidence_probability(Deterministic({each: values[each]}))
            network = network.posterior(Deterministic({each: values[each]}))
        close(product, evidence_probability(whole, Deterministic(values)))


def test_one_program_over_the_tree_is_tighter_than_a_local_one():
    vague = IntervalPattern([1, 2], [1, 0, 0.9, 0], [1, 1, 0.9, 1])
    network = Network([IntervalPattern([0, 1], [1, 0, 0, 0.5], [1, 1, 0.6, 1]), vague])
    close(vague.probability(atom(1) & atom(2)), [0, 0.9])
    close(network.probability(atom(1) & atom(2)), [0.4, 0.6])
    with pytest.raises(InconsistentError, match="cannot all agree"):
        Network([*network.patterns, Pattern([1, 3], [1, 0.2, 0.5, 0.1])])


@pytest.mark.parametrize("width", [0, 0.02])
def test_interval_propagation_contains_every_member(width):
    def chain(first, second):
        return [Pattern([0, 1], [1, 0.5, first, 0.3]), Pattern([1, 2], [1, first, 0.4, second])]

    def vague(pattern):
        return IntervalPattern(pattern.atoms, pattern.conjuncts - width, pattern.conjuncts + width)

    network, offsets = Network(map(vague, chain(0.45, 0.25))), [-width, 0, width]
    both = Deterministic({0: True, 2: False})
    news = [Stochastic(Pattern([0], [1, 0.7 + offset])) for offset in offsets]
    for evidence, options in [(both, [both]), (Imprecise(vague(news[1].pattern)), news)]:
        lower, upper = network.evidence_probability(evidence)
        informed = network.posterior(evidence)
        gaps = np.r_[upper - lower, *(each.upper - each.lower for each in informed.patterns)]
        assert gaps.max() < (0.7 if width else 1e-9)
        for member in (Network(chain(0.45 + a, 0.25 + b)) for a in offsets for b in offsets):
            for option in options:
                assert lower - 1e-9 <= member.evidence_probability(option) <= upper + 1e-9
                for outer, point in zip(
                    informed.patterns, member.posterior(option).patterns, strict=True
                ):
                    assert (outer.lower - 1e-9 <= point.conjuncts).all()
                    assert (point.conjuncts <= outer.upper + 1e-9).all()


def test_imprecise_evidence_travels_through_point_patterns():
    network = Network([Pattern([0, 1], [1, 0.5, 0.5, 0.4]), Pattern([1, 2], [1, 0.5, 0.5, 0.45])])
    informed = network.posterior(Imprecise(IntervalPattern([0], [1, 0.6], [1, 0.9])))
    ends = [network.posterior(Stochastic(Pattern([0], [1, end]))) for end in (0.6, 0.9)]
    close(informed.probability(atom(2)), [each.probability(atom(2)) for each in ends])
