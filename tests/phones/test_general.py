from dataclasses import replace

import numpy as np
import pytest

from benchmarks.alignment import flagged, flagged_alone, shared_speaker, some_of, word_starts_s
from pipeline import archive
from pipeline.corpus.records import Interval
from pipeline.features.phone_encoder import weights
from pipeline.phones import general
from pipeline.phones.aligner import align_speaker, prepare_speaker
from pipeline.phones.general import GeneralModels
from pipeline.training import load_speaker
from recipes import general_models
from recipes.encoder.labelling import label_corpus

FERRY, FOX = 0, 4  # "The ferry left the harbour...", "A young fox watched us..."


def test_the_statistics_belong_to_the_shipped_encoder_and_carry_their_credit():
    meta = archive.unpack(general.STATISTICS, general.KIND, general.VERSION)[0]
    assert meta["encoder"] == weights().fingerprint
    assert "LibriSpeech" in meta["credit"] and "CC BY 4.0" in meta["credit"]


@pytest.mark.parametrize("states", [1, 3, 4])
@pytest.mark.parametrize(("foreign", "english"), [("ʂ", "ʃ"), ("nʲ", "n"), ("o", "oʊ ɔː")])
def test_a_phone_of_another_language_is_made_of_similar_ones(foreign, english, states):
    models = GeneralModels.covering(("", foreign), states)
    table = models.log_likelihoods(models.gaussians.means[:, 0])
    assert table.shape[1] == len(models.frame_counts) == states * len(models.phones)
    best = table[:, states + states // 2].argmax() // states
    assert general.statistics().phones[best] in english.split()
    assert not models.frame_counts[states : 2 * states].any()


def test_one_file_aligns_as_it_does_in_its_corpus_and_its_scores_mean_something(john):
    alone = [some_of(john, [number]) for number in range(5)]
    starts_s = [word_starts_s(each.alignments[0]) for each in alone]
    errors_s = np.concatenate(starts_s) - np.concatenate([*map(word_starts_s, john.alignments[:5])])
    assert np.mean(np.abs(errors_s) < 0.03) > 0.85
    assert np.median(np.concatenate([each.scores[0].posterior for each in alone])) > 0.9
    assert not any(map(flagged, alone))


def test_a_wrong_word_in_one_file_is_flagged_where_it_is(john):
    texts = list(john.words)
    texts[FERRY] = (*texts[FERRY][:4], texts[FOX][2], *texts[FERRY][5:])  # "fox" for "harbour"
    speaker = some_of(john, [FERRY], texts)
    alignment, scores = speaker.alignments[0], speaker.scores[0]
    assert flagged(speaker)
    assert np.median(scores.posterior[alignment.word_of_phone == 4]) < 0.01
    excluded = alignment.word_of_phone[np.array(scores.excluded) != ""]
    assert 4 in excluded and set(excluded) <= {-1, 2, 3, 4, 5, 6}


@pytest.mark.parametrize("late_s", [0, 0.14])
def test_one_short_file_whose_f_lies_late_is_flagged(john, late_s):
    alignment = john.alignments[FOX]
    place, times_s = alignment.phones.index("f"), alignment.times_s.copy()
    times_s[place : place + 2] += late_s
    times_s[place + 2] = max(times_s[place + 2], times_s[place + 1] + 0.01)
    phones = tuple(
        each for each in map(Interval, times_s, times_s[1:], alignment.phones) if each[2]
    )
    utterance = replace(john.corpus.utterances[FOX], given_phones=phones)
    speaker = prepare_speaker(replace(john.corpus, utterances=(utterance,)), (john.words[FOX],))
    assert speaker.alignments[0].phones[place] == "f"
    assert bool(flagged(speaker)) == (speaker.scores[0].posterior[place] < 0.5) == (late_s > 0)


def test_saved_models_pass_another_speakers_right_transcripts_and_no_wrong_one(john, demo):
    other = load_speaker(demo / "ljspeech/test", models=john.models)
    assert not flagged(other)
    assert flagged(align_speaker(other.corpus, other.words, other.features, john.models))
    texts = list(other.words)
    texts[2] = texts[2][:3] + texts[2][5:]
    assert flagged(prepare_speaker(other.corpus, tuple(texts), john.models)) == {2}


def test_enough_speech_is_aligned_without_the_encoder(john):
    def encode(utterance):
        raise AssertionError("the encoder costs as much as all the rest")

    some = replace(john.corpus, utterances=john.corpus.utterances[:5])
    speaker = align_speaker(some, john.words[:5], john.features[:5], john.models, encode=encode)
    assert all(speaker.alignments)


@pytest.mark.parametrize("name", ["kathleen", "librispeech/4446"])
def test_one_file_at_a_time_of_real_speech(shared, name):
    speaker = shared_speaker(name)
    assert sum(flagged_alone(speaker, seed) for seed in range(3)) >= 27
    assert sum(len(flagged(some_of(speaker, [number]))) for number in range(20)) <= 1


def test_the_recipe_finds_states_that_tell_frames_apart(small_pair):
    [takes] = label_corpus(small_pair[0])
    found = general_models.fit(takes)
    take = takes[0]
    frames = general.encode(take.samples) @ found.projection[:-1] + found.projection[-1]
    nearest = (
        np.linalg.norm(frames[:, None, None] - found.means, axis=-1).min(axis=2).argmin(axis=1)
    )
    said = np.repeat(take.alignment.phones, np.diff(take.alignment.edges))
    known = np.isin(said, found.phones)
    assert len(found.phones) > 10
    assert np.mean(np.array(found.phones)[nearest[known]] == said[known]) > 0.75
