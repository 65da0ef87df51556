"""Matching two speakers' frames by the best route that their data allows.

Pairs of frames give a shared space, and that space gives better pairs.
"""

from dataclasses import dataclass

import numpy as np

from pipeline.conversion import pairing, states, units
from pipeline.conversion.front import CONTEXT
from pipeline.conversion.material import Material
from pipeline.conversion.neighbours import spread
from pipeline.conversion.network import train_hidden_layer
from pipeline.conversion.pairing import Keys
from pipeline.conversion.records import FramePairs, Matching, PhoneMatch
from pipeline.conversion.space import WIDTH, Projection, fit_space, keys_of
from pipeline.conversion.states import States
from pipeline.conversion.warping import same_sentences
from pipeline.features import mfcc
from pipeline.features.linear import Affine, principal_axes
from pipeline.phones.records import Alignment

SIDES = "source", "target"
FEWEST_ALIGNED_S = 12
SMALLEST_ALIGNED_SHARE = 0.2  # of a speaker's speech
FREE_ROUNDS = 8
CAUTIOUS, FINAL = 2.0, 1.3  # emphases of the space
MOST_LABELLED_FRAMES = 100_000  # a speaker


@dataclass(frozen=True)
class Match:
    matching: Matching
    projection: Projection  # the source's
    keys: Keys
    phone_states: list[States] | None


def match(source: Material, target: Material, by_name: bool, random: np.random.Generator) -> Match:
    both = [source, target]
    names = states.inventory(*both)
    labels = [states.phone_states(material, names) for material in both]
    has_text = [_has_enough_text(*each) for each in zip(both, labels, strict=True)]
    sentences = same_sentences(source.speaker.corpus, target.speaker.corpus, by_name)
    keys, stand_ins = _first_keys(both), None
    found: list[tuple[Alignment, ...]] = [(), ()]

    if all(has_text):
        stand_ins = states.substitutes(names, labels[1])
        matched = labels[0].renamed(stand_ins), labels[1]
        keys = _refit(both, pairing.pair_within_phones(keys, *matched, blind=True), FINAL)
    else:
        trusted = [material.trusted for material in both]
        for _ in range(FREE_ROUNDS):
            keys = _refit(both, pairing.pair_freely(keys, trusted, trusted, random), CAUTIOUS)
        sequences = list(zip(units.discover_units(keys, random), both, strict=True))
        labels = [units.unit_states(*each) for each in sequences]
        found = [units.unit_alignments(*each) for each in sequences]
        matched = labels[0], labels[1]

    pairs = _final_pairs(both, keys, matched, sentences, random)
    space = _final_space(both, labels, pairs, random)
    phones = () if stand_ins is None else _phone_matches(names, stand_ins, labels[0], pairs)
    route = _route(both, has_text, len(sentences))
    matching = Matching(route, pairs, phones, len(sentences), *found)
    return Match(matching, space[0], _keys(both, space), labels if all(has_text) else None)


def _has_enough_text(material: Material, labels: States) -> bool:
    share = np.mean(labels.phones[material.audible] != states.UNKNOWN)
    return bool(labels.speech_s() >= FEWEST_ALIGNED_S and share >= SMALLEST_ALIGNED_SHARE)


def _first_keys(both: list[Material]) -> Keys:
    """Before any pair is known: the main directions of the frames, with fine detail played down."""
    cepstra = np.tile(1 / (1 + np.arange(mfcc.COEFFICIENTS) / 6), len(CONTEXT))
    weights = np.append(cepstra, np.ones(both[1].frames.encoded.shape[1])).astype(np.float32)
    sample = both[1].frames[spread(np.flatnonzero(both[1].audible), 10_000)] * weights
    axes = weights[:, None] * principal_axes(sample, WIDTH)
    return _keys(both, [Projection(None, Affine(axes, np.zeros(WIDTH, np.float32)))] * 2)


def _final_pairs(
    both: list[Material],
    keys: Keys,
    matched: tuple[States, States],
    sentences: list[tuple[int, int]],
    random: np.random.Generator,
) -> FramePairs:
    """Partners in the same phone or unit, in the same sentence, or failing those anywhere."""
    trusted = [material.trusted for material in both]
    unlabelled = [t & (s.phones == states.UNKNOWN) for t, s in zip(trusted, matched, strict=True)]
    return pairing.joined(
        pairing.pair_within_phones(keys, *matched, blind=False),
        pairing.pair_by_warping(keys, both[0], both[1], sentences),
        pairing.pair_freely(keys, unlabelled, trusted, random),
    )


def _final_space(
    both: list[Material], labels: list[States], pairs: FramePairs, random: np.random.Generator
) -> list[Projection]:
    """With a hidden layer that has learnt the speakers' states."""
    known = [spread(each.known, MOST_LABELLED_FRAMES) for each in labels]
    hidden = train_hidden_layer(
        [material.frames[frames] for material, frames in zip(both, known, strict=True)],
        [each.numbers[frames] for each, frames in zip(labels, known, strict=True)],
        random,
    )
    return fit_space([material.frames for material in both], pairs, FINAL, hidden)


def _phone_matches(
    names: list[str], stand_ins: np.ndarray, source: States, pairs: FramePairs
) -> tuple[PhoneMatch, ...]:
    phones, counts = np.unique(source.phones[pairs.source], return_counts=True)
    return tuple(
        PhoneMatch(names[phone], names[stand_ins[phone]], int(count))
        for phone, count in zip(phones, counts, strict=True)
        if phone > 0  # neither unknown nor a pause
    )


def _refit(both: list[Material], pairs: FramePairs, emphasis: float) -> Keys:
    return _keys(both, fit_space([material.frames for material in both], pairs, emphasis))


def _keys(both: list[Material], space: list[Projection]) -> Keys:
    return [keys_of(m.frames, projection) for m, projection in zip(both, space, strict=True)]


def _route(both: list[Material], has_text: list[bool], sentence_count: int) -> str:
    if all(has_text):
        languages = [material.speaker.corpus.language for material in both]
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
    for side, material in zip(SIDES, both, strict=True):
        if (material.excluded & material.trusted).any():
            route += f". Most of the {side}'s text does not fit, so all of its sound was used"
    return f"{route}."
