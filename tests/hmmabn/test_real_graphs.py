"""The ABN against hmmlearn and the HMM recursions, on the phone graphs of real speech."""

import pytest

from hmmabn import ChainNetwork, cross_check, inference
from pipeline.config import Reading
from pipeline.phones.aligner import utterance_hmm
from pipeline.training import load_speaker


@pytest.fixture(scope="module")
def utterances(shared):
    speaker = load_speaker(shared / "corpora" / "arctic" / "slt" / "train", Reading())
    return [utterance_hmm(speaker, number) for number in range(len(speaker.alignments))]


def test_the_network_agrees_with_hmmlearn(utterances):
    checks = [cross_check(*utterance) for utterance in utterances]
    assert all(abs(check.network) < float("inf") for check in checks)
    assert max(check.relative_difference for check in checks) < 1e-6


def test_the_network_agrees_with_the_recursions(utterances):
    for graph, mixtures, frames in utterances:
        table, network = mixtures.log_likelihoods(frames), ChainNetwork(graph, len(frames))
        expected = inference.log_likelihood(graph, table), inference.viterbi(graph, table)[0]
        found = network.log_likelihood(table), network.decode(table).log_probability
        assert found == pytest.approx(expected, rel=1e-9)
