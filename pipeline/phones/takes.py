"""An utterance made ready for aligning, and its pieces."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from pipeline.corpus.records import Utterance
from pipeline.features.records import Features
from pipeline.phones import given, scoring
from pipeline.phones.cutting import PIECE_FRAMES, AcousticModel, cut
from pipeline.phones.given import TimedWords
from pipeline.phones.observations import observe
from pipeline.phones.pieces import CHUNK_FRAMES, LONGEST_PIECE_FRAMES, Piece
from pipeline.phones.records import Alignment
from pipeline.phones.timeline import Timeline
from pipeline.phones.transcript_graph import minimum_frames, transcript_graph
from pipeline.text.records import Word

SILENT_DB = -90
MOST_WORD_PHONES = 600  # about the longest piece: a timed word is never cut

Text = tuple[Word, ...] | TimedWords | Alignment


@dataclass(frozen=True)
class Take:
    number: int
    observations: np.ndarray
    text: Text
    timeline: Timeline
    encoded: np.ndarray | None = None  # what the general models observe, if they take part

    @property
    def needs_cutting(self) -> bool:
        return isinstance(self.text, tuple) and len(self.observations) > LONGEST_PIECE_FRAMES

    @property
    def words(self) -> tuple[str, ...]:
        if isinstance(self.text, Alignment):
            return self.text.words
        return tuple(word.text for word in self._said)

    @property
    def phones(self) -> set[str]:
        if isinstance(self.text, Alignment):
            return set(self.text.phones)
        return {phone for word in self._said for phone in chain(*word.pronunciations)}

    def is_all_heard(self, alignment: Alignment) -> bool:
        """Only the cutting of a long recording passes over words."""
        heard = set(alignment.word_of_phone.tolist()) - {-1}
        return not self.needs_cutting or len(heard) == len(self.words)

    def pieces(self, own: AcousticModel, general: AcousticModel | None) -> list[Piece]:
        if not isinstance(self.text, Alignment):
            return [self._piece(own, *each) for each in self._cuts(own, general)]
        every_word = np.arange(len(self.words))
        return [
            Piece(
                self.number,
                self.observations[frames],
                part,
                every_word,
                None,
                self._encoded_at(frames),
            )
            for frames, part in given.split_alignment(self.text, CHUNK_FRAMES)
        ]

    @property
    def _said(self) -> tuple[Word, ...]:
        assert not isinstance(self.text, Alignment)
        return self.text.words if isinstance(self.text, TimedWords) else self.text

    def _cuts(
        self, own: AcousticModel, general: AcousticModel | None
    ) -> Iterator[tuple[slice, np.ndarray]]:
        if isinstance(self.text, TimedWords):
            yield from given.split_words(self.text, PIECE_FRAMES[0])
        elif not self.needs_cutting:
            yield slice(None), np.arange(len(self._said))
        elif general and self.encoded is not None:
            yield from cut(general, self.encoded, self._said)
        else:
            yield from cut(own, self.observations, self._said)

    def _piece(self, acoustic_model: AcousticModel, frames: slice, heard: np.ndarray) -> Piece:
        words = [self._said[number] for number in heard]
        graph = transcript_graph(words, acoustic_model.phones, acoustic_model.states)
        bounds = self.text.word_of_frame[frames] if isinstance(self.text, TimedWords) else None
        return Piece(
            self.number, self.observations[frames], graph, heard, bounds, self._encoded_at(frames)
        )

    def _encoded_at(self, frames: slice) -> np.ndarray | None:
        return None if self.encoded is None else self.encoded[frames]


def make_take(
    number: int,
    utterance: Utterance,
    words: tuple[Word, ...] | None,
    features: Features,
    states: int,
) -> Take | str:
    """A transcribed utterance's take, or why it cannot be aligned."""
    if features.level_db.max() < SILENT_DB:
        return scoring.NO_SPEECH
    frame_count, said = len(features.level_db), words or ()
    text: Text
    if utterance.given_phones:
        text, timeline = given.given_alignment(utterance, frame_count, states)
        fits = len(text.phones) <= frame_count
    elif utterance.given_words:
        if any(len(phones) > MOST_WORD_PHONES for word in said for phones in word.pronunciations):
            return scoring.WORD_TOO_LONG
        text, timeline = given.timed_words(utterance, said, frame_count, states)
        fits = text.most_segments <= frame_count
    else:
        text, timeline = said, Timeline.without_long_pauses(features.level_db, utterance.duration_s)
        fits = minimum_frames(said, states) <= len(timeline.frames)
    if not fits:
        return scoring.TEXT_TOO_LONG
    take = Take(number, observe(features)[timeline.frames], text, timeline)
    return take if any(take.phones) else scoring.NO_SPEECH
