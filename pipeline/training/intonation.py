"""Learning how a speaker's pitch moves, and how the spectrum goes with it."""

import numpy as np

from pipeline.conversion import contour, trajectory
from pipeline.conversion.contour import USUAL_STYLE, PitchStyle
from pipeline.conversion.prosody import Intonation
from pipeline.features.cepstra import COEFFICIENTS
from pipeline.features.linear import regression
from pipeline.training.clustering import spread
from pipeline.training.records import Function
from pipeline.training.speaker_frames import SpeakerFrames

USUAL_FRAMES = 500  # the weight of the usual style, in voiced frames
LARGEST_MOVEMENT_OCTAVES = 0.5
EDGE_RIDGE = 0.01
BENDING_FRAMES = 4_000


def fit_intonation(
    source: SpeakerFrames | None, target: SpeakerFrames, function: Function
) -> Intonation:
    source_style = fit_style(source) if source else None
    return Intonation(fit_style(target), source_style, _fit_bend(target, function))


def fit_style(speaker: SpeakerFrames) -> PitchStyle:
    scales, edges = (each[speaker.voiced] for each in speaker.contour)
    unit = contour.pitch_unit(speaker.pitch.spread_octaves)
    share = len(scales) / (len(scales) + USUAL_FRAMES)
    pitch = scales.sum(axis=1) / unit
    own = (
        np.abs(scales).clip(max=LARGEST_MOVEMENT_OCTAVES).mean(axis=0) / unit,
        np.percentile(pitch, contour.PERCENTILES),
        regression(edges, pitch[:, None], EDGE_RIDGE).weights[:, 0],
    )
    pairs = zip(own, vars(USUAL_STYLE).values(), strict=True)
    return PitchStyle(*((usual + share * (found - usual)).astype("f") for found, usual in pairs))


def _fit_bend(target: SpeakerFrames, function: Function) -> np.ndarray:
    """The slope of what the mapping misses of the envelope, by what it misses of the pitch."""
    vectors = function.clustered
    rows = spread(np.flatnonzero(target.voiced[vectors.target_frames]), BENDING_FRAMES)
    true, predicted = vectors.values[rows], function.mapping(vectors.keys[rows])
    higher = (trajectory.pitch_of(true) - trajectory.pitch_of(predicted))[:, :1]
    higher = higher.clip(-LARGEST_MOVEMENT_OCTAVES, LARGEST_MOVEMENT_OCTAVES)
    return regression(higher, (true - predicted)[:, :COEFFICIENTS], 1e-4).weights[0]
