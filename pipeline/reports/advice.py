"""The verdict on some recordings, and what to do next."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pipeline.reports.formats import counted, duration, some_of
from pipeline.reports.summary import Summary, UtteranceRow
from pipeline.survey import Survey

Grade = Literal["good", "fair", "poor"]

SCANT_S = 60
ENOUGH_S = 150
POOR_SHARE = 0.25  # of the seconds found
LONG_S = 30  # in a longer utterance, a fault needs its time to be found
CONSOLE_COLUMNS = 96
LISTED_FILES = 40


@dataclass(frozen=True)
class Step:
    action: str
    detail: str


@dataclass(frozen=True)
class Verdict:
    grade: Grade
    headline: str
    detail: str
    steps: list[Step]


def grade(summary: Summary, learnt_from: bool = True) -> Grade:
    """Too little speech counts against a corpus only where models were learnt from it."""
    totals = summary.totals
    faulty = [row for row in summary.rows if row.unusable or row.flagged]
    # One wrong word in an hour-long file spoils seconds, not the hour.
    faulty_s = sum(row.excluded_s or row.duration_s for row in faulty)
    learnt_s = totals.learnt_s if learnt_from else ENOUGH_S
    if faulty_s > POOR_SHARE * totals.found_s or learnt_s < SCANT_S:
        return "poor"
    return "fair" if faulty or learnt_s < ENOUGH_S else "good"


def repairs(summary: Summary, who: str = "") -> list[Step]:
    """What to mend, with the files named worst first. `who` is "source", "target" or nothing."""
    file = f"{who} file".strip()
    steps = []
    if dropped := [f"{r.name} ({r.problems})" for r in summary.rows if r.unusable]:
        action = f"Replace or remove {counted(len(dropped), 'unusable ' + file)}:"
        steps.append(Step(action, some_of(dropped, 3) + "."))
    if flagged := [row for row in summary.rows if row.flagged]:
        names_by_problem = defaultdict(list)
        for row in flagged:
            names_by_problem[row.problems.split("; ")[0]].append(_with_times(row, summary))
        detail = " ".join(
            f"{problem[0].upper()}{problem[1:]}: {some_of(names)}."
            for problem, names in names_by_problem.items()
        )
        noun = f"{who} utterance".strip()
        steps.append(
            Step(f"Listen to {counted(len(flagged), noun)}, and mend what is wrong.", detail)
        )
    if orphans := summary.texts_without_audio:
        action = f"Find the audio of {counted(len(orphans), f'{who} transcript'.strip())}:"
        steps.append(Step(action, some_of(orphans) + "."))
    if guesses := [f"{guess.word} /{guess.phones}/" for guess in summary.guesses]:
        action = f"Check {counted(len(guesses), f'guessed {who}'.strip() + ' pronunciation')}:"
        steps.append(Step(action, some_of(guesses, 3) + "."))
    return steps


def describe_sound(survey: Survey) -> str:
    room = "reverberant" if survey.reverberant else "little reverberation"
    return f"noise {survey.snr_db:.0f} dB under the speech; {room}"


def sound_grade(survey: Survey) -> Grade:
    return "poor" if survey.voices else "fair" if survey.noisy or survey.reverberant else "good"


def sound_faults(survey: Survey, whose: str = "the") -> list[Step]:
    steps, subject = [], f"{whose.capitalize()} recordings"
    if survey.voices:
        detail = [
            f"At about {voice.median_hz} Hz, {counted(len(voice.names), 'file')}: "
            f"{some_of(voice.names, LISTED_FILES)}."
            for voice in sorted(survey.voices, key=lambda voice: len(voice.names))
        ]
        steps.append(Step(f"{subject} hold two voices: keep one.", " ".join(detail)))
    if survey.noisy:
        detail = [
            f"The noise is only {survey.snr_db:.0f} dB under the speech.",
            "Find a quieter place.",
        ]
        steps.append(Step(f"{subject} are noisy.", " ".join(detail)))
    if survey.reverberant:
        remedy = "Move closer to the microphone, or to a room with more soft furniture."
        steps.append(Step(f"{subject} are reverberant.", remedy))
    return steps


def more_speech(summary: Summary, whose: str) -> list[Step]:
    learnt_s = summary.totals.learnt_s
    if learnt_s >= ENOUGH_S:
        return []
    detail = f"There is {duration(learnt_s)} to learn from; aim for three to five minutes."
    return [Step(f"Record more of {whose}.", detail)]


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


def _with_times(row: UtteranceRow, summary: Summary) -> str:
    if row.duration_s <= LONG_S or not row.excluded_s:
        return row.name
    times = [f"{each.start_s:.0f} s" for each in summary.stretches if each.name == row.name]
    return f"{row.name} (at {some_of(times, 3)})"
