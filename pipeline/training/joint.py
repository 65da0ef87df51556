"""The published method: joint vectors of both speakers' own mel-cepstra, and their clusters."""

import numpy as np

from pipeline.config import Settings
from pipeline.conversion import trajectory
from pipeline.conversion.cepstral_keys import KEY_WIDTH, OUTLINE, CepstralKey, keys_and_pace
from pipeline.features.linear import principal_axes, regression
from pipeline.phones.records import Alignment
from pipeline.training.gmm import fit_gmm
from pipeline.training.matching import match
from pipeline.training.pairing import joint_vectors
from pipeline.training.records import Function, Matching
from pipeline.training.speaker_frames import SpeakerFrames

# Frames are matched by these neighbours, on so many principal axes.
MATCHED_LAGS, MATCHED_WIDTH = np.array([-4, -2, -1, 0, 1, 2, 4]), 40
ROUNDS = 2  # of matching


def fit_joint(
    source: SpeakerFrames,
    target: SpeakerFrames,
    envelopes: np.ndarray,
    settings: Settings,
    random: np.random.Generator,
) -> Function:
    """The speakers' content is their mel-cepstra, and `envelopes` are the target's in full."""
    matching = _match([source, target], settings.same_names_same_text, random)
    (keys, own_pace), (_, pace) = (keys_and_pace(each.speech.content) for each in (source, target))
    # One speaker's spectra move further than another's, so the alignments set the paces' scale.
    slower = _mean_length(target, matching.target_units) / _mean_length(
        source, matching.source_units
    )
    pace *= own_pace[source.audible].mean() / pace[target.audible].mean() / slower
    unknown_lengths, voiced = np.zeros(len(pace)), target.speech.f0_hz > 0
    values = trajectory.values_of(envelopes, voiced, pace, unknown_lengths, target.contour)
    joint = joint_vectors(matching.pairs, keys, values, target.usable)
    mapping = fit_gmm(joint.keys, joint.values, random, settings.clusters, KEY_WIDTH)
    return Function(CepstralKey(), mapping, matching, joint, joint, keys, np.full(len(keys), -1))


def _mean_length(frames: SpeakerFrames, units: tuple[Alignment, ...]) -> float:
    """Of the speaker's phones, or of the acoustic units that took their place, in frames."""
    pairs = zip(
        units or frames.speaker.alignments, frames.by_utterance(frames.audible), strict=True
    )
    heard = np.concatenate(
        [np.add.reduceat(audible, each.edges[:-1], dtype=int) for each, audible in pairs if each]
    )
    return float(np.mean(heard, where=heard > 0))


def _match(both: list[SpeakerFrames], by_name: bool, random: np.random.Generator) -> Matching:
    """Each later round first moves the source's frames towards their partners of the last."""
    ours, theirs = map(_outlines, both)
    axes = principal_axes(theirs - theirs.mean(axis=0), MATCHED_WIDTH)
    ours, theirs = ours @ axes, theirs @ axes
    matching = match(both, [ours, theirs], by_name, random)
    for _ in range(ROUNDS - 1):
        joint = joint_vectors(matching.pairs, ours, theirs, both[1].trusted)
        moved = regression(joint.keys, joint.values)(ours)
        moved *= np.sqrt(theirs.std(axis=0) / moved.std(axis=0))  # a regression shrinks them
        matching = match(both, [moved, theirs], by_name, random)
    return matching


def _outlines(frames: SpeakerFrames) -> np.ndarray:
    """Each with its neighbours', free of the speaker's mean, spread and finer detail."""
    content = frames.speech.content
    outlines = (content - content[frames.audible].mean(axis=0))[:, :OUTLINE] / _spread(frames)
    around = np.arange(len(content))[:, None] + MATCHED_LAGS
    return outlines.take(around, axis=0, mode="clip").reshape(len(content), -1)


def _spread(frames: SpeakerFrames) -> float:
    return float(np.linalg.norm(frames.speech.content[frames.audible].std(axis=0)))
