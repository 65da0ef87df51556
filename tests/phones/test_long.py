from itertools import combinations, pairwise

import numpy as np
import pytest

from benchmarks.alignment import agreeing_words, excluded_frames, word_starts_s, write_joined
from pipeline.config import Reading
from pipeline.corpus.reading import read_corpus
from pipeline.corpus.records import Interval
from pipeline.phones import cutting, scoring
from pipeline.phones.pieces import LONGEST_PIECE_FRAMES
from pipeline.text.records import PAUSE
from pipeline.training import load_speaker


def test_one_long_file_aligns_from_nothing(john, tmp_path):
    clips = list(range(len(john.words)))
    share, joined = agreeing_words(john, clips, clips, tmp_path)
    assert share > 0.98
    alignment = joined.alignments[0]
    assert alignment.edges[-1] == len(alignment.positions) == len(joined.features[0].mfcc)
    assert not np.isnan(word_starts_s(alignment)).any()
    pause = np.array(alignment.phones) == PAUSE
    assert not (pause[1:] & pause[:-1]).any()
    assert len(joined.scores[0].fit) == len(alignment.phones)
    assert excluded_frames(joined, 0).mean() < 0.05


def test_a_preamble_and_an_unread_passage_are_passed_over_and_named(john, tmp_path):
    spoken, written = [*range(20), *range(25, 45)], list(range(4, 45))
    share, joined = agreeing_words(john, spoken, written, tmp_path)
    assert share > 0.93
    assert {scoring.EXTRA_SPEECH, scoring.UNHEARD_WORDS} <= set(joined.scores[0].flags)
    preamble_frames = sum(len(features.mfcc) for features in john.features[:4])
    excluded = excluded_frames(joined, 0)
    assert excluded[:preamble_frames].mean() > 0.9
    assert excluded[preamble_frames:].mean() < 0.15


def test_saved_models_follow_another_speakers_long_recording(john, demo, tmp_path):
    clips = read_corpus(demo / "ljspeech/train", Reading()).utterances[:14]
    write_joined(tmp_path / "long.wav", clips, clips)
    joined = load_speaker(tmp_path, models=john.models)
    assert joined.alignments[0].edges[-1] > LONGEST_PIECE_FRAMES
    assert not np.isnan(word_starts_s(joined.alignments[0])).any()
    assert not joined.scores[0].flags


def test_a_long_given_alignment_comes_back_unchanged(built):
    [clip] = built.several(1, words=200)
    intervals = map(Interval, clip.edges_s[1:-2], clip.edges_s[2:-1], clip.phones[1:-1])
    alignment = built.align([clip], given={0: {"given_phones": tuple(intervals)}}).alignments[0]
    assert list(alignment.phones) == clip.phones
    assert np.array_equal(alignment.times_s, clip.edges_s)


def test_a_long_file_with_another_text_is_all_excluded(john, tmp_path):
    _, joined = agreeing_words(john, list(range(20)), [0, *range(25, 45)], tmp_path)
    assert joined.scores[0].flags
    assert excluded_frames(joined, 0).mean() > 0.8


@pytest.mark.parametrize("seed", range(10))
def test_the_run_of_hearings_is_the_best_of_all_that_keep_the_words_in_order(seed):
    random = np.random.default_rng(seed)
    heard = list(zip(random.integers(6, size=9).tolist(), random.random(9), strict=True))
    hearings, leaders = [cutting._Hearing(-1, -1, 0.0, 0)], [0]
    for piece, (word, nats) in enumerate(heard):
        cutting._note(hearings, leaders, word, piece, nats)
    runs = (run for size in range(7) for run in combinations(heard, size))
    ordered = (run for run in runs if all(a[0] < b[0] for a, b in pairwise(run)))
    best = max(sum(nats for _, nats in run) for run in ordered)
    assert hearings[leaders[-1]].total_nats == pytest.approx(best)
