"""Which of an utterance's frames the models observe, and the way back to its own time.

Long pauses are shortened: over seconds of silence, a slight misfit adds up to more than it costs to
move a word across it. A user's interval that is too short for its states has its frames repeated.
"""

from dataclasses import dataclass, replace

import numpy as np

from pipeline.clock import FRAMES_PER_S, edges_to_seconds, seconds_to_edges
from pipeline.phones.recording import noise_and_speech_db
from pipeline.phones.records import Alignment

KEPT_FRAMES = 60  # at each end of a pause
OVER_NOISE_DB, UNDER_SPEECH_DB = 8, 50  # a frame is silent within the first, or beyond the second
LEAST_SNR_DB = 16  # or faint speech could pass for a pause


@dataclass(frozen=True)
class Timeline:
    frames: np.ndarray  # (observations,) the frame that each shows
    edges_s: np.ndarray  # (observations + 1,) the times between them
    frame_count: int

    @classmethod
    def without_long_pauses(cls, level_db: np.ndarray, duration_s: float) -> "Timeline":
        noise_db, speech_db = noise_and_speech_db(level_db)
        silent_db = max(noise_db + OVER_NOISE_DB, speech_db - UNDER_SPEECH_DB)
        sounding = (level_db > silent_db) | (speech_db - noise_db < LEAST_SNR_DB)
        sounding[[0, -1]] = True
        near = np.convolve(sounding, np.ones(2 * KEPT_FRAMES + 1))[KEPT_FRAMES:-KEPT_FRAMES] > 0
        frames = np.flatnonzero(near)
        return cls(frames, edges_to_seconds(np.append(frames, len(near)), duration_s), len(near))

    @classmethod
    def through(
        cls, times_s: np.ndarray, fewest: np.ndarray, frame_count: int
    ) -> tuple["Timeline", np.ndarray]:
        """One with an edge at each of these times, and the (intervals + 1,) places of those edges.

        `fewest` is (intervals,): the observations that each needs.
        """
        bounds = np.append(seconds_to_edges(times_s[:-1]).clip(0, frame_count), frame_count)
        parts = []
        for number, count in enumerate(fewest):
            first, stop = bounds[number : number + 2]
            if stop - first >= count:
                frames = np.arange(first, stop)
                starts_s = np.append(times_s[number], (frames[1:] - 0.5) / FRAMES_PER_S)
            else:
                edges_s = np.linspace(times_s[number], times_s[number + 1], count + 1)
                middles = FRAMES_PER_S * (edges_s[:-1] + edges_s[1:]) / 2
                frames, starts_s = (
                    middles.round().astype(int).clip(0, frame_count - 1),
                    edges_s[:-1],
                )
            parts.append((frames, starts_s))
        frames, starts_s = map(np.concatenate, zip(*parts, strict=True))
        places = np.cumsum([0, *(len(part[0]) for part in parts)])
        return cls(frames, np.append(starts_s, times_s[-1]), frame_count), places

    def restore(self, alignment: Alignment, fine_edges: np.ndarray) -> Alignment:
        """An alignment of the observations as one of the frames, with its times."""
        times_s = np.interp(fine_edges, np.arange(len(self.edges_s)), self.edges_s)
        edges = _a_frame_each(seconds_to_edges(self.edges_s[alignment.edges]), self.frame_count)
        shown = np.searchsorted(self.frames, np.arange(self.frame_count), side="right") - 1
        firsts, stops = (
            each.repeat(np.diff(edges)) for each in (alignment.edges[:-1], alignment.edges[1:])
        )
        positions = alignment.positions[shown.clip(firsts, stops - 1)]
        return replace(alignment, edges=edges, positions=positions, times_s=times_s)


def _a_frame_each(edges: np.ndarray, frame_count: int) -> np.ndarray:
    """Edges that tile the frames: a segment that holds no frame's centre takes a neighbour's."""
    places = np.arange(len(edges))
    slack = np.append(0, edges[1:] - places[1:])
    slack[-1] = spare = frame_count - places[-1]
    return np.minimum(np.maximum.accumulate(slack), spare) + places
