"""Measure a voice on held-out recordings of its two speakers."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from pipeline.clock import ANALYSIS_RATE_HZ
from pipeline.config import Controls, Settings
from pipeline.corpus.audio import read_blocks, resample
from pipeline.corpus.records import UNMARKED, Corpus, Utterance
from pipeline.features import mfcc, world
from pipeline.features.pitch import PitchRange
from pipeline.parallel import one_blas_thread, parallel_map, with_progress
from pipeline.phones.text import sentence_key
from pipeline.reports import measures
from pipeline.reports.crosscheck import check_likelihoods
from pipeline.reports.excerpts import flac
from pipeline.reports.measures import Track
from pipeline.reports.records import SYSTEMS, Evaluation, Example, HeldOut, Sentence
from pipeline.voice import Voice

EXAMPLES = 5
EXAMPLE_S = 8
PIECE_S = 30  # long recordings are analysed in pieces, in bounded memory


class Heard(NamedTuple):
    track: Track
    flac: bytes  # the opening of an example; empty for the other recordings


def evaluate(
    voice: Voice,
    source: Corpus,
    target: Corpus,
    settings: Settings = Settings(),
    controls: Controls = Controls(),
) -> Evaluation:
    """Convert `source`, and compare it with `target`.

    `settings` says how the corpora were read, and whether equal names are equal sentences.
    """
    pairs = same_sentences(source, target, settings.same_names_same_text)
    shown = pairs or [(k, k % len(target.utterances)) for k in range(len(source.utterances))]
    shown = shown[:: max(len(shown) // EXAMPLES, 1)][:EXAMPLES]
    sources, targets = (
        [(utterance, k in examples) for k, utterance in enumerate(corpus.utterances)]
        for corpus, examples in zip((source, target), zip(*shown, strict=True), strict=True)
    )
    results = (
        parallel_map(partial(_hear_source, voice, controls), sources, "Converting the source"),
        parallel_map(partial(_hear_target, voice), targets, "Analysing the target"),
    )
    heard = {who: [each[who] for each in side] for side in results for who in side[0]}
    tracks = {who: [each.track for each in side] for who, side in heard.items()}

    def place(who: str, pair: tuple[int, int]) -> int:
        return pair[0] if who in ("source", "converted") else pair[1]

    def names(pair: tuple[int, int]) -> tuple[str, str]:
        return source.utterances[pair[0]].name, target.utterances[pair[1]].name

    def sentence(pair: tuple[int, int]) -> Sentence:
        compare = partial(measures.compare_readings, target=tracks["target"][pair[1]])
        return Sentence(*names(pair), {s: compare(tracks[s][place(s, pair)]) for s in SYSTEMS})

    def example(pair: tuple[int, int]) -> Example:
        clips = {who: side[place(who, pair)].flac for who, side in heard.items()}
        return Example(*names(pair), source.utterances[pair[0]].text or "", bool(pairs), clips)

    with one_blas_thread():
        return Evaluation(
            _held_out(source),
            _held_out(target),
            tuple(map(sentence, with_progress(pairs, "Comparing sentences", len(pairs)))),
            {s: measures.compare_distributions(tracks[s], tracks["target"]) for s in SYSTEMS},
            {who: measures.voiced_f0_hz(side) for who, side in tracks.items()},
            tuple(map(example, shown)),
            {
                "source": check_likelihoods(source, settings.source),
                "target": check_likelihoods(target, settings.target),
            },
        )


def same_sentences(source: Corpus, target: Corpus, by_name: bool) -> list[tuple[int, int]]:
    """Each utterance of the source with the target's first reading of its sentence."""

    def keys(utterance: Utterance) -> list[tuple[str, str]]:
        found = [
            ("name", utterance.name if by_name else ""),
            ("text", sentence_key(utterance.text or "")),
        ]
        return [key for key in found if key[1]]

    index = {key: j for j, u in reversed([*enumerate(target.utterances)]) for key in keys(u)}
    matches = ([index[key] for key in keys(u) if key in index] for u in source.utterances)
    return [(i, found[0]) for i, found in enumerate(matches) if found]


def _hear_source(voice: Voice, controls: Controls, job: tuple[Utterance, bool]) -> dict[str, Heard]:
    utterance, is_example = job
    rate_hz, read = utterance.rate_hz, partial(read_blocks, utterance)
    converted = _pieces(voice.convert_blocks(read, rate_hz, controls), rate_hz)
    return {
        "source": _hear(_pieces(read(), rate_hz), rate_hz, voice.source_pitch, is_example),
        "converted": _hear(converted, rate_hz, _converted_range(voice, controls), is_example),
    }


def _hear_target(voice: Voice, job: tuple[Utterance, bool]) -> dict[str, Heard]:
    utterance, is_example = job
    rate_hz, pitch = utterance.rate_hz, voice.target_pitch
    own, again = (_pieces(read_blocks(utterance), rate_hz) for _ in range(2))
    resynthesised = (world.resynthesise(piece, rate_hz, pitch) for piece in again)
    return {
        "target": _hear(own, rate_hz, pitch, is_example),
        "resynthesis": _hear(resynthesised, rate_hz, pitch, is_example),
    }


def _hear(pieces: Iterable[np.ndarray], rate_hz: int, pitch: PitchRange, is_example: bool) -> Heard:
    columns, clip = [], b""
    for samples in pieces:
        if is_example and not clip:
            clip = flac(samples[: EXAMPLE_S * rate_hz], rate_hz)
        found = world.analyse(samples, rate_hz, pitch)
        level_db = mfcc.level_db(mfcc.power_spectra(resample(samples, rate_hz, ANALYSIS_RATE_HZ)))
        frames = min(len(level_db), len(found.f0_hz))
        cepstra = found.cepstra[:, : measures.ORDER + 1].astype(np.float32)
        columns.append(
            [part[:frames] for part in (found.f0_hz, cepstra, found.high_band, level_db)]
        )
    return Heard(measures.audible_track(*map(np.concatenate, zip(*columns, strict=True))), clip)


def _pieces(blocks: Iterable[np.ndarray], rate_hz: int) -> Iterator[np.ndarray]:
    """The same samples in pieces of PIECE_S; the last is up to twice as long, so never tiny."""
    size, held = PIECE_S * rate_hz, np.empty(0, np.float32)
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) >= 2 * size:
            yield held[:size]
            held = held[size:]
    yield held


def _converted_range(voice: Voice, controls: Controls) -> PitchRange:
    """Wide enough for what the controls do to the pitch."""
    ranges = [voice.target_pitch] + [voice.source_pitch] * (controls.strength < 1)
    shift = 2 ** (controls.pitch_shift_semitones / 12)
    return PitchRange(
        max(shift * min(each.floor_hz for each in ranges), 40),
        min(shift * max(each.ceiling_hz for each in ranges), 1000),
    )


def _held_out(corpus: Corpus) -> HeldOut:
    duration_s = round(sum(utterance.duration_s for utterance in corpus.utterances), 3)
    faults = {each.name: each.reason for each in corpus.dropped if each.reason != UNMARKED}
    return HeldOut(len(corpus.utterances), duration_s, faults)
