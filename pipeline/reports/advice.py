"""The verdict on some recordings, and what to do next."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pipeline.reports.formats import counted, duration, some_of
from pipeline.reports.summary import Summary, UtteranceRow
from pipeline.survey import Survey

Grade = Literal["good", "fair", "poor"]
WORST_FIRST: tuple[Grade, ...] = ("poor", "fair", "good")

SCANT_S = 60
ENOUGH_S = 150
POOR_SHARE = 0.25  # of the seconds found
LONG_S = 30  # in a longer utterance, a fault needs its time to be found
CONSOLE_COLUMNS = 96
LISTED_FILES = 40


class Link(NamedTuple):
    """Words that, on a page, open an utterance."""

    text: str
    who: str  # "source", "target" or nothing
    name: str
    at_s: float = 0  # in its file


Phrase = list[str | Link]


@dataclass(frozen=True)
class Step:
    action: str
    phrase: str | Phrase
    grade: Grade = "good"  # of the fault that it mends; "good" where there is none

    @property
    def detail(self) -> str:
        if isinstance(self.phrase, str):
            return self.phrase
        return "".join(each.text if isinstance(each, Link) else each for each in self.phrase)


@dataclass(frozen=True)
class Verdict:
    grade: Grade
    headline: str
    detail: str
    steps: list[Step]

    def as_json(self) -> dict[str, object]:
        steps = [{"action": step.action, "detail": step.detail} for step in self.steps]
        return vars(self) | {"steps": steps}


def worst_first(steps: Iterable[Step]) -> list[Step]:
    return sorted(steps, key=lambda step: WORST_FIRST.index(step.grade))


def worst(grades: Iterable[Grade]) -> Grade:
    return min(grades, key=WORST_FIRST.index)


def repairs(summary: Summary, who: str = "") -> list[Step]:
    """What to mend, with the files named worst first. `who` is "source", "target" or nothing."""

    def count(things: Sequence[object], *words: str) -> str:
        return counted(len(things), " ".join(filter(None, words)))

    steps, severity = [], _fault_grade(summary)
    if rows := [row for row in summary.rows if row.unusable]:
        files: list[Phrase] = [[Link(r.name, who, r.name), f" ({r.problems})"] for r in rows]
        action = f"Replace or remove {count(rows, 'unusable', who, 'file')}:"
        steps.append(Step(action, [*listed(files, 3), "."], severity))
    if rows := [row for row in summary.rows if row.flagged]:
        action = f"Listen to {count(rows, who, 'utterance')}, and mend what is wrong."
        steps.append(Step(action, _problems(rows, summary, who), severity))
    if orphans := summary.texts_without_audio:
        action = f"Find the audio of {count(orphans, who, 'transcript')}:"
        steps.append(Step(action, some_of(orphans) + "."))
    if guesses := [f'"{guess.word}" as /{guess.phones}/' for guess in summary.guesses]:
        action = f"Check {count(guesses, 'guessed', who, 'pronunciation')}:"
        steps.append(Step(action, some_of(guesses, 3) + "."))
    return steps


def listed(phrases: Sequence[Phrase], limit: int = 5) -> Phrase:
    pieces = [piece for phrase in phrases[:limit] for piece in (", ", *phrase)][1:]
    return pieces + ([f" and {len(phrases) - limit:,} more"] if phrases[limit:] else [])


def describe_sound(survey: Survey) -> str:
    room = "reverberant" if survey.reverberant else "little reverberation"
    noise = f"noise {survey.snr_db:.0f} dB under the speech"
    return noise if survey.clarity_db is None else f"{noise}; {room}"


def sound_faults(survey: Survey, whose: str = "the") -> list[Step]:
    steps, subject = [], f"{whose.capitalize()} recordings"
    if survey.voices:
        detail = [
            f"At about {voice.median_hz} Hz, {counted(len(voice.names), 'file')}: "
            f"{some_of(voice.names, LISTED_FILES)}."
            for voice in sorted(survey.voices, key=lambda voice: len(voice.names))
        ]
        steps.append(Step(f"{subject} hold two voices: keep one.", " ".join(detail), "poor"))
    if survey.noisy:
        detail = [
            f"The noise is only {survey.snr_db:.0f} dB under the speech.",
            "Find a quieter place.",
        ]
        steps.append(Step(f"{subject} are noisy.", " ".join(detail), "fair"))
    if survey.reverberant:
        remedy = "Move closer to the microphone, or to a room with more soft furniture."
        steps.append(Step(f"{subject} are reverberant.", remedy, "fair"))
    return steps


def more_speech(summary: Summary, whose: str) -> list[Step]:
    learnt_s = summary.totals.learnt_s
    if learnt_s >= ENOUGH_S:
        return []
    detail = f"There is {duration(learnt_s)} to learn from; aim for three to five minutes."
    return [Step(f"Record more of {whose}.", detail, "poor" if learnt_s < SCANT_S else "fair")]


def console_text(lines: Sequence[str], verdict: Verdict) -> str:
    return "\n".join([*lines, "", verdict.headline, *console_steps(verdict.steps)])


def console_steps(steps: Sequence[Step]) -> list[str]:
    return [
        textwrap.fill(
            f"{step.action} {step.detail}",
            CONSOLE_COLUMNS,
            initial_indent="  - ",
            subsequent_indent="    ",
            break_long_words=False,
            break_on_hyphens=False,
        )
        for step in steps
    ]


def _fault_grade(summary: Summary) -> Grade:
    faulty = [row for row in summary.rows if row.unusable or row.flagged]
    # One wrong word in an hour-long file spoils seconds, not the hour.
    faulty_s = sum(row.excluded_s or row.duration_s for row in faulty)
    if faulty_s > POOR_SHARE * summary.totals.found_s:
        return "poor"
    return "fair" if faulty else "good"


def _problems(flagged: list[UtteranceRow], summary: Summary, who: str) -> Phrase:
    by_problem = defaultdict(list)
    for row in flagged:
        by_problem[row.problems.split("; ")[0]].append(_with_places(row, summary, who))
    phrase: Phrase = []
    for problem, utterances in by_problem.items():
        phrase += [" ", f"{problem[0].upper()}{problem[1:]}: ", *listed(utterances), "."]
    if any(doubt.word for row in flagged for doubt in summary.doubts.get(row.name, ())):
        phrase.append(
            " The quoted words fit worst. Where the transcript is right, give such a word's phones"
            " in a lexicon (--lexicon)."
        )
    return phrase[1:]


def _with_places(row: UtteranceRow, summary: Summary, who: str) -> Phrase:
    """Its name, with the suspect words, and their times in a long one."""
    places: list[Phrase] = []
    for doubt in summary.doubts.get(row.name, ()):
        at_s = doubt.stretch.start_s
        words = [f'"{doubt.word}"'] if doubt.word else []
        words += [f"at {at_s:.0f} s"] if row.duration_s > LONG_S else []
        if words:
            places.append([Link(" ".join(words), who, row.name, at_s)])
    name = Link(row.name, who, row.name)
    return [name, " (", *listed(places, 3), ")"] if places else [name]
