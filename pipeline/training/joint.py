"""The published method: joint vectors of both speakers' own mel-cepstra, and their clusters."""

import numpy as np

from pipeline.config import Settings
from pipeline.conversion import trajectory
from pipeline.conversion.cepstral_keys import CepstralKey, keys_and_pace
from pipeline.features.linear import principal_axes
from pipeline.training.gmm import fit_gmm
from pipeline.training.matching import match
from pipeline.training.pairing import Keys, joint_vectors
from pipeline.training.records import Function
from pipeline.training.speaker_frames import SpeakerFrames

# Frames are matched by the outline of their spectra, as its detail sets the speakers apart.
MATCHED_COEFFICIENTS, MATCHED_CONTEXT, MATCHED_WIDTH = 13, np.array([-6, -3, 0, 3, 6]), 40
# Of the postfilter's. The key is rougher than the encoder's, and its errors would be expanded too.
POSTFILTER_STRENGTH = 0.7


def fit_joint(
    source: SpeakerFrames,
    target: SpeakerFrames,
    envelopes: np.ndarray,
    settings: Settings,
    random: np.random.Generator,
) -> Function:
    """The speakers' content is their mel-cepstra, and `envelopes` are the target's in full."""
    keys = keys_and_pace(source.speech.content)[0]
    # The pace is put on the source's scale, as one speaker's spectra lie further apart.
    pace = keys_and_pace(target.speech.content)[1] * _spread(source) / _spread(target)
    values = trajectory.values_of(envelopes, target.speech.f0_hz > 0, pace)
    both = [source, target]
    matching = match(both, _matching_keys(both), settings.same_names_same_text, random)
    joint = joint_vectors(matching.pairs, keys, values, target.usable)
    mapping = fit_gmm(joint.keys, joint.values, random)
    return Function(CepstralKey(), mapping, matching, joint, joint, keys, np.full(len(keys), -1))


def _matching_keys(both: list[SpeakerFrames]) -> Keys:
    """Each speaker's outlines in their context, on the main axes of the target's."""
    outlines = [_outlines(frames) for frames in both]
    axes = principal_axes(outlines[1] - outlines[1].mean(axis=0), MATCHED_WIDTH)
    return [each @ axes for each in outlines]


def _outlines(frames: SpeakerFrames) -> np.ndarray:
    content = frames.speech.content
    outlines = (content - content[frames.audible].mean(axis=0))[:, :MATCHED_COEFFICIENTS]
    around = np.arange(len(content))[:, None] + MATCHED_CONTEXT
    return outlines.take(around, axis=0, mode="clip").reshape(len(content), -1) / _spread(frames)


def _spread(frames: SpeakerFrames) -> float:
    return float(np.linalg.norm(frames.speech.content[frames.audible].std(axis=0)))
