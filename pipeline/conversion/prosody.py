"""The output's pitch: the source's accents and questions, in the target's manner."""

from dataclasses import dataclass

import numpy as np

from pipeline.config import Controls
from pipeline.conversion import contour
from pipeline.conversion.contour import USUAL_STYLE, Contour, PitchStyle, pitch_unit
from pipeline.conversion.filtering import filtered
from pipeline.conversion.records import Predicted, Source
from pipeline.features.pitch import WIDEST, SpeakerPitch
from pipeline.streaming import Backlog, Context

RANGE_RATIOS = (0.5, 2.0)
RANGE_SHARE = 0.7  # part of a stranger's range lies between sentences, which one clip does not show
SCALE_SHARES = np.array([0.3, 0.45, 1, 1])  # the rest comes from the target's own small movements
MOVEMENT_GAIN = 1.6  # averaging entries has shrunk those
HELD_FRAMES = 100  # a movement that lasts so long would only put a held sound out of tune
EDGE_SHARE, USUAL_EDGE = 0.5, 0.13
RISING_OCTAVES = (0, 0.15)  # over the median: such an ending is a question's, and is not lowered
FURTHEST_BEND_OCTAVES = 0.5
_LESS_MEAN = np.append(np.full(HELD_FRAMES, -1 / HELD_FRAMES), 1).astype(np.float32)[:, None]


@dataclass(frozen=True)
class Intonation:
    target: PitchStyle
    source: PitchStyle | None  # of the source that the voice was trained with
    bend: np.ndarray  # (COEFFICIENTS,) how the target's envelope changes, an octave higher


class Intoning:
    """A stage that gives each frame its pitch, and the envelope that goes with that."""

    def __init__(self, pitch: SpeakerPitch, intonation: Intonation | None, live: bool) -> None:
        self._pitch, self._intonation = pitch, intonation
        self._unit = pitch_unit(pitch.spread_octaves)
        self.look_ahead = 0 if live or not intonation else contour.REACH
        self._context = Context(contour.REACH, self.look_ahead, 0)
        self._waiting, self._movements = Backlog[Predicted](), Context(HELD_FRAMES, 0, 0)

    def __call__(self, frames: Predicted, controls: Controls, last: bool) -> Predicted | None:
        self._waiting.push(frames)
        heard, voiced = frames.source.heard, frames.source.voiced
        scaled = voiced * self._scaled(frames.source)
        rows = contour.rows_of(scaled, voiced, heard.speech, heard.level_db)
        if (window := self._context(rows, last)) is None:
            return None
        parts = contour.decompose(window, self.look_ahead)
        frames = self._waiting.take(len(parts.scales))
        octaves, median = parts.scales.sum(axis=1), np.log2(self._pitch.median_hz)
        if self._intonation:
            movement = filtered(self._movements.window(frames.movement[:, None]), _LESS_MEAN)[:, 0]
            restyled = self._restyled(self._intonation, parts, frames) + MOVEMENT_GAIN * movement
            octaves = octaves + controls.intonation * (restyled - octaves)
        own = np.log2(np.maximum(frames.source.heard.f0_hz, 1)) - median
        octaves = own if controls.keep_pitch else own + controls.strength * (octaves - own)
        octaves = octaves + controls.pitch_shift_semitones / 12
        voiced = frames.source.voiced
        if self._intonation:
            higher = (octaves - frames.pitch).clip(-FURTHEST_BEND_OCTAVES, FURTHEST_BEND_OCTAVES)
            bent = np.outer(voiced * frames.voicing.clip(0, 1) * higher, self._intonation.bend)
            frames = frames._replace(cepstra=frames.cepstra + bent.astype(np.float32))
        f0_hz = (2 ** (median + octaves)).clip(WIDEST.floor_hz, WIDEST.ceiling_hz)
        return frames._replace(f0_hz=voiced * f0_hz)

    def _scaled(self, source: Source) -> np.ndarray:
        """The source's contour about its median, at the target's range."""
        ratio = self._unit / pitch_unit(source.profile.spread_octaves)
        share = RANGE_SHARE + (1 - RANGE_SHARE) * source.profile.familiar * bool(self._intonation)
        return ratio.clip(*RANGE_RATIOS) ** share * source.octaves

    def _restyled(self, intonation: Intonation, parts: Contour, frames: Predicted) -> np.ndarray:
        octaves = restyle(parts, USUAL_STYLE, intonation.target, self._unit)
        if intonation.source:
            known = restyle(parts, intonation.source, intonation.target, self._unit)
            octaves += frames.source.profile.familiar * (known - octaves)
        return octaves


def restyle(parts: Contour, own: PitchStyle, wanted: PitchStyle, spread: float) -> np.ndarray:
    """Octaves about the median, for a contour that already has the wanted spread."""
    gains = ((wanted.ranges + 1e-3) / (own.ranges + 1e-3)).clip(*RANGE_RATIOS)
    octaves = parts.scales @ (SCALE_SHARES * gains)
    edges = EDGE_SHARE * spread * (parts.edges - USUAL_EDGE) * (wanted.edges - own.edges)
    opening, ending = edges[:, :2].sum(axis=1), edges[:, 2:].sum(axis=1)
    falling = np.interp(parts.scales[:, 2:].sum(axis=1), RISING_OCTAVES, (1, 0))
    octaves += opening + np.maximum(ending, falling * ending)
    shifts = spread * (wanted.percentiles - own.percentiles)
    return octaves + np.interp(octaves, spread * own.percentiles, shifts)
