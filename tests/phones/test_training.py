"""Training the phone models: the settings, and the rounds against the textbook's."""

from itertools import islice

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

from hmmabn import training
from pipeline.config import PhoneSettings
from pipeline.phones import estimation
from pipeline.phones.estimation import Learner, single_gaussian_rounds, train_models
from pipeline.phones.models import PhoneModels
from pipeline.phones.observations import observe
from pipeline.phones.pieces import UNKNOWN_SOUND_NATS, Piece, into_chunks
from pipeline.phones.transcript_graph import transcript_graph

KINDS = "viterbi", "baum-welch"


def piece(speaker, number, words=None):
    words = words or speaker.words[number]
    graph = transcript_graph(words, speaker.models.phones, speaker.models.states)
    return Piece(number, observe(speaker.features[number]), graph, np.arange(len(words)))


@pytest.fixture(scope="module")
def pieces(john):
    return [piece(john, number) for number in range(8)]


@pytest.fixture(scope="module")
def trained(john, pieces):
    def train(**settings):
        return train_models(into_chunks(pieces), john.models.phones, PhoneSettings(**settings))

    return train


def textbook_round(models, pieces):
    """The log-likelihood and the moments, from log alphas and betas over the full matrix."""
    mixtures, total = models.mixtures, 0.0
    counts, sums, squares = (np.zeros_like(each) for each in vars(models.moments).values())
    for each in pieces:
        graph, frames = each.text.graph, each.observations.astype(np.float64)
        parts = norm.logpdf(frames[:, None, None], mixtures.means, np.sqrt(mixtures.variances))
        with np.errstate(divide="ignore"):
            parts = parts.sum(axis=-1) + np.log(mixtures.weights)
        table = logsumexp(parts, axis=-1)
        floor = table.max(axis=1, keepdims=True) - UNKNOWN_SOUND_NATS
        unknown = (table < floor) & (np.arange(len(mixtures)) < models.states)
        emitted = np.where(unknown, floor, table)[:, graph.densities]
        moves = graph.to_matrix(graph.log_weights, -np.inf)
        alphas, betas = [graph.log_start + emitted[0]], [graph.log_final]
        for row, row_from_end in zip(emitted[1:], emitted[:0:-1], strict=True):
            alphas.append(np.logaddexp.reduce(alphas[-1][:, None] + moves) + row)
            betas.append(np.logaddexp.reduce(moves + betas[-1] + row_from_end, axis=1))
        score = logsumexp(alphas[-1] + graph.log_final)
        gammas = np.exp(np.array(alphas) + betas[::-1] - score)
        occupancy = gammas @ np.eye(len(mixtures))[graph.densities] * ~unknown
        shares = occupancy[..., None] * np.exp(parts - table[..., None])
        total += score
        counts += shares.sum(axis=0)
        sums += np.einsum("tdc,tf->dcf", shares, frames)
        squares += np.einsum("tdc,tf->dcf", shares, frames**2)
    return total, (counts, sums, squares)


def test_a_baum_welch_round_equals_the_textbooks(john):
    """The second transcript lacks its last words, which the pause must hold and not learn."""
    first, second = np.argsort([len(each.mfcc) for each in john.features])[:2]
    pieces = [piece(john, first), piece(john, second, john.words[second][:-3])]
    pieces = [
        Piece(p.utterance, p.observations.astype(float), p.text, p.word_numbers) for p in pieces
    ]
    score, moments = textbook_round(john.models, pieces)
    assert moments[0].sum() < sum(len(each.observations) for each in pieces) - 10

    done = next(training.train(Learner(john.models), [pieces[:1], pieces[1:]], "baum-welch"))
    assert done.log_likelihood == pytest.approx(score, rel=1e-10)
    for found, expected in zip(vars(done.model.models.moments).values(), moments, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-5)


@pytest.mark.parametrize("gather", [training.viterbi_statistics, training.baum_welch_statistics])
def test_without_smoothing_every_round_raises_the_likelihood(john, pieces, gather):
    """Nothing here can take a round back: this is the theorem, on real phone graphs."""
    mixtures, history = john.models.mixtures, []
    floor = mixtures.variances.min(axis=(0, 1))
    for _ in range(6):
        total = sum(gather(p.text.graph, mixtures, p.observations.astype(float)) for p in pieces)
        mixtures = mixtures.update(total.moments, floor)
        history.append(total.log_likelihood)
    assert (np.diff(history) > 0).all()


@pytest.mark.parametrize("kind", KINDS)
def test_the_likelihood_falls_only_where_mixtures_were_split(trained, kind):
    settings = {"training": kind, "rounds": 24}
    history = trained(**settings).log_likelihood_by_round
    for stage in np.split(history, [single_gaussian_rounds(PhoneSettings(**settings))]):
        assert (np.diff(stage) >= 0).all()
        assert stage[-1] > stage[0]


@pytest.mark.parametrize("kind", KINDS)
def test_an_update_that_loses_is_taken_back(john, pieces, kind, monkeypatch):
    """The reported likelihood stays that of the models which are kept."""
    estimate, calls = estimation._estimate, []

    def spoil_the_third(phones, lessons):
        calls.append(None)
        return estimate(phones, lessons[:1] if len(calls) == 3 else lessons)

    monkeypatch.setattr(estimation, "_estimate", spoil_the_third)
    rounds = list(islice(training.train(Learner(john.models), into_chunks(pieces), kind), 5))
    history = [done.log_likelihood for done in rounds]
    assert history[0] < history[1] < history[2] == history[3] == history[4]
    assert rounds[-1].model is rounds[1].model
    assert rounds[-1].model.statistics(pieces, kind).log_likelihood == pytest.approx(history[-1])


def test_baum_welch_shares_frames_among_states_and_viterbi_does_not(trained):
    hard, soft = (trained(training=kind, gaussians=1, rounds=2) for kind in KINDS)
    assert np.array_equal(hard.models.frame_counts, hard.models.frame_counts.round())
    assert np.abs(soft.models.frame_counts - soft.models.frame_counts.round()).mean() > 0.1
    assert soft.log_likelihood_by_round[0] > hard.log_likelihood_by_round[0]  # all paths, not one


def test_gaussians_sets_the_size_of_the_mixtures(trained):
    results = [trained(gaussians=count, rounds=3) for count in (1, 2, 3)]
    sizes = [np.count_nonzero(each.models.mixtures.weights, axis=1).max() for each in results]
    assert sizes == [1, 2, 3]
    assert (np.diff([each.log_likelihood_by_round[-1] for each in results]) > 0).all()


def test_rounds_sets_how_long_they_train(trained):
    histories = [trained(rounds=count).log_likelihood_by_round for count in (1, 2, 5)]
    assert list(map(len, histories)) == [1, 2, 5]
    assert histories[0][-1] < histories[1][-1] < histories[2][-1]


@pytest.mark.parametrize("kind", KINDS)
def test_the_chunks_moments_add_up_to_the_models(trained, kind):
    result = trained(training=kind, rounds=3)
    again = PhoneModels(result.models.phones, sum(result.moments_by_chunk.values()))
    np.testing.assert_allclose(again.mixtures.means, result.models.mixtures.means)
