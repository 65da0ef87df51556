"""Whole models: enumeration, hmmlearn, the HMM and the network must all agree."""

import pickle
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from hmmlearn import hmm as hmmlearn

import hmmabn
from tests.hmmabn.reference import (
    Enumeration,
    close,
    distributions,
    random_graph,
    random_hmm,
    seeded,
)


@seeded(120)
def test_every_way_to_a_likelihood_agrees(random):
    states, symbols, length = random.integers(1, 5), random.integers(2, 4), random.integers(1, 6)
    hmm, observed = random_hmm(random, states, symbols, 0.4), random.integers(symbols, size=length)
    network, theirs = hmmabn.to_network(hmm, length), hmmabn.to_hmmlearn(hmm)
    every = Enumeration(hmm.graph, hmm.densities.log_likelihoods(observed))
    published = hmmabn.published_conditionals(network.expand(), observed, network.coding)
    with np.errstate(divide="ignore"):
        others = [np.log(published).sum(), theirs.score(observed[:, None])]
    close(others, every.log_likelihood)
    for model in (hmm, network):
        close(model.log_likelihood(observed), every.log_likelihood)
    if every.log_likelihood == -np.inf:
        for call in (hmm.decode, hmm.posteriors, network.decode, network.posteriors):
            with pytest.raises(hmmabn.ImpossibleEvidenceError, match="impossible"):
                call(observed)
        return
    close(np.exp(network.log_conditionals(observed)), published)
    close(hmm.posteriors(observed), theirs.predict_proba(observed[:, None]))
    close(network.posteriors(observed).states, every.posteriors()[0])
    unique = np.sum(every.scores > every.scores.max() - 1e-9) == 1
    for score, path in (
        hmm.decode(observed),
        network.decode(observed),
        theirs.decode(observed[:, None]),
    ):
        close(score, every.scores.max())
        assert not unique or (path == every.paths[every.scores.argmax()]).all()


@seeded(20)
def test_likelihoods_sum_to_one(random):
    hmm, sequences = random_hmm(random, 3, 3), list(product(range(3), repeat=4))
    scores = hmm.log_likelihoods(sequences)
    close(np.exp(scores).sum(), 1)
    close(list(map(hmmabn.to_network(hmm, 4).log_likelihood, sequences)), scores)


def test_many_sequences_in_one_call():
    random = np.random.default_rng(0)
    hmm = random_hmm(random, 40, 5, zeros=0)
    sequences = [random.integers(5, size=size) for size in (1, 900, 3, 2000, 40, 1)]
    close(hmm.log_likelihoods(iter(sequences)), [hmm.log_likelihood(each) for each in sequences])
    found = hmm.decode_each(sequences), hmm.posteriors_each(sequences)
    for sequence, path, posteriors in zip(sequences, *found, strict=True):
        assert path.states.tolist() == hmm.decode(sequence).states.tolist()
        close(posteriors, hmm.posteriors(sequence))
    assert hmm.log_likelihoods([]).shape == (0,)


@seeded(20)
def test_binary_and_categorical_codings_agree(random):
    hmm = random_hmm(random, 3, 5)
    observed, network = hmm.sample(3, random)[0], hmmabn.to_network(hmm, 3)
    informed = network.expand().posterior(network.coding.observed(observed))
    binary = [
        [informed.probability(network.coding.state_is(t, j)) for j in range(3)] for t in range(3)
    ]
    close(binary, network.posteriors(observed).states)


@pytest.mark.filterwarnings("ignore:rows .* unidentifiable")
@seeded(40)
def test_a_round_trip_restores_identifiable_rows(random):
    hmm, length = random_hmm(random, *random.integers(2, 4, size=2), 0.5), random.integers(1, 5)
    network = hmmabn.to_network(hmm, length)
    reached = network.log_priors > -np.inf
    for back in hmmabn.from_network(network), hmmabn.from_network(network.expand(), network.coding):
        close(back.start, hmm.start)
        close(back.emissions[reached.any(0)], hmm.emissions[reached.any(0)])
        close(back.transitions[reached[:-1].any(0)], hmm.transitions[reached[:-1].any(0)])


def test_what_is_no_hmm_is_not_converted(example):
    with pytest.warns(UserWarning, match=r"rows \[0, 1\] of the transitions are unidentifiable"):
        hmmabn.from_network(hmmabn.to_network(example, 1))
    network = hmmabn.to_network(example, 3).expand()
    with pytest.raises(ValueError, match="not a homogeneous HMM"):
        hmmabn.from_network(network.posterior(hmmabn.Deterministic({2: True})))
    with pytest.raises(ValueError, match="patterns of an HMM"):
        hmmabn.from_network(hmmabn.Network(network.patterns[1:]))


@pytest.mark.parametrize("method", ["baum-welch", "network"])
@seeded(25)
def test_em_matches_hmmlearn_and_never_loses(method, random):
    hmm = random_hmm(random, random.choice([2, 3, 7]), 3)
    sequences = [hmm.sample(size, random)[0] for size in (1, 9, 20)]
    joined = np.concatenate(sequences)[:, None]
    theirs = hmmabn.to_hmmlearn(hmm, n_iter=1).fit(joined, [1, 9, 20])
    model, before, impossible = hmm.reestimate(sequences, method)
    assert impossible == ()
    close(before, hmm.log_likelihoods(sequences).sum())
    assert model.log_likelihoods(sequences).sum() >= before - 1e-9
    close(model.start, theirs.startprob_)
    for old, new, expected in [
        (hmm.transitions, model.transitions, theirs.transmat_),
        (hmm.emissions, model.emissions, theirs.emissionprob_),
    ]:
        close(new, np.where(expected.any(axis=1, keepdims=True), expected, old))
        assert not new[old == 0].any()


