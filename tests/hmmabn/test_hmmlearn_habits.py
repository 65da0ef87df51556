"""Calls as hmmlearn's users make them: joined sequences, and models that start from data."""

import numpy as np
import pytest

import hmmabn
from tests.hmmabn.reference import close

CHAIN = [0.5, 0.5], [[0.9, 0.1], [0.3, 0.7]]
DISCRETE = hmmabn.DiscreteHMM(*CHAIN, [[0.8, 0.15, 0.05], [0.05, 0.15, 0.8]])
GAUSSIAN = hmmabn.HMM(*CHAIN, hmmabn.Mixtures.single([[-2, 0], [2, 1]], [[1, 2], [1, 0.5]]))
both = pytest.mark.parametrize("hmm", [DISCRETE, GAUSSIAN], ids=["discrete", "gaussian"])


def sample(hmm, length, seed=0):
    """As hmmlearn has it: symbols are a column."""
    return hmm.sample(length, seed)[0].reshape(length, -1)


@both
@pytest.mark.parametrize("lengths", [None, [300], [100, 1, 199], np.array([150, 150])])
def test_fit_gives_what_hmmlearns_does(hmm, lengths):
    joined = sample(hmm, 300)
    options = {} if hmm is DISCRETE else {"covars_prior": 0}
    theirs = hmmabn.to_hmmlearn(hmm, n_iter=3, tol=0, **options).fit(joined, lengths)
    for ours in (
        hmm.fit(joined, lengths, rounds=3, tolerance=0),
        hmm.fit(joined.tolist(), lengths=lengths, rounds=3, tolerance=0),
    ):
        assert np.abs(ours.transitions - hmm.transitions).max() > 0.005
        close(ours.start, theirs.startprob_)
        close(ours.transitions, theirs.transmat_)
        close(ours.log_likelihoods(joined, [300]), theirs.score(joined), 1e-7)
    once = hmm.reestimate(joined, lengths=lengths).model
    close(once.transitions, hmm.fit(joined, lengths, rounds=1).transitions)


@both
def test_every_call_on_many_sequences_takes_lengths(hmm):
    joined, lengths, theirs = sample(hmm, 30), [10, 1, 19], hmmabn.to_hmmlearn(hmm)
    close(hmm.log_likelihoods(joined, lengths).sum(), theirs.score(joined, lengths))
    paths = [path.states for path in hmm.decode_each(joined, lengths)]
    close(np.concatenate(paths), theirs.predict(joined, lengths))
    posteriors = np.concatenate(hmm.posteriors_each(joined, lengths))
    close(posteriors, theirs.predict_proba(joined, lengths))


@both
def test_sequences_may_be_listed_stacked_or_generated(hmm):
    sequences = [hmm.sample(20, seed)[0] for seed in range(5)]
    expected = hmm.fit(np.concatenate(sequences), [20] * 5, rounds=2).transitions
    for data in (sequences, np.stack(sequences), iter(sequences)):
        close(hmm.fit(data, rounds=2).transitions, expected)
    close(hmm.fit(sequences, 2, 0.01, "baum-welch").transitions, expected)


def test_flat_symbols_are_one_sequence():
    column = sample(DISCRETE, 50)
    close(DISCRETE.fit(column.ravel()).transitions, DISCRETE.fit([column]).transitions)


@pytest.mark.parametrize("covariance", ["diag", "full"])
@pytest.mark.parametrize("components", [1, 2])
def test_a_gaussian_model_from_data_finds_the_truth_in_any_units(covariance, components):
    units = np.array([1e-3, 1e3])
    frames, lengths = sample(GAUSSIAN, 2_000) * units, [1_500, 500]
    start = hmmabn.gaussian_from_data(
        frames, lengths, states=2, components=components, covariance=covariance
    )
    fitted = start.fit(frames, lengths, rounds=15)
    assert isinstance(fitted.densities, hmmabn.FullMixtures) == (covariance == "full")
    assert fitted.densities.weights.shape == (2, components)
    means = np.einsum("dc,dcf->df", fitted.densities.weights, fitted.densities.means) / units
    order = means[:, 0].argsort()
    close(means[order], GAUSSIAN.densities.means[:, 0], 0.15)
    close(fitted.transitions[np.ix_(order, order)], GAUSSIAN.transitions, 0.05)


def test_a_discrete_model_from_data_explains_them_as_well_as_the_truth():
    column = sample(DISCRETE, 3_000)
    fitted = hmmabn.discrete_from_data(column, states=2).fit(column)
    assert fitted.log_likelihood(column) > DISCRETE.log_likelihood(column) - 1
    assert hmmabn.discrete_from_data(column, states=3, symbols=5).emissions.shape == (3, 5)


def test_the_seed_decides_the_start():
    column = sample(DISCRETE, 50)
    a, b, c = (hmmabn.discrete_from_data(column, states=2, seed=s).emissions for s in (1, 1, 2))
    assert np.array_equal(a, b) and not np.array_equal(a, c)


def test_a_constant_column_does_no_harm():
    frames = np.column_stack([sample(GAUSSIAN, 300), np.full(300, 0.1)])
    fitted = hmmabn.gaussian_from_data(frames, states=2).fit(frames)
    close(np.sort(fitted.densities.means[:, 0, 0]), [-2, 2], 0.3)


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("add up to 5, but there are 6", lambda: GAUSSIAN.fit(np.zeros((6, 2)), [2, 3])),
        ("sequence 1 is empty", lambda: GAUSSIAN.fit(np.zeros((6, 2)), [6, 0])),
        ("lengths must be integers", lambda: GAUSSIAN.fit(np.zeros((6, 2)), [2.5, 3.5])),
        (r"\(6, 3\); expected \(frames, 2\)", lambda: GAUSSIAN.fit(np.zeros((6, 3)))),
        ("states must be at least 1", lambda: hmmabn.discrete_from_data([0, 1], states=0)),
        (r"lie in 0\.\.1", lambda: hmmabn.discrete_from_data([0, 2], states=2, symbols=2)),
        ("different frames", lambda: hmmabn.gaussian_from_data(np.ones((9, 2)), states=2)),
        (r"\(frames, dimensions\)", lambda: hmmabn.gaussian_from_data([0.1, 0.2], states=2)),
        ("'diag' or 'full'", lambda: hmmabn.gaussian_from_data([[1]], states=1, covariance="tied")),
    ],
)
def test_bad_input_is_named(message, call):
    with pytest.raises(ValueError, match=message):
        call()
