import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import hmmabn
from benchmarks.alignment import boundary_scores, flagged, shared_speaker
from pipeline.parallel import one_blas_thread
from pipeline.phones import aligner, boundaries, decoding, estimation, scoring
from pipeline.phones.aligner import align_speaker, utterance_hmm
from pipeline.phones.models import PhoneModels
from pipeline.text.records import PAUSE


def offsets_ms(clips, alignments):
    """Our boundaries less the true ones."""
    offsets_s = []
    for clip, alignment in zip(clips, alignments, strict=True):
        assert list(alignment.phones) == clip.phones
        offsets_s += list((alignment.times_s - clip.edges_s)[1:-1])
    return 1000 * np.array(offsets_s)


def assert_finite(speaker):
    for scores in filter(None, speaker.scores):
        for values in (scores.fit, scores.posterior_low, scores.duration_z, scores.badness):
            assert np.isfinite(values).all()
    assert np.isfinite(speaker.log_likelihood_by_round).all()


@pytest.mark.parametrize("seed", range(3))
def test_known_boundaries_are_found_without_an_offset(built, seed):
    clips = built.several(30, seed)
    offsets = offsets_ms(clips, built.align(clips).alignments)
    assert abs(offsets.mean()) < 5
    assert np.mean(np.abs(offsets) <= 20) > 0.9


@pytest.mark.parametrize(("name", "least"), [("arctic/slt", 0.91), ("ru/nsh", 0.85)])
def test_boundaries_agree_with_the_reference_labels(shared, name, least):
    labels = shared / "corpora/labels" / Path(name).name
    scores = json.loads(boundary_scores(shared_speaker(name), labels))
    assert scores["f1_shifted"] >= least
    assert abs(scores["shift_ms"]) <= 20


def test_segments_tile_the_frames_and_say_every_word(john):
    for alignment, words, features in zip(john.alignments, john.words, john.features, strict=True):
        assert (alignment.edges[0], alignment.edges[-1]) == (0, len(features.mfcc))
        assert (alignment.positions[alignment.edges[:-1]] == 0).all()
        assert (alignment.positions[alignment.edges[1:] - 1] == 2).all()
        phones = np.array(alignment.phones)
        assert ((phones == PAUSE) == (alignment.word_of_phone == -1)).all()
        for number, word in enumerate(words):
            assert tuple(phones[alignment.word_of_phone == number]) in word.pronunciations


def test_the_likelihood_rises_from_round_to_round(john):
    assert (np.diff(john.log_likelihood_by_round) >= 0).all()
    assert john.log_likelihood_by_round[-1] > john.log_likelihood_by_round[0] + 1


def test_the_spoken_variant_and_an_unmarked_pause_are_chosen(built):
    clips = built.several(20)
    clips.append(built.of(["sa", "mi", "ʃu"], np.random.default_rng(1)))
    first, second, third = clips[-1].words
    at = round(clips[-1].edges_s[3] * 16_000)
    clips[-1].samples = np.insert(clips[-1].samples, at, clips[-1].samples[:3000])
    clips[-1].words = first, replace(second, pronunciations=(("m", "u"), ("m", "i"))), third
    assert built.align(clips).alignments[-1].phones == ("", "s", "a", "", "m", "i", "ʃ", "u", "")


def test_levels_and_digital_silence_change_little(built):
    clips = built.several(24)
    for clip in clips[::3]:
        clip.samples *= 10 ** (-30 / 20)
    for clip in clips[1::3]:
        clip.samples = np.pad(clip.samples, (32_000, 0))
        clip.edges_s[1:] += 2
    speaker = built.align(clips)
    assert np.mean(np.abs(offsets_ms(clips, speaker.alignments)) <= 20) > 0.9
    assert not flagged(speaker)
    assert_finite(speaker)


@pytest.mark.parametrize(("count", "words"), [(1, 1), (3, 5), (40, 1)])
def test_few_or_short_clips(built, count, words):
    clips = built.several(count, words=words)
    speaker = built.align(clips)
    assert np.median(np.abs(offsets_ms(clips, speaker.alignments))) <= 20
    assert not flagged(speaker)
    assert_finite(speaker)


def test_a_phone_seen_once_for_two_frames(built):
    random = np.random.default_rng(0)
    clips = [*built.several(15), built.of(["maʒa"], random)]
    start, end = np.round(clips[-1].edges_s[3:5] * 16_000).astype(int)
    clips[-1].samples = np.delete(clips[-1].samples, slice(start + 320, end))
    speaker = built.align(clips)
    alignment, scores = speaker.alignments[-1], speaker.scores[-1]
    assert alignment.phones == ("", "m", "a", "ʒ", "a", "")
    assert abs(alignment.edges[3] - start / 160) <= 3
    assert scores.posterior_low[3] < scores.posterior[3] < scores.posterior_high[3]
    assert_finite(speaker)


def test_what_cannot_be_aligned_is_named_and_the_rest_goes_on(built):
    clips = built.several(12)
    clips[0].words *= 20
    clips[1].samples = clips[1].samples[:160]
    clips[2].samples *= 0
    clips[3].words = None
    speaker = built.align(clips)
    assert [alignment is None for alignment in speaker.alignments] == [True] * 4 + [False] * 8
    reasons = scoring.TEXT_TOO_LONG, scoring.TEXT_TOO_LONG, scoring.NO_SPEECH
    assert tuple(scores.flags[0] for scores in speaker.scores[:3]) == reasons
    assert speaker.scores[3] is None
    assert speaker.scores[0].badness > max(scores.badness for scores in speaker.scores[4:])


def test_without_transcripts_there_are_no_models(built):
    speaker = built.align([replace(clip, words=None) for clip in built.several(3)])
    assert speaker.alignments == speaker.scores == (None,) * 3
    assert speaker.models is None


@pytest.mark.parametrize("states", [1, 2, 5])
def test_the_number_of_states_is_that_of_the_models_and_of_each_phone(built, states, tmp_path):
    clips = built.several(20)
    speaker = built.align(clips, states=states)
    assert len(speaker.models.mixtures) == states * len(speaker.models.phones)
    assert np.median(np.abs(offsets_ms(clips, speaker.alignments))) <= 10
    assert_finite(speaker)
    (tmp_path / "phones.model").write_bytes(speaker.models.to_bytes())
    again = built.align(clips[:1], PhoneModels.load(tmp_path / "phones.model"))
    for alignment in speaker.alignments[0], again.alignments[0]:
        assert (alignment.positions[alignment.edges[1:] - 1] == states - 1).all()


def test_the_result_does_not_depend_on_the_workers(john, monkeypatch):
    def backwards(function, items, label=None):
        with one_blas_thread():
            return [function(item) for item in items[::-1]][::-1]

    for module in (aligner, boundaries, decoding, estimation):
        monkeypatch.setattr(module, "parallel_map", backwards)
    again = align_speaker(john.corpus, john.words, john.features)
    for first, second in zip(john.alignments, again.alignments, strict=True):
        assert np.array_equal(first.edges, second.edges)
        assert np.allclose(first.times_s, second.times_s, atol=2e-4)
    badness = [[scores.badness for scores in speaker.scores] for speaker in (john, again)]
    assert badness[0] == pytest.approx(badness[1], abs=1e-3)


def test_hmmlearn_agrees_on_an_utterances_own_hmm(john):
    shortest = int(np.argmin([len(features.mfcc) for features in john.features]))
    assert hmmabn.cross_check(*utterance_hmm(john, shortest)).relative_difference < 1e-6