def test_viterbi_training_counts_the_best_path(example):
    model, score, _ = example.reestimate([[1, 0, 0, 1]], "viterbi")  # the path is 1, 0, 0, 1
    close(np.exp(score), 0.02239488)
    close(model.start, [0, 1])
    close(model.transitions, [[0.5, 0.5], [1, 0]])
    close(model.emissions, np.eye(2))


@pytest.mark.parametrize("method", ["baum-welch", "network", "viterbi"])
def test_impossible_sequences_are_left_out_and_reported(method):
    hmm = hmmabn.DiscreteHMM([0.5, 0.5], [[0.6, 0.4], [0.3, 0.7]], [[0.8, 0.2, 0], [0.1, 0.9, 0]])
    good, bad = [0, 1, 1, 0], [0, 2, 1]
    step = hmm.reestimate([bad, good, bad], method)
    assert step.impossible == (0, 2)
    close(step.model.emissions, hmm.reestimate([good], method).model.emissions)
    close(step.model.transitions, hmm.reestimate([good], method).model.transitions)
    with pytest.warns(UserWarning, match=r"impossible sequences \(1,\)"):
        hmm.fit([good, bad], method=method)
    with pytest.raises(hmmabn.ImpossibleEvidenceError, match="every sequence"):
        hmm.reestimate([bad], method)
    with pytest.raises(hmmabn.ImpossibleEvidenceError, match="sequence 1"):
        hmm.decode_each([good, bad])


def test_fitting_recovers_the_model_that_was_sampled():
    truth = hmmabn.DiscreteHMM(
        [0.2, 0.8], [[0.9, 0.1], [0.2, 0.8]], [[0.9, 0.1, 0], [0.1, 0.2, 0.7]]
    )
    guess = hmmabn.DiscreteHMM(
        [0.5, 0.5], [[0.6, 0.4], [0.4, 0.6]], [[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]]
    )
    fitted = guess.fit(truth.sample(60, seed)[0] for seed in range(500))
    for name in ("start", "transitions", "emissions"):
        close(getattr(fitted, name), getattr(truth, name), 0.04)


@pytest.mark.parametrize("covariance", ["spherical", "diag", "tied", "full"])
@pytest.mark.parametrize("kind", [hmmlearn.GaussianHMM, hmmlearn.GMMHMM])
def test_gaussian_models_convert_both_ways(kind, covariance):
    random = np.random.default_rng(0)
    frames = random.normal(size=(150, 2)) @ [[1, 0.5], [0, 1]] + 4 * random.integers(
        3, size=(150, 1)
    )
    options = {"n_mix": 2} if kind is hmmlearn.GMMHMM else {}
    theirs = kind(3, covariance_type=covariance, n_iter=2, random_state=0, **options).fit(frames)
    ours = hmmabn.from_hmmlearn(theirs)
    network, back = hmmabn.to_network(ours, 150), hmmabn.to_hmmlearn(ours)
    scores = ours.log_likelihood(frames), network.log_likelihood(frames), back.score(frames)
    close(scores, theirs.score(frames))
    close(ours.posteriors(frames), theirs.predict_proba(frames))
    assert (network.decode(frames).states == theirs.predict(frames)).all()
    assert ours.reestimate([frames]).model.log_likelihood(frames) > scores[0]


@pytest.mark.parametrize("covariance", ["diag", "full"])
def test_gaussian_em_matches_hmmlearn(covariance):
    frames = np.random.default_rng(0).normal(size=(200, 3)).cumsum(axis=0)
    theirs = hmmlearn.GaussianHMM(3, covariance, n_iter=1, covars_prior=0, random_state=0).fit(
        frames
    )
    ours = hmmabn.from_hmmlearn(theirs).reestimate([frames[:50], frames[50:]]).model
    theirs.set_params(init_params="").fit(frames, [50, 150])
    for name in ("startprob_", "transmat_", "means_", "covars_"):
        close(getattr(hmmabn.to_hmmlearn(ours), name), getattr(theirs, name))


def test_a_categorical_model_converts_both_ways(example):
    back = hmmabn.from_hmmlearn(hmmabn.to_hmmlearn(example))
    close(back.emissions, example.emissions)
    close(back.log_likelihood([[1], [0], [0], [1]]), -2.9947827245)


@seeded(25)
def test_the_cross_check_allows_for_final_and_unnormalised_weights(random):
    graph, shape = random_graph(random, 5, 3, 0.2), (3, 2, 4)
    mixtures = hmmabn.Mixtures(
        distributions(random, 3, 2), random.normal(size=shape), random.uniform(0.5, 2, shape)
    )
    frames = random.normal(size=(random.integers(1, 5), 4))
    check = hmmabn.cross_check(graph, mixtures, frames)
    close(check, Enumeration(graph, mixtures.log_likelihoods(frames)).log_likelihood)
    assert check.relative_difference < 1e-9


def test_a_model_can_go_to_another_process(example):
    close(pickle.loads(pickle.dumps(example)).log_likelihood([1, 0, 0, 1]), -2.9947827245)


def test_importing_loads_no_heavy_library():
    script = "import sys, hmmabn; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "hmmabn.intervals" in loaded
    assert not {"hmmlearn", "sklearn", "scipy.optimize", "scipy.sparse", "scipy.stats"} & set(
        loaded
    )
