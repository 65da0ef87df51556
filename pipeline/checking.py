"""What a corpus holds, found without training."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.config import Reading
from pipeline.corpus.reading import read_corpus
from pipeline.corpus.records import Corpus
from pipeline.corpus.tiers import unused_tiers
from pipeline.reports import advice
from pipeline.survey import Survey, sample_survey
from pipeline.text.coverage import (
    RARE_BELOW,
    Coverage,
    count_phones,
    phone_coverage,
    unlisted_words,
)
from pipeline.text.matching import with_transcripts
from pipeline.text.pronouncing import pronounce
from pipeline.text.records import Sentences

_ADVISED_S = 120
_LISTED = 20
_PHONES_PER_S = (1.5, 30)  # speech has 8 to 16, so beyond these the text is not this audio's


@dataclass(frozen=True)
class Checkup:
    corpus: Corpus
    words: Sentences  # follows corpus.utterances
    coverage: Coverage
    untranscribed: tuple[str, ...]
    misfits: tuple[str, ...]  # utterances with far too much or too little text for their length
    survey: Survey


def check(path: Path | str, reading: Reading) -> Checkup:
    corpus = read_corpus(path, reading)
    words = pronounce(corpus, reading)
    corpus = with_transcripts(corpus, words)
    counts: Counter[str] = Counter()
    untranscribed, misfits = [], []
    slowest, fastest = _PHONES_PER_S
    for utterance, sentence in zip(corpus.utterances, words, strict=True):
        own = Counter(phone.label for phone in utterance.given_phones or ()) or count_phones(
            [sentence]
        )
        counts += own
        if not own:
            untranscribed.append(utterance.name)
        elif (
            not slowest * (utterance.duration_s - 3)
            <= own.total()
            <= fastest * utterance.duration_s
        ):
            misfits.append(utterance.name)
    coverage = phone_coverage(counts, corpus.language)
    return Checkup(
        corpus, words, coverage, tuple(untranscribed), tuple(misfits), sample_survey(corpus)
    )


def describe(checkup: Checkup) -> str:
    corpus, coverage = checkup.corpus, checkup.coverage
    untranscribed = checkup.untranscribed
    sections = [
        _overview(checkup),
        _column(
            "Dropped", [f"{d.name} ({d.duration_s:.1f} s): {d.reason}" for d in corpus.dropped]
        ),
        _row(
            "No transcript; the audio is still used",
            untranscribed if len(untranscribed) < len(corpus.utterances) else (),
        ),
        _row("Transcripts without audio", corpus.texts_without_audio),
        _row("Far too much or too little text for the audio; check these", checkup.misfits),
        describe_unused(corpus),
        describe_guesses(checkup.words),
        _row("Missing phones", coverage.missing),
        _row(
            f"Rare phones, said under {RARE_BELOW} times",
            [f"{phone} ({count})" for phone, count in coverage.rare.items()],
        ),
        _verdict(checkup),
    ]
    return "\n\n".join(filter(None, sections))


def describe_guesses(words: Sentences) -> str:
    """The commonest words whose phones were guessed, and those that the user's lexicon lacks."""
    guesses = Counter(
        (word.text, tuple(map(word.written, range(len(word.pronunciations)))))
        for sentence in words
        for word in sentence or ()
        if word.guessed
    )
    lines = [
        f"{text} -> {' | '.join(map(' '.join, variants))}"
        for (text, variants), _ in guesses.most_common()
    ]
    sections = [
        _column("Guessed pronunciations, which --lexicon overrides", lines),
        _row("Words that the lexicon lacks, read by espeak-ng", list(unlisted_words(words))),
    ]
    return "\n\n".join(filter(None, sections))


def describe_unused(corpus: Corpus) -> str:
    """What the user wrote that the alignment does not follow."""
    sections = [
        _row(
            "Tiers that are only kept; --phone-tier, --word-tier or --sentence-tier uses one",
            unused_tiers(corpus),
        ),
        _row("Transcripts that differ from their timed words, which win", corpus.overruled_texts),
    ]
    return "\n\n".join(filter(None, sections))


def _overview(checkup: Checkup) -> str:
    corpus = checkup.corpus
    used_s = sum(utterance.duration_s for utterance in corpus.utterances)
    dropped_s = sum(dropped.duration_s for dropped in corpus.dropped)
    count = len(corpus.utterances)
    rates = sorted({utterance.rate_hz for utterance in corpus.utterances})
    transcripts = "none; training will learn from the sound alone"
    if transcribed := count - len(checkup.untranscribed):
        sources = _shortened(corpus.text_sources, 3)
        transcripts = f"{transcribed} of {count}, in {corpus.language}, from {', '.join(sources)}"
    lines = [
        str(corpus.root),
        f"  Speech       {used_s / 60:.1f} minutes in {count} utterance{'s' * (count > 1)}, "
        f"at {', '.join(f'{rate / 1000:g}' for rate in rates)} kHz",
        f"  Seconds      {round(used_s, 1) + round(dropped_s, 1):.1f} found = {used_s:.1f} used "
        f"+ {dropped_s:.1f} dropped",
        f"  Transcripts  {transcripts}",
        f"  Sound        {advice.describe_sound(checkup.survey)}",
    ]
    if aligned := sum(bool(utterance.given_phones) for utterance in corpus.utterances):
        lines.append(f"  Alignments   {aligned} taken from your own phones")
    return "\n".join(lines)


def _verdict(checkup: Checkup) -> str:
    faults = advice.console_steps(advice.sound_faults(checkup.survey))
    if checkup.survey.lack:
        verdict = f"Too short for training: it {checkup.survey.lack}"
    elif checkup.survey.voices:
        verdict = "Not ready for training."
    elif sum(utterance.duration_s for utterance in checkup.corpus.utterances) < _ADVISED_S:
        verdict = (
            f"Readable, but short for training: {_ADVISED_S // 60} minutes or more are advised."
        )
    else:
        verdict = "Ready for training" + (
            ", but better recordings would sound better." if faults else "."
        )
    return "\n".join([verdict, *faults])


def _shortened(items: Sequence[str], limit: int) -> list[str]:
    return [*items[:limit], f"and {len(items) - limit} more"] if len(items) > limit else [*items]


def _column(title: str, lines: Sequence[str]) -> str:
    return _section(title, len(lines), _shortened(lines, _LISTED))


def _row(title: str, items: Sequence[str]) -> str:
    listing = ", ".join(_shortened(items, 2 * _LISTED))
    return _section(title, len(items), textwrap.wrap(listing, 96, break_on_hyphens=False))


def _section(title: str, count: int, lines: Iterable[str]) -> str:
    return "\n  ".join([f"{title} ({count}):", *lines]) if count else ""
