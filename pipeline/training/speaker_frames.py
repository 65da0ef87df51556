"""One speaker's utterances laid end to end, in the form that training works on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pipeline.conversion import cues
from pipeline.conversion.contour import (
    FURTHEST_OCTAVES,
    REACH,
    Contour,
    decompose,
    is_voiced,
    rows_of,
)
from pipeline.errors import InputError
from pipeline.features import mfcc
from pipeline.features.pitch import SpeakerPitch
from pipeline.features.records import Speech
from pipeline.phones.records import Speaker
from pipeline.survey import Survey, survey

MOST_EXCLUDED_SHARE = 0.5


@dataclass(frozen=True)
class SpeakerFrames:
    speaker: Speaker
    survey: Survey
    starts: np.ndarray  # (utterances + 1,) each one's first frame
    speech_levels_db: np.ndarray  # (utterances,)
    level_db: np.ndarray  # (frames,) relative to its utterance's speech level
    excluded: np.ndarray  # (frames,) in a stretch that does not fit its transcript
    speech: Speech

    @classmethod
    def of(cls, speaker: Speaker, speech: Sequence[Speech]) -> "SpeakerFrames":
        found = survey(speaker.corpus.utterances, speech, speaker.features)
        if found.lack:
            raise InputError(f"{speaker.corpus.root} {found.lack}")
        features, counts = speaker.features, [len(each.f0_hz) for each in speech]
        levels_db = np.array(list(map(_speech_level_db, (f.level_db for f in features), speech)))
        return cls(
            speaker,
            found,
            np.cumsum([0, *counts]),
            levels_db,
            np.concatenate([each.level_db for each in features]) - np.repeat(levels_db, counts),
            np.concatenate([_excluded(speaker, number) for number in range(len(counts))]),
            Speech(
                *map(np.concatenate, zip(*(vars(each).values() for each in speech), strict=True))
            ),
        )

    @cached_property
    def audible(self) -> np.ndarray:
        return mfcc.audible(self.level_db) & (self.speech.probability > 0.5)

    @property
    def voiced(self) -> np.ndarray:
        return self.audible & (self.speech.f0_hz > 0)

    @cached_property
    def contour(self) -> Contour:
        speech = self.speech
        rows = rows_of(self._octaves, speech.f0_hz > 0, speech.probability, speech.level_db)
        return decompose(np.pad(rows, ((REACH, REACH), (0, 0))))

    @property
    def cue_rows(self) -> np.ndarray:
        voiced = is_voiced(self.speech.f0_hz, self.speech.probability)
        rows = cues.rows_of(voiced, self._octaves, self.pitch.spread_octaves)
        return np.pad(rows, ((cues.EARLIER_FRAMES, 0), (0, 0)))

    @property
    def _octaves(self) -> np.ndarray:
        f0_hz = self.speech.f0_hz
        octaves = (f0_hz > 0) * np.log2(np.maximum(f0_hz, 1) / self.pitch.median_hz)
        return octaves.clip(-FURTHEST_OCTAVES, FURTHEST_OCTAVES)

    @cached_property
    def pitch(self) -> SpeakerPitch:
        return SpeakerPitch.of(self.speech.f0_hz[self.voiced])

    @property
    def trusted(self) -> np.ndarray:
        """Where most of the text does not fit, the text is at fault and all the sound is used."""
        return ~self.excluded | (self.excluded[self.audible].mean() > MOST_EXCLUDED_SHARE)

    @property
    def widest_band(self) -> np.ndarray:
        """(frames,) which have at least the bandwidth that half of the speech has."""
        counts = self.by_frame(
            [mfcc.bands_heard(u.rate_hz) for u in self.speaker.corpus.utterances]
        )
        return counts >= np.median(counts)

    @property
    def usable(self) -> np.ndarray:
        """(frames,) which a voice may learn its sound from."""
        return self.trusted & self.widest_band

    def by_frame(self, by_utterance: np.ndarray | list[int]) -> np.ndarray:
        return np.repeat(by_utterance, np.diff(self.starts), axis=0)

    def by_utterance(self, by_frame: np.ndarray) -> list[np.ndarray]:
        return np.split(by_frame, self.starts[1:-1])


def _speech_level_db(levels_db: np.ndarray, speech: Speech) -> float:
    """Without knocks and music, where the recording holds any speech."""
    spoken = (speech.probability > 0.5) & (speech.mask.mean(axis=1) > 0.1)
    return mfcc.speech_level_db(levels_db[spoken] if spoken.any() else levels_db)


def _excluded(speaker: Speaker, number: int) -> np.ndarray:
    alignment, scores = speaker.alignments[number], speaker.scores[number]
    if alignment is None or scores is None:  # a transcript that cannot fit casts doubt on its audio
        return np.full(len(speaker.features[number].mfcc), scores is not None)
    return np.repeat([bool(reason) for reason in scores.excluded], np.diff(alignment.edges))
