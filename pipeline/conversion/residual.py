"""The source's residual: some of the detail in its spectrum that retrieval has missed.

Retrieval alone garbles sounds that the target made seldom or never. What sets the source apart is
left out: the length of its vocal tract, its first harmonics, and whatever the key predicts of
this speaker's residual.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from pipeline.conversion.filtering import filtered
from pipeline.conversion.profile import LOOK_AHEAD
from pipeline.conversion.records import Predicted
from pipeline.conversion.running import BySound
from pipeline.features import cepstra, mfcc
from pipeline.features.encoder_input import mask_shapes
from pipeline.features.pitch import SpeakerPitch
from pipeline.features.smoothing import without_harmonics
from pipeline.streaming import Backlog, Context

COEFFICIENTS = 40
POINTS = 80  # of the spectrum, evenly spaced as the cepstra see it
FORMANTS_BY_PITCH = 0.32  # octaves by which two speakers' formants differ, for each of their pitch
MOST_WARP_OCTAVES = 0.3
UNVOICED_SMOOTHING_HZ = 200
RISE_HZ = (500, 1_100)
BY_COEFFICIENT = ([0, 1, 6, 32, 40], [1, 0.6, 1, 1, 0])
LEAST_MASK = 0.03
# The share by the mask, up to the voice's own in clean speech. Noise and echo blur the key, so the
# residual counts for more, until they drown it too.
MASKS, MASKED_SHARES = (0, 0.02, 0.12, 0.4, 0.7, 0.92), (0, 0.4, 1.0, 1.4, 1.15)
SMOOTHING = (0.2, 0.6, 0.2)  # over time
LIVE_SMOOTHING = (0.2, 0.7)  # mostly the newest frame, or it would lag behind its sound
UNVOICED_GAIN = 1.4  # of the share: bursts and friction tell more of the word than of the speaker
MOST_NEPERS = 2.5
PRIOR_FRAMES = 30  # for which the residual is taken to be the same for every sound


@dataclass(frozen=True)
class Carrying:
    """What a voice keeps of its input. More saves words; less sounds more like the target."""

    share: Annotated[float, Meta(ge=0, le=1)]  # of the residual
    top_hz: Annotated[int, Meta(ge=1_000, le=8_000)]  # by which that has faded out
    level_share: Annotated[float, Meta(ge=0, le=1)]  # of a voiced frame's rise and fall


class _Waiting(NamedTuple):
    frames: Predicted
    residual: np.ndarray  # (frames, COEFFICIENTS)


class Residual:
    """A stage that finds the share of the residual that the predicted cepstra will get."""

    def __init__(self, carrying: Carrying, target: SpeakerPitch, rate_hz: int, live: bool) -> None:
        self._target, lag = np.log2(target.median_hz), 0 if live else LOOK_AHEAD
        self._taps = np.outer(
            LIVE_SMOOTHING if live else SMOOTHING, np.ones(cepstra.COEFFICIENTS)
        ).astype("f")
        reach = 0 if live else len(SMOOTHING) // 2
        self._context, self._waiting = (
            Context(len(self._taps) - 1 - reach, reach, 0),
            Backlog[Predicted](),
        )
        self.look_ahead = lag + reach
        self._usual = BySound[_Waiting](lag, COEFFICIENTS, PRIOR_FRAMES)
        self._points_hz, to_points, from_points = cepstra.sampling(POINTS)
        self._top_hz = mfcc.USABLE_SHARE * min(rate_hz / 2, mfcc.BINS_HZ[-1])
        rise = np.interp(self._points_hz, RISE_HZ, (0, 1))
        rise *= np.interp(self._points_hz / min(self._top_hz, carrying.top_hz), (0.85, 1), (1, 0))
        lifter = np.interp(np.arange(cepstra.COEFFICIENTS), *BY_COEFFICIENT)
        self._analysis, self._to_points = from_points[:, :COEFFICIENTS], to_points[:COEFFICIENTS]
        self._synthesis = (rise[:, None] * from_points * lifter).astype(np.float32)
        self._shares = (*MASKED_SHARES, carrying.share)
        self._mask_shapes = mask_shapes(self._points_hz)

    def __call__(self, frames: Predicted, last: bool) -> Predicted | None:
        heard, profile = frames.source
        octaves = FORMANTS_BY_PITCH * (profile.median - self._target)
        warps = 2 ** octaves.clip(-MOST_WARP_OCTAVES, MOST_WARP_OCTAVES)
        points_hz = np.minimum(warps[:, None] * self._points_hz, self._top_hz)
        widths_hz = np.where(heard.f0_hz > 0, heard.f0_hz, UNVOICED_SMOOTHING_HZ)
        own = 0.5 * np.log(without_harmonics(heard.power, widths_hz, points_hz))
        own += 0.5 * np.log(heard.mask + LEAST_MASK) @ self._mask_shapes
        residual = own @ self._analysis - frames.cepstra[:, :COEFFICIENTS]
        residual[:, 0] = 0  # the level has a stage of its own
        waiting = _Waiting(frames, residual)
        weights = frames.source.presence * heard.mask.mean(axis=1)
        ready = self._usual(waiting, frames.keys, residual, weights, profile.retention, last)
        if not ready:
            return None
        frames, unusual = ready[0].frames, ready[0].residual - ready[1]
        gain = frames.source.presence * np.where(frames.source.heard.f0_hz > 0, 1, UNVOICED_GAIN)
        weight = np.interp(frames.source.heard.mask, MASKS, self._shares) * gain[:, None]
        added = (unusual @ self._to_points).clip(-MOST_NEPERS, MOST_NEPERS) * (
            weight @ self._mask_shapes
        )
        self._waiting.push(frames)
        if (window := self._context(added.astype("f") @ self._synthesis, last)) is None:
            return None
        frames = self._waiting.take(len(smooth := filtered(window, self._taps)))
        return frames._replace(residual=smooth)
