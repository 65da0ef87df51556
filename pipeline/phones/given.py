"""A user's own boundaries: of phones, which stand as they are, or of the words that hold them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from pipeline.corpus.records import Interval, Utterance
from pipeline.phones.records import Alignment
from pipeline.phones.timeline import Timeline
from pipeline.phones.transcript_graph import even_positions, minimum_frames
from pipeline.text.records import PAUSE, Word


@dataclass(frozen=True)
class TimedWords:
    words: tuple[Word, ...]
    word_of_frame: np.ndarray  # (observations,) -1 between words

    @property
    def most_segments(self) -> int:
        gaps = np.count_nonzero(np.diff(self.word_of_frame, prepend=0)[self.word_of_frame < 0])
        return int(gaps) + sum(max(map(len, word.pronunciations)) for word in self.words)


def given_alignment(
    utterance: Utterance, frame_count: int, states: int
) -> tuple[Alignment, Timeline]:
    """Every given phone has a segment, and every gap is a pause."""
    phones, words = utterance.given_phones or (), utterance.given_words or ()
    times_s, numbers = _tiling(phones, utterance.duration_s)
    timeline, edges = Timeline.through(times_s, np.full(len(numbers), states), frame_count)
    middles_s = (times_s[:-1] + times_s[1:]) / 2
    latest = np.searchsorted([word.start_s for word in words], middles_s, side="right") - 1
    word_ends_s = np.array([*(word.end_s for word in words), 0.0])
    labels = [*(phone.label for phone in phones), PAUSE]
    alignment = Alignment(
        phones=tuple(labels[number] for number in numbers),
        edges=edges,
        words=tuple(word.label for word in words),
        word_of_phone=np.where((numbers >= 0) & (middles_s < word_ends_s[latest]), latest, -1),
        positions=even_positions(edges, states),
    )
    return alignment, timeline


def timed_words(
    utterance: Utterance, words: Sequence[Word], frame_count: int, states: int
) -> tuple[TimedWords, Timeline]:
    """`words` are the given ones as they are said. One with nothing to say holds a pause."""
    intervals = utterance.given_words or ()
    said = tuple(
        replace(word, text=interval.label, pronunciations=word.pronunciations or ((PAUSE,),))
        for word, interval in zip(words, intervals, strict=True)
    )
    times_s, numbers = _tiling(intervals, utterance.duration_s)
    fewest = np.array([*(minimum_frames([word], states) for word in said), states])[numbers]
    timeline, edges = Timeline.through(times_s, fewest, frame_count)
    return TimedWords(said, numbers.repeat(np.diff(edges))), timeline


def split_alignment(alignment: Alignment, piece_frames: int) -> Iterator[tuple[slice, Alignment]]:
    """Runs of whole segments, each about so long, with their frames."""
    for first, stop in _runs(alignment.edges, piece_frames):
        edges, owners = alignment.edges[first : stop + 1], alignment.word_of_phone[first:stop]
        frames = slice(edges[0], edges[-1])
        phones, positions = alignment.phones[first:stop], alignment.positions[frames]
        yield frames, Alignment(phones, edges - edges[0], alignment.words, owners, positions)


def split_words(timed: TimedWords, piece_frames: int) -> Iterator[tuple[slice, np.ndarray]]:
    """Runs of whole words and gaps, each about so long: their frames, and their words' numbers."""
    owners = timed.word_of_frame
    edges = np.flatnonzero(np.diff(owners, prepend=-2, append=-2))
    for first, stop in _runs(edges, piece_frames):
        numbers = owners[edges[first:stop]]
        yield slice(edges[first], edges[stop]), numbers[numbers >= 0]


def _runs(edges: np.ndarray, piece_frames: int) -> Iterator[tuple[int, int]]:
    """A very long segment stands alone, since the work grows with frames times segments."""
    opening = np.diff(edges[:-1] // piece_frames, prepend=-1) > 0
    opening |= np.diff(edges) > piece_frames
    return pairwise([*np.flatnonzero(opening), len(opening)])


def _tiling(intervals: Sequence[Interval], duration_s: float) -> tuple[np.ndarray, np.ndarray]:
    """The (segments + 1,) times of the intervals and their gaps, and each one's number or -1."""
    times_s, numbers = [0.0], []
    for number, (start_s, end_s, _) in enumerate(intervals):
        if start_s > times_s[-1]:
            times_s.append(start_s)
            numbers.append(-1)
        times_s.append(max(end_s, times_s[-1]))
        numbers.append(number)
    if duration_s > times_s[-1]:
        times_s.append(duration_s)
        numbers.append(-1)
    return np.array(times_s), np.array(numbers)
