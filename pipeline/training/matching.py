"""Matching two speakers' frames by the best route that their data allows."""

import numpy as np

from pipeline.phones.records import Alignment
from pipeline.training import pairing, states, units
from pipeline.training.dtw import same_sentences
from pipeline.training.pairing import Keys
from pipeline.training.records import FramePairs, Matching, PhoneMatch
from pipeline.training.speaker_frames import SpeakerFrames
from pipeline.training.states import States

SIDES = "source", "target"
FEWEST_ALIGNED_S = 12
SMALLEST_ALIGNED_SHARE = 0.2  # of a speaker's speech


def match(
    both: list[SpeakerFrames], keys: Keys, by_name: bool, random: np.random.Generator
) -> Matching:
    """Partners in the same state or unit, in the same sentence, or failing those anywhere."""
    source, target = both
    names = states.inventory(*both)
    labels = [states.phone_states(frames, names) for frames in both]
    has_text = [_has_enough_text(*each) for each in zip(both, labels, strict=True)]
    found: list[tuple[Alignment, ...]] = [(), ()]
    if all(has_text):
        stand_ins = states.substitutes(names, labels[1])
        matched = [labels[0].renamed(stand_ins), labels[1]]
    else:
        sequences = list(zip(units.discover_units(keys, random), both, strict=True))
        matched = [units.unit_states(*each) for each in sequences]
        found = [units.unit_alignments(*each) for each in sequences]

    sentences = same_sentences(source.speaker.corpus, target.speaker.corpus, by_name)
    trusted = [frames.trusted for frames in both]
    unlabelled = [t & (s.phones == states.UNKNOWN) for t, s in zip(trusted, matched, strict=True)]
    pairs = pairing.joined(
        pairing.pair_within_states(keys, *matched),
        pairing.pair_by_dtw(keys, source, target, sentences),
        pairing.pair_freely(keys, unlabelled, trusted, random),
    )
    phones = _phone_matches(names, stand_ins, labels[0], pairs) if all(has_text) else ()
    return Matching(_route(both, has_text, len(sentences)), pairs, phones, len(sentences), *found)


def _has_enough_text(frames: SpeakerFrames, labels: States) -> bool:
    share = np.mean(labels.phones[frames.audible] != states.UNKNOWN)
    return bool(labels.speech_s() >= FEWEST_ALIGNED_S and share >= SMALLEST_ALIGNED_SHARE)


def _phone_matches(
    names: list[str], stand_ins: np.ndarray, source: States, pairs: FramePairs
) -> tuple[PhoneMatch, ...]:
    phones, counts = np.unique(source.phones[pairs.source], return_counts=True)
    return tuple(
        PhoneMatch(names[phone], names[stand_ins[phone]], int(count))
        for phone, count in zip(phones, counts, strict=True)
        if phone > 0  # neither unknown nor a pause
    )


def _route(both: list[SpeakerFrames], has_text: list[bool], sentence_count: int) -> str:
    if all(has_text):
        languages = [frames.speaker.corpus.language for frames in both]
        route = "Matched the speakers by the phones of their transcripts"
        if languages[0] != languages[1]:
            route += f", from {languages[0]} to {languages[1]}"
        if bare := sum(score is None for m in both for score in m.speaker.scores):
            route += f", and {bare} recording(s) without one by their sound"
    else:
        who = f"the {SIDES[has_text[0]]} has" if any(has_text) else "both speakers have"
        route = f"Matched the speakers by shared acoustic units, as {who} little or no aligned text"
    if sentence_count:
        route += f". Time-warped {sentence_count} sentence(s) that both read"
    for side, frames in zip(SIDES, both, strict=True):
        if (frames.excluded & frames.trusted).any():
            route += f". Most of the {side}'s text does not fit, so all of its sound was used"
    return f"{route}."
