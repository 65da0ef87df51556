import numpy as np
import pytest

from pipeline.corpus.records import Interval
from pipeline.phones import scoring
from pipeline.text.records import Word


def true_words(clip):
    firsts = 1 + np.cumsum([0, *(len(word.text) for word in clip.words)])
    times_s = clip.edges_s[firsts].tolist()
    return tuple(map(Interval, times_s, times_s[1:], (word.text for word in clip.words)))


def found_words(alignment):
    owned = (np.flatnonzero(alignment.word_of_phone == k) for k in range(len(alignment.words)))
    times_s = alignment.times_s
    return tuple(
        Interval(times_s[segments[0]], times_s[segments[-1] + 1], word)
        for segments, word in zip(owned, alignment.words, strict=True)
    )


def assert_tiles(speaker):
    alignment, scores = speaker.alignments[0], speaker.scores[0]
    assert alignment.edges[0] == alignment.times_s[0] == 0
    assert alignment.edges[-1] == len(alignment.positions) == len(speaker.features[0].mfcc)
    assert alignment.times_s[-1] == speaker.corpus.utterances[0].duration_s
    assert (np.diff(alignment.edges) > 0).all() and (np.diff(alignment.times_s) > 0).all()
    assert len(scores.fit) == len(alignment.phones)
    assert np.isfinite([scores.fit, scores.posterior_low, scores.duration_z]).all()


@pytest.mark.parametrize("others", [0, 12])
def test_given_phones_are_kept_and_scored_however_short(built, others):
    clips = [built.of(["sami", "ʃu"], np.random.default_rng(0)), *built.several(others)]
    clips[0].words = None
    times_s = [0.2, 0.256994, 0.267, 0.501, 0.503, 0.6]  # one frame of "a", and none of "i"
    given = {
        "given_phones": tuple(map(Interval, times_s, times_s[1:], "samiʃ")),
        "given_words": (Interval(0.2, 0.5, "sam"),),
    }
    speaker = built.align(clips, given={0: given})
    alignment = speaker.alignments[0]
    assert alignment.phones == ("", "s", "a", "m", "i", "ʃ", "")
    assert alignment.times_s[1:-1].tolist() == times_s
    assert alignment.edges[:-1].tolist() == [0, 20, 26, 27, 51, 52, 60]
    assert alignment.word_of_phone.tolist() == [-1, 0, 0, 0, -1, -1, -1]
    assert alignment.positions[20:26].tolist() == [0, 0, 1, 1, 2, 2]
    assert_tiles(speaker)


@pytest.mark.parametrize("words", [5, 150])
def test_phones_are_found_within_given_words(built, words):
    clips = [*built.several(1, seed=1, words=words), *built.several(12)]
    speaker = built.align(clips, given={0: {"given_words": true_words(clips[0])}})
    alignment = speaker.alignments[0]
    assert found_words(alignment) == true_words(clips[0])
    assert list(alignment.phones) == clips[0].phones
    assert np.mean(np.abs(alignment.times_s - clips[0].edges_s) < 0.02) > 0.9
    assert not any(speaker.scores[0].excluded)
    assert_tiles(speaker)


@pytest.mark.parametrize("seed", range(8))
def test_any_word_times_are_kept_exactly(built, seed):
    """Words and gaps from a thousandth of a frame to many frames, and a word without phones."""
    random = np.random.default_rng(seed)
    clips = built.several(4, seed, words=8)
    clips[0].words = (*clips[0].words[:3], Word("<noise>", ()), *clips[0].words[3:])
    lengths_s = 10 ** random.uniform(-5, -0.8, (9, 2))
    lengths_s[random.random(9) < 0.5, 0] = 0
    spans_s = np.cumsum(lengths_s).reshape(-1, 2).tolist()
    words = tuple(Interval(*s, w.text) for s, w in zip(spans_s, clips[0].words, strict=True))
    speaker = built.align(clips, given={0: {"given_words": words}}, states=1 + seed % 4)
    alignment = speaker.alignments[0]
    assert found_words(alignment) == words
    assert "".join(alignment.phones) == "".join(clips[0].phones)
    assert_tiles(speaker)


def test_more_given_phones_than_frames_are_named(built):
    [clip] = built.several(1, words=1)
    times_s = np.arange(200) / 1000
    phones = tuple(map(Interval, times_s, times_s[1:], "sa" * 100))
    speaker = built.align([clip], given={0: {"given_phones": phones}})
    assert speaker.scores[0].flags == (scoring.TEXT_TOO_LONG,)


def test_a_whole_passage_in_one_timed_word_is_named(built):
    [clip] = built.several(1)
    clip.words = (Word("passage", (("s", "a") * 400,)),)
    speaker = built.align([clip], given={0: {"given_words": (Interval(0.2, 1.0, "passage"),)}})
    assert speaker.scores[0].flags == (scoring.WORD_TOO_LONG,)
