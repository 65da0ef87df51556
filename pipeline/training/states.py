"""The phone state of every frame, in one numbering for both speakers."""

from dataclasses import dataclass, replace

import numpy as np

from pipeline.clock import FRAMES_PER_S
from pipeline.text.articulation import phone_distances
from pipeline.text.records import PAUSE
from pipeline.training.speaker_frames import SpeakerFrames

UNKNOWN = -1
FEWEST_FRAMES = 12  # of a phone, for the other speaker's to be matched with it


@dataclass(frozen=True)
class States:
    """Arrays of (frames,). Acoustic units stand in for phones where there is no text."""

    phones: np.ndarray  # UNKNOWN without a trusted alignment
    positions: np.ndarray  # which of its phone's states
    before: np.ndarray  # the neighbouring phones
    after: np.ndarray
    per_phone: int = 1

    @property
    def known(self) -> np.ndarray:
        return np.flatnonzero(self.phones != UNKNOWN)

    @property
    def numbers(self) -> np.ndarray:
        return self.phones * self.per_phone + self.positions

    def renamed(self, names: np.ndarray) -> "States":
        """With phone p called names[p]."""
        return replace(self, phones=np.append(names, UNKNOWN)[self.phones])

    def speech_s(self) -> float:
        return np.count_nonzero(self.phones > 0) / FRAMES_PER_S


def inventory(*speakers: SpeakerFrames) -> list[str]:
    """Every phone of either speaker, PAUSE first."""
    alignments = (each for frames in speakers for each in frames.speaker.alignments if each)
    return sorted({PAUSE}.union(*(each.phones for each in alignments)))


def phone_states(frames: SpeakerFrames, names: list[str]) -> States:
    numbers = {name: number for number, name in enumerate(names)}
    table = np.full((4, len(frames.level_db)), UNKNOWN)
    for start, alignment in zip(frames.starts, frames.speaker.alignments, strict=False):
        if alignment is not None:
            phones = np.pad([numbers[name] for name in alignment.phones], 1)
            own, before, after = np.repeat(
                [phones[1:-1], phones[:-2], phones[2:]], np.diff(alignment.edges), axis=1
            )
            table[:, start : start + len(own)] = own, alignment.positions * (own > 0), before, after
    table[0, frames.excluded] = UNKNOWN
    models = frames.speaker.models
    own, positions, before, after = table
    return States(own, positions, before, after, models.states if models else 1)


def substitutes(names: list[str], target: States) -> np.ndarray:
    """(phones,) for each phone, the nearest in articulation among those that a speaker makes."""
    counts = np.bincount(target.phones[target.known], minlength=len(names))
    made = 1 + np.flatnonzero(counts[1:] >= FEWEST_FRAMES)
    return np.append(0, made[phone_distances(names[1:], [names[k] for k in made]).argmin(axis=1)])
