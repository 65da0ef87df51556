"""Speaking at the target's rate, with the target's length for each kind of sound."""

from typing import NamedTuple

import numpy as np

from pipeline.conversion.keys import LENGTH_REACH, log_lengths
from pipeline.conversion.profile import LOOK_AHEAD
from pipeline.conversion.records import Predicted
from pipeline.conversion.running import BySound, RunningMean
from pipeline.streaming import Backlog, Context, joined, selected
from pipeline.synthesis.records import VocoderFrames

STRETCHES = (0.5, 2.0)
SMOOTHING_FRAMES = 40  # of speech
PRIOR_FRAMES = 30  # for which every sound is taken to be stretched alike


class _Paced(NamedTuple):
    frames: VocoderFrames
    paces: np.ndarray  # (frames, 2) the source's and the target's
    predicted: Predicted


class _Stretched(NamedTuple):
    frames: VocoderFrames
    by_sound: np.ndarray


class Retiming:
    """A stage whose output has other frames than its input, so it has no fixed delay."""

    def __init__(self) -> None:
        self._keys, self._waiting = Context(LENGTH_REACH, LENGTH_REACH, 0), Backlog[_Paced]()
        self._usual = BySound[_Paced](LOOK_AHEAD, 1, PRIOR_FRAMES)
        self._phrase = RunningMean[_Stretched](4 * SMOOTHING_FRAMES, np.ones(2), 1e-3)
        self._previous: VocoderFrames | None = None
        self.lengthening = 0.0  # in frames, so far
        self._place = self._made = 0.0  # of the newest input frame, and of the next output frame

    def __call__(
        self, frames: VocoderFrames, predicted: Predicted, paces: np.ndarray, last: bool
    ) -> VocoderFrames | None:
        if not (ready := self._stretches(_Paced(frames, paces, predicted), last)):
            return None
        frames, stretches = ready
        steps = stretches.astype(float) ** (frames.strength * (1 - frames.passed))
        frames = joined(self._previous, frames) if self._previous else frames
        steps = steps.clip(*STRETCHES)[0 if self._previous else 1 :]
        places = self._place + np.append(0, np.cumsum(steps))
        self.lengthening += np.sum(steps - 1)
        wanted = np.arange(self._made, np.floor(places[-1]) + 1 + last)
        self._previous, self._place = selected(frames, slice(-1, None)), places[-1]
        self._made += len(wanted)
        return (
            _between(frames, np.interp(wanted, places, range(len(places)))) if len(wanted) else None
        )

    def _stretches(self, paced: _Paced, last: bool) -> tuple[VocoderFrames, np.ndarray] | None:
        """A sound is stretched by what is usual for its kind, so a stressed one stays the longer.

        Each phrase is then stretched as a whole, until its keys turn at the target's pace.
        """
        self._waiting.push(paced)
        if (window := self._keys(paced.predicted.keys, last)) is None:
            return None
        paced = self._waiting.take(len(own := log_lengths(window)))
        theirs, (heard, profile) = paced.predicted.log_length, paced.predicted.source
        longer = ((theirs - own) * (theirs > 0))[:, None]
        weights = heard.speech**4
        usual = self._usual(paced, paced.predicted.keys, longer, weights, profile.retention, last)
        if not usual:
            return None
        (frames, paces, predicted), longer = usual
        speech = predicted.source.heard.speech
        by_sound = np.exp(speech * longer[:, 0])
        both = np.column_stack([paces[:, 0], paces[:, 1] * by_sound])
        retention = 1 - speech / SMOOTHING_FRAMES
        ready = self._phrase(_Stretched(frames, by_sound), both, speech**4, retention, last)
        if not ready:
            return None
        (frames, by_sound), means = ready
        return frames, by_sound * means[:, 0] / means[:, 1]


def _between(frames: VocoderFrames, places: np.ndarray) -> VocoderFrames:
    below, above = (selected(frames, near(places).astype(int)) for near in (np.floor, np.ceil))
    shares = (places % 1).astype(np.float32)
    moved = VocoderFrames(
        *((a.T + shares * (b - a).T).T for a, b in zip(below, above, strict=True))
    )
    nearer_hz = np.where(shares < 0.5, below.f0_hz, above.f0_hz)
    return moved._replace(f0_hz=np.where(below.f0_hz * above.f0_hz > 0, moved.f0_hz, nearer_hz))
