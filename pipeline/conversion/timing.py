"""Speaking at the target's rate."""

import numpy as np

from pipeline.conversion.running import RunningMean
from pipeline.streaming import joined, selected
from pipeline.synthesis.records import VocoderFrames

STRETCHES = (0.5, 2.0)
SMOOTHING_FRAMES = 40  # of speech


class Retiming:
    """A stage whose output has other frames than its input, so it has no fixed delay."""

    def __init__(self) -> None:
        self.look_ahead = 4 * SMOOTHING_FRAMES
        self._stretch = RunningMean[VocoderFrames](self.look_ahead, np.ones(2), 1e-3)
        self._previous: VocoderFrames | None = None
        self.lengthening = 0.0  # in frames, so far
        self._place = self._made = 0.0  # of the newest input frame, and of the next output frame

    def __call__(
        self, frames: VocoderFrames, paces: np.ndarray, speech: np.ndarray, last: bool
    ) -> VocoderFrames | None:
        """Each phrase is stretched by how much faster the source makes its sounds."""
        retention = 1 - speech / SMOOTHING_FRAMES
        if not (ready := self._stretch(frames, paces, speech**4, retention, last)):
            return None
        frames, smooth = ready
        steps = (smooth[:, 0] / smooth[:, 1]).astype(float) ** (
            frames.strength * (1 - frames.passed)
        )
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


def _between(frames: VocoderFrames, places: np.ndarray) -> VocoderFrames:
    below, above = (selected(frames, near(places).astype(int)) for near in (np.floor, np.ceil))
    shares = (places % 1).astype(np.float32)
    moved = VocoderFrames(
        *((a.T + shares * (b - a).T).T for a, b in zip(below, above, strict=True))
    )
    nearer_hz = np.where(shares < 0.5, below.f0_hz, above.f0_hz)
    return moved._replace(f0_hz=np.where(below.f0_hz * above.f0_hz > 0, moved.f0_hz, nearer_hz))
