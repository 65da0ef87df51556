"""Single knowledge patterns, point and interval, under each kind of evidence."""

from functools import reduce
from itertools import combinations

import numpy as np
import pytest

from hmmabn import (
    Deterministic,
    ImpossibleEvidenceError,
    Imprecise,
    IntervalPattern,
    Likelihood,
    Pattern,
    Stochastic,
    atom,
)
from hmmabn.evidence import evidence_probability, posterior
from hmmabn.pattern import is_consistent, to_conjuncts, to_quanta
from tests.hmmabn.reference import close, distributions, seeded

A, B = atom(0), atom(1)
JOINT = Pattern.from_quanta([0, 1], [0.1, 0.2, 0.3, 0.4])


def widened(pattern, width):
    return IntervalPattern(pattern.atoms, pattern.conjuncts - width, pattern.conjuncts + width)


def corners(pattern):
    """The vertices of an interval pattern over two atoms, without a linear program."""
    sums = np.kron(*[[[1, 1], [0, 1]]] * 2)
    faces = np.vstack([np.eye(4), sums[1:], -sums[1:]])
    levels = np.r_[np.zeros(4), pattern.lower[1:], -pattern.upper[1:]]
    found = []
    for chosen in map(list, combinations(range(10), 3)):
        system = np.vstack([np.ones(4), faces[chosen]])
        if abs(np.linalg.det(system)) > 1e-9:
            quanta = np.linalg.solve(system, [1, *levels[chosen]])
            if (faces @ quanta >= levels - 1e-13).all():
                found.append(Pattern.from_quanta(pattern.atoms, quanta))
    return found


def span(values):
    return np.array([np.min(values, axis=0), np.max(values, axis=0)])


def assert_contains(outer, inner):
    assert np.all(outer[0] <= inner[0] + 1e-9)
    assert np.all(outer[1] >= inner[1] - 1e-9)


def box(pattern):
    return pattern.lower, pattern.upper


@pytest.mark.parametrize("atoms", range(1, 7))
def test_fast_transforms_equal_the_matrices(atoms):
    values = np.random.default_rng(atoms).random(2**atoms)
    close(to_quanta(values), reduce(np.kron, [[[1, -1], [0, 1]]] * atoms) @ values)
    close(to_conjuncts(values), reduce(np.kron, [[[1, 1], [0, 1]]] * atoms) @ values)
    close(to_quanta(to_conjuncts(values)), values)


def test_consistency():
    assert is_consistent([1, 0.3, 0.4, 0.3])
    assert not is_consistent([1, 0.3, 0.4, 0.35])
    assert not is_consistent([0.9, 0.3, 0.4, 0.2])


def test_formulas():
    formulas = A, ~B, A & B, A | B, A ^ B, A.implies(B), A & ~A
    close([JOINT.probability(each) for each in formulas], [0.6, 0.3, 0.4, 0.9, 0.5, 0.8, 0])
    close(JOINT.marginal([1, 0]).quanta, [0.1, 0.3, 0.2, 0.4])


def test_deterministic_and_stochastic_evidence():
    close(evidence_probability(JOINT, Deterministic({1: False})), 0.3)
    close(posterior(JOINT, Deterministic({1: False})).quanta, [1 / 3, 2 / 3, 0, 0])
    evidence = Stochastic(Pattern([1], [1, 0.4]))
    close(evidence_probability(JOINT, evidence), 0.6 * 0.3 + 0.4 * 0.7)
    close(posterior(JOINT, evidence).quanta, [0.2, 0.4, 0.4 * 3 / 7, 0.4 * 4 / 7])


def test_jeffreys_rule_replaces_and_likelihood_multiplies():
    prior = Pattern.from_quanta([0], [0.9, 0.1])
    close(posterior(prior, Stochastic(Pattern.from_quanta([0], [0.2, 0.8]))).quanta, [0.2, 0.8])
    close(posterior(prior, Likelihood([0], [0.2, 0.8])).quanta, [9 / 13, 4 / 13])
    close(evidence_probability(prior, Likelihood([0], [0.2, 0.8])), 0.26)
    close(posterior(prior, Likelihood([0], [0.2 / 0.9, 0.8 / 0.1])).quanta, [0.2, 0.8])


