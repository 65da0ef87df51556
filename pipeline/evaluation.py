"""Measure a voice on held-out recordings of its two speakers."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from pipeline.audio.files import read_blocks
from pipeline.config import Controls, Settings
from pipeline.corpus.records import BLAMELESS, Corpus, Utterance
from pipeline.features import world
from pipeline.features.extraction import find_pitch
from pipeline.features.long_recordings import pieces
from pipeline.features.pitch import WIDEST, PitchRange
from pipeline.parallel import one_blas_thread, parallel_map, with_progress
from pipeline.reports import measures
from pipeline.reports.crosscheck import check_likelihoods
from pipeline.reports.excerpts import flac
from pipeline.reports.measures import Track
from pipeline.reports.records import SYSTEMS, Evaluation, Example, HeldOut, Sentence
from pipeline.training.dtw import same_sentences
from pipeline.voice import Voice

EXAMPLES = 5
EXAMPLE_S = 8


class Job(NamedTuple):
    utterance: Utterance
    is_example: bool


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
    with one_blas_thread():  # first, so that text in the wrong language is refused at once
        checks = {
            "source": check_likelihoods(source, settings.source),
            "target": check_likelihoods(target, settings.target),
        }
    pairs = same_sentences(source, target, settings.same_names_same_text)
    shown = pairs or [(k, k % len(target.utterances)) for k in range(len(source.utterances))]
    shown = shown[:: max(len(shown) // EXAMPLES, 1)][:EXAMPLES]
    sources, targets = (
        [Job(utterance, k in examples) for k, utterance in enumerate(corpus.utterances)]
        for corpus, examples in zip((source, target), zip(*shown, strict=True), strict=True)
    )
    results = (
        parallel_map(
            partial(_hear_source, find_pitch(source), voice, controls),
            sources,
            "Converting the source",
        ),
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
            checks,
        )


def _hear_source(
    source_pitch: PitchRange, voice: Voice, controls: Controls, job: Job
) -> dict[str, Heard]:
    utterance = job.utterance
    converted = voice.convert_blocks(read_blocks(utterance), utterance.rate_hz, controls)
    return {
        "source": _hear(job, read_blocks(utterance), source_pitch, "Source speech"),
        "converted": _hear(
            job, converted, _converted_range(source_pitch, voice, controls), "Converted speech"
        ),
    }


def _hear_target(voice: Voice, job: Job) -> dict[str, Heard]:
    utterance, pitch = job.utterance, voice.target_pitch
    resynthesised = (
        world.resynthesise(piece, utterance.rate_hz, pitch)
        for piece in pieces(read_blocks(utterance), utterance.rate_hz)
    )
    return {
        "target": _hear(job, read_blocks(utterance), pitch, "Target speech"),
        "resynthesis": _hear(job, resynthesised, pitch, "Resynthesised speech"),
    }


def _hear(job: Job, blocks: Iterable[np.ndarray], pitch: PitchRange, title: str) -> Heard:
    rate_hz, analysed, clip = job.utterance.rate_hz, [], b""
    for samples in pieces(blocks, rate_hz):
        if job.is_example and not clip:
            clip = flac(samples[: EXAMPLE_S * rate_hz], rate_hz, title)
        analysed.append(world.analyse(samples, rate_hz, pitch))
    return Heard(measures.audible_track(analysed), clip)


def _converted_range(source_pitch: PitchRange, voice: Voice, controls: Controls) -> PitchRange:
    """Wide enough for what the controls do to the pitch."""
    ranges = [voice.target_pitch] + [source_pitch] * (controls.strength < 1)
    shift = 2 ** (controls.pitch_shift_semitones / 12)
    return PitchRange(
        max(shift * min(each.floor_hz for each in ranges), WIDEST.floor_hz),
        min(shift * max(each.ceiling_hz for each in ranges), WIDEST.ceiling_hz),
    )


def _held_out(corpus: Corpus) -> HeldOut:
    duration_s = round(sum(utterance.duration_s for utterance in corpus.utterances), 3)
    faults = {each.name: each.reason for each in corpus.dropped if each.reason not in BLAMELESS}
    lowest_rate_hz = min(utterance.rate_hz for utterance in corpus.utterances)
    return HeldOut(len(corpus.utterances), duration_s, lowest_rate_hz, faults)
