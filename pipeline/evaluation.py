"""Measure voices on held-out recordings of two speakers."""

from collections.abc import Mapping
from functools import partial

from pipeline.config import Controls, Settings
from pipeline.corpus.records import BLAMELESS, Corpus
from pipeline.errors import InputError
from pipeline.features.extraction import find_pitch
from pipeline.parallel import one_blas_thread, with_progress
from pipeline.reports import measures
from pipeline.reports.crosscheck import check_likelihoods
from pipeline.reports.hearing import Hearing, Listener
from pipeline.reports.measures import Track
from pipeline.reports.provenance import corpus_title
from pipeline.reports.records import (
    CONVERTED,
    RESYNTHESIS,
    SOURCE,
    TARGET,
    Entrant,
    Evaluation,
    Example,
    HeldOut,
    Measures,
    Sentence,
)
from pipeline.training.dtw import same_sentences
from pipeline.voice import Voice

MOST_EXAMPLES, WORST_EXAMPLES = 60, 30
JACKKNIFE_GROUPS = 10

Pair = tuple[int, int]  # an utterance of the source's and one of the target's


def evaluate(
    voices: Voice | Mapping[str, Voice],
    source: Corpus,
    target: Corpus,
    settings: Settings = Settings(),
    controls: Controls = Controls(),
) -> Evaluation:
    """Convert `source` with a voice, or with several by name, and compare it with `target`.

    `settings` says how the corpora were read, and whether equal names are equal sentences.
    """
    named = {"voice": voices} if isinstance(voices, Voice) else voices
    systems = _systems(list(named))
    with one_blas_thread():  # first, so that text in the wrong language is refused at once
        checks = {
            SOURCE: check_likelihoods(source, settings.source),
            TARGET: check_likelihoods(target, settings.target),
        }
    pairs = same_sentences(source, target, settings.same_names_same_text)
    by_system = {system: named[name] for system, name in systems.items()}
    listener = Listener(by_system, controls, find_pitch(source), find_pitch(target))
    is_small = len(source.utterances) + len(target.utterances) <= 4 * MOST_EXAMPLES
    ours, theirs = listener.hear(source.utterances, target.utterances, with_clips=is_small)
    tracks = {who: [each[who].track for each in side] for side in (ours, theirs) for who in side[0]}

    def names(pair: Pair) -> tuple[str, str]:
        return source.utterances[pair[0]].name, target.utterances[pair[1]].name

    with one_blas_thread():
        sentences = {
            (i, j): Sentence(*names((i, j)), _compare(ours[i] | theirs[j]))
            for i, j in with_progress(pairs, "Comparing sentences", len(pairs))
        }
        distributions = {
            system: measures.compare_distributions(own, tracks[TARGET])
            for system, own in tracks.items()
            if system != TARGET
        }
        jackknife = {s: _jackknife(tracks[s], tracks[TARGET]) for s in systems if len(systems) > 1}

    shown = _shown(sentences, list(systems), len(ours), len(theirs))
    clips = [ours[i] | theirs[j] for i, j in shown]
    if not is_small:  # making a few again costs less than keeping the sound of all
        again = [source.utterances[i] for i, _ in shown], [target.utterances[j] for _, j in shown]
        clips = [a | b for a, b in zip(*listener.hear(*again, with_clips=True), strict=True)]
    examples = (
        Example(
            *names(pair),
            source.utterances[pair[0]].text or "",
            {who: each.flac for who, each in hearing.items()},
        )
        for pair, hearing in zip(shown, clips, strict=True)
    )
    return Evaluation(
        {system: Entrant(name, named[name].origin) for system, name in systems.items()},
        settings,
        controls,
        _held_out(source),
        _held_out(target),
        tuple(sentences.values()),
        distributions,
        jackknife,
        {who: measures.voiced_f0_hz(side) for who, side in tracks.items()},
        tuple(examples),
        checks,
    )


def _systems(names: list[str]) -> dict[str, str]:
    """Each voice's name, by the name of its system."""
    if not names:
        raise InputError("Give at least one voice to evaluate.")
    if len(names) == 1:
        return {CONVERTED: names[0]}
    if taken := {SOURCE, TARGET, RESYNTHESIS}.intersection(names):
        raise InputError(f"The name {min(taken)} stands for recordings here. Rename that voice.")
    return {name: name for name in names}


def _compare(hearing: Hearing) -> dict[str, Measures]:
    compare = partial(measures.compare_readings, target=hearing[TARGET].track)
    return {system: compare(each.track) for system, each in hearing.items() if system != TARGET}


def _jackknife(ours: list[Track], target: list[Track]) -> list[Measures]:
    groups = min(len(ours), JACKKNIFE_GROUPS)
    return [
        measures.compare_distributions([t for k, t in enumerate(ours) if k % groups != out], target)
        for out in range(groups if groups > 1 else 0)
    ]


def _shown(
    sentences: dict[Pair, Sentence], voices: list[str], sources: int, targets: int
) -> list[Pair]:
    """The worst first, and then others from all over the rest."""

    def distortion_db(pair: Pair) -> float:
        return sum(sentences[pair].measures[voice]["mcd_db"] or 0 for voice in voices)

    ranked = sorted(sentences, key=distortion_db, reverse=True)
    worst, rest = ranked[:WORST_EXAMPLES], ranked[WORST_EXAMPLES:]
    if not ranked:
        rest = [(k, k % targets) for k in range(sources)]
    count = min(len(rest), MOST_EXAMPLES - len(worst))
    return worst + [rest[k * len(rest) // count] for k in range(count)]


def _held_out(corpus: Corpus) -> HeldOut:
    duration_s = round(sum(utterance.duration_s for utterance in corpus.utterances), 3)
    faults = {each.name: each.reason for each in corpus.dropped if each.reason not in BLAMELESS}
    lowest_rate_hz = min(utterance.rate_hz for utterance in corpus.utterances)
    return HeldOut(corpus_title(corpus), len(corpus.utterances), duration_s, lowest_rate_hz, faults)
