from dataclasses import replace

import numpy as np
import pytest

from benchmarks.alignment import excluded_frames, flagged, spoil, worst
from pipeline.features.records import Features
from pipeline.phones import recording, scoring
from pipeline.phones.aligner import align_speaker
from pipeline.text.records import PAUSE
from pipeline.training import load_speaker


def every(speaker, field):
    return np.concatenate([getattr(scores, field) for scores in speaker.scores])


def test_clean_speech_is_kept(john):
    assert len(flagged(john)) <= 3
    assert np.concatenate([excluded_frames(john, i) for i in range(len(john.words))]).mean() < 0.05
    assert np.median(every(john, "posterior")) > 0.9
    spoken = np.concatenate([alignment.phones for alignment in john.alignments]) != PAUSE
    assert 0.7 < every(john, "duration_z")[spoken].std() < 1.2


def test_intervals_hold_the_posterior_and_widen_with_less_speech(john):
    few = replace(john.corpus, utterances=john.corpus.utterances[:5])
    widths = []
    for speaker in (john, align_speaker(few, john.words[:5], john.features[:5])):
        low, point, high = (every(speaker, f"posterior{end}") for end in ("_low", "", "_high"))
        assert ((low >= 0) & (low <= point + 1e-9) & (point <= high + 1e-9) & (high <= 1)).all()
        widths.append(np.mean(high - low))
    assert widths[1] > 1.5 * widths[0]


def test_wrong_texts_rank_worst_and_only_their_faults_are_excluded(john):
    words, features = list(john.words), list(john.features)
    words[3], words[4] = words[4], words[3]
    unsaid = next(i for i in range(10, 50) if len(words[i][0].pronunciations[0]) >= 4)
    words[unsaid] = words[unsaid][1:]
    once = features[7]
    features[7] = Features(np.tile(once.mfcc, (2, 1)), np.tile(once.level_db, 2), 0.0)
    speaker = align_speaker(john.corpus, words, features)

    assert {3, 4, 7, unsaid} <= flagged(speaker) & worst(speaker, 4 + len(flagged(john)))
    for swapped in (3, 4):
        assert speaker.alignments[swapped] is None or excluded_frames(speaker, swapped).all()
    assert 0.4 < excluded_frames(speaker, 7).mean() < 0.8
    clean, excluded = john.alignments[unsaid], excluded_frames(speaker, unsaid)
    assert excluded[clean.word_of_phone.repeat(np.diff(clean.edges)) == 0].all()
    assert excluded.mean() < 0.5


def test_a_corpus_of_wrong_texts_is_not_its_own_standard(john):
    speaker = align_speaker(john.corpus, john.words[1:] + john.words[:1], john.features)
    assert len(flagged(speaker)) > 0.9 * len(john.words)


def test_spoiled_transcripts_of_real_speech_rank_worst(shared):
    clean = load_speaker(shared / "corpora/arctic/bdl/train")
    assert len(flagged(clean)) <= 3
    texts, spoilt = spoil(clean.words, seed=0)
    assert len(spoilt & worst(align_speaker(clean.corpus, texts, clean.features), 15)) >= 9


@pytest.mark.parametrize("snr_db", [10, 40])
@pytest.mark.parametrize("pause_frames", [30, 3000])
def test_noise_is_measured_however_long_the_pauses(snr_db, pause_frames):
    level_db = np.repeat([-20.0 - snr_db, -20.0], [pause_frames, 200])
    features = Features(np.empty(0), level_db, 0.0)
    assert recording.snr_db(features) == pytest.approx(snr_db)
    assert (recording.NOISY in recording.recording_flags(features)) == (snr_db == 10)


def test_clipping_is_flagged_and_nothing_excluded(john):
    features = [replace(john.features[0], clipped_share=0.02), *john.features[1:]]
    scores = align_speaker(john.corpus, john.words, features, john.models).scores[0]
    assert scores.flags == (recording.CLIPPED,)
    assert not any(scores.excluded)


def test_two_faults_do_not_take_the_good_speech_between_them():
    points = np.array([-5.0, 9000, *[-8] * 60, 100, -8, 100, -8])
    assert scoring._suspect_stretches(points) == [slice(1, 2), slice(62, 65)]