@pytest.mark.parametrize("kind", [lambda pattern: pattern, IntervalPattern.of])
def test_impossible_evidence(kind):
    never_a = kind(Pattern([0, 1], [1, 0, 0.5, 0]))
    close(evidence_probability(never_a, Deterministic({0: True})), 0)
    for evidence in [
        Deterministic({0: True}),
        Likelihood([0], [0, 1]),
        Likelihood([0], [0, 0]),
        Stochastic(Pattern([0], [1, 0.1])),
        Imprecise(IntervalPattern([0], [1, 0.1], [1, 0.2])),
    ]:
        with pytest.raises(ImpossibleEvidenceError, match="impossible"):
            posterior(never_a, evidence)
    may_be_never = Imprecise(IntervalPattern([0], [1, 0], [1, 0.2]))
    close(box(posterior(never_a, may_be_never)), [[1, 0, 0.5, 0]] * 2)


def test_tightening_gives_the_frechet_bounds():
    pattern = IntervalPattern([0, 1], [1, 0.7, 0.6, 0], [1, 0.8, 0.6, 1])
    close(box(pattern.tightened()), [[1, 0.7, 0.6, 0.3], [1, 0.8, 0.6, 0.6]])
    close(pattern.probability(A | B), [0.7, 1])


@seeded(6)
def test_exact_bounds_are_attained_at_corners_and_nest(random):
    centre = Pattern.from_quanta([0, 1], 0.1 + 0.6 * distributions(random, 1, 4)[0])
    pattern, wider = widened(centre, 0.05), widened(centre, 0.1)
    members = corners(pattern)
    close(pattern.probability(A ^ B), span([each.probability(A ^ B) for each in members]))
    for evidence in (Deterministic({0: True}), Likelihood([1, 0], 1e-20 * random.random(4))):
        tasks = [evidence_probability(each, evidence) for each in members]
        assert evidence_probability(pattern, evidence) == pytest.approx(span(tasks), 1e-9, 0)
        updated = box(posterior(pattern, evidence))
        close(updated, span([posterior(each, evidence).conjuncts for each in members]))
        assert_contains(box(posterior(wider, evidence)), updated)


@seeded(6)
def test_imprecise_evidence_on_a_point_pattern_is_exact(random):
    pattern = Pattern.from_quanta([0, 1, 2], distributions(random, 1, 8, zeros=0)[0])
    vague = widened(Pattern.from_quanta([2, 0], distributions(random, 1, 4)[0]), 0.1)
    members = [Stochastic(each) for each in corners(vague)]
    tasks = [evidence_probability(pattern, each) for each in members]
    close(evidence_probability(pattern, Imprecise(vague)), span(tasks))
    updated = [posterior(pattern, each).conjuncts for each in members]
    close(box(posterior(pattern, Imprecise(vague))), span(updated))


@pytest.mark.parametrize("width", [0, 0.04])
def test_outer_bounds_contain_all_corners_and_collapse(width):
    pattern, news = widened(JOINT, width), Pattern([1], [1, 0.4])
    ends = [Stochastic(Pattern([1], [1, 0.4 + sign * width])) for sign in (-1, 1)]
    for evidence, options in [
        (Stochastic(news), [Stochastic(news)]),
        (Imprecise(widened(news, width)), ends),
    ]:
        pairs = [(member, option) for member in corners(pattern) for option in options]
        tasks = span([evidence_probability(*pair) for pair in pairs])
        updated = span([posterior(*pair).conjuncts for pair in pairs])
        first = close if not width or isinstance(evidence, Stochastic) else assert_contains
        first(evidence_probability(pattern, evidence), tasks)
        (assert_contains if width else close)(box(posterior(pattern, evidence)), updated)
