"""What training used, as plain arrays. docs/method.md gives the layout."""

from dataclasses import fields

import numpy as np

from pipeline.clock import FRAMES_PER_S
from pipeline.conversion.codebook import Codebook
from pipeline.phones.observations import observe
from pipeline.phones.records import Alignment
from pipeline.reports.provenance import provenance
from pipeline.training import Training, states
from pipeline.training.records import Function
from pipeline.training.speaker_frames import SpeakerFrames

Arrays = dict[str, np.ndarray]

LAYOUT_VERSION = 1
RECORD_NAME = "export.json"
ARRAY_FILES = "source.npz", "target.npz", "joint.npz", "clusters.npz"


def exported_arrays(training: Training) -> dict[str, Arrays]:
    """By their files' names. The training must have had a source."""
    function, both = training.function, [training.frames[who] for who in ("source", "target")]
    matching, joint = function.matching, function.joint
    assert matching and joint and joint.source_frames is not None
    names, units = states.inventory(*both), (matching.source_units, matching.target_units)
    source, target = (
        _features(frames) | _alignment(frames, names) | _units(found)
        for frames, found in zip(both, units, strict=True)
    )
    vectors = {
        "source_frames": joint.source_frames,
        "target_frames": joint.target_frames,
        "source": joint.keys,
        "target": joint.values,
    }
    return dict(zip(ARRAY_FILES, (source, target, vectors, _clusters(function)), strict=True))


def export_record(training: Training, files: dict[str, Arrays]) -> dict[str, object]:
    """What made the arrays, and their shapes."""
    return {
        "layout": LAYOUT_VERSION,
        **provenance(training.voice.origin.settings),
        "route": training.matching and training.matching.route,
        "dropped": {who: each.speaker.corpus.dropped for who, each in training.frames.items()},
        "frames_per_s": FRAMES_PER_S,
        "shapes": {
            file: {name: array.shape for name, array in arrays.items()}
            for file, arrays in files.items()
        },
    }


def _features(frames: SpeakerFrames) -> Arrays:
    speaker = frames.speaker
    return {
        "utterances": np.array([each.name for each in speaker.corpus.utterances]),
        "starts": frames.starts,
        "observations": np.concatenate([observe(each) for each in speaker.features]),
        "content": frames.speech.content,
        "f0_hz": frames.speech.f0_hz,
        "audible": frames.audible,
        "trusted": frames.trusted,
    }


def _alignment(frames: SpeakerFrames, names: list[str]) -> Arrays:
    speaker, labels = frames.speaker, states.phone_states(frames, names)
    segments = [
        (number, names.index(phone), each.times_s[k : k + 2])
        for number, each in enumerate(speaker.alignments)
        if each
        for k, phone in enumerate(each.phones)
    ]
    return {
        "phone_names": np.array(names),
        "phones": labels.phones,
        "states": labels.positions,
        "segment_utterances": np.array([number for number, _, _ in segments], np.int64),
        "segment_phones": np.array([phone for _, phone, _ in segments], np.int64),
        "segment_times_s": np.reshape([times_s for _, _, times_s in segments], (-1, 2)),
        "log_likelihood_by_round": np.array(speaker.log_likelihood_by_round),
    }


def _units(alignments: tuple[Alignment, ...]) -> Arrays:
    by_frame = [np.repeat(each.phones, np.diff(each.edges)) for each in alignments]
    return {"units": np.concatenate(by_frame)} if by_frame else {}


def _clusters(function: Function) -> Arrays:
    mapping, members = function.mapping, function.clustered
    parts = {field.name: getattr(mapping, field.name) for field in fields(mapping)}
    arrays = {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}
    if isinstance(mapping, Codebook):  # a mixture's members are the joint vectors
        arrays |= {
            "member_frames": members.target_frames,
            "member_keys": members.keys,
            "member_values": members.values,
            "member_clusters": function.entries[members.target_frames],
        }
    return arrays
