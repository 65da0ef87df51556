"""What `hmmvc train` writes beside a voice, and prints."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pipeline.clock import ANALYSIS_RATE_HZ
from pipeline.features.pitch import rounded_hz
from pipeline.phones.records import Alignment, Speaker
from pipeline.reports import advice
from pipeline.reports.advice import Step, Verdict
from pipeline.reports.formats import counted, duration, html_bytes, json_bytes, some_of
from pipeline.reports.rows import word_spans
from pipeline.reports.speaker import speaker_files, speaker_json, speaker_view
from pipeline.reports.summary import Summary, describe_totals, summarise
from pipeline.survey import Survey
from pipeline.text.coverage import RARE_BELOW
from pipeline.text.records import PAUSE
from pipeline.training.records import Matching, PhoneMatch

if TYPE_CHECKING:
    from pipeline.training import Training

_HEADLINES = {
    "poor": "The voice is trained, but its recordings hold it back.",
    "fair": "The voice is trained, with things to check.",
    "good": "The voice is trained, and its recordings are good.",
}
_ALONE = "No source was matched: the phone encoder says what any speaker is saying."
_EXAMPLE_WORDS = 3


@dataclass(frozen=True)
class Side:
    who: str
    speaker: Speaker
    summary: Summary
    pitch_hz: dict[str, int]
    survey: Survey
    units: Sequence[Alignment]

    def lines(self) -> list[str]:
        pitch = "pitch {floor} to {ceiling} Hz, median {median} Hz".format_map(self.pitch_hz)
        return [*describe_totals(self.summary.totals), pitch, advice.describe_sound(self.survey)]


class TrainingReport:
    def __init__(self, training: "Training") -> None:
        voice, self._matching = training.voice, training.matching
        units = (
            (self._matching.source_units, self._matching.target_units)
            if self._matching
            else ((), ())
        )
        self._sides = [
            Side(
                who,
                speaker,
                summarise(speaker),
                rounded_hz(pitch),
                training.surveys[who],
                own_units,
            )
            for who, speaker, pitch, own_units in (
                ("source", training.source, voice.source_pitch, units[0]),
                ("target", training.target, voice.target_pitch, units[1]),
            )
            if speaker and pitch
        ]
        self._route = self._matching.route if self._matching else _ALONE
        self._verdict = _verdict(self._sides, self._route)

    def files(self) -> dict[str, bytes]:
        """index.html, summary.json, and each speaker's tables and TextGrids, by their paths."""
        sides, verdict = self._sides, self._verdict
        matching = self._matching and _matching(self._matching)
        speakers = {
            s.who: {**speaker_json(s.summary), "pitch_hz": s.pitch_hz, "sound": s.survey}
            for s in sides
        }
        views = [speaker_view(s.speaker, s.summary, s.lines(), s.who, s.units) for s in sides]
        rare = _lacking_phones(sides[0].summary, sides[-1].summary) if matching else []
        return {
            **{
                f"{side.who}/{name}": content
                for side in sides
                for name, content in speaker_files(side.speaker, side.summary).items()
            },
            "summary.json": json_bytes({"verdict": verdict, "matching": matching, **speakers}),
            "index.html": html_bytes(
                "training.html", verdict=verdict, views=views, matching=matching, rare=rare
            ),
        }

    def text(self) -> str:
        lines = [s.who.capitalize() + "  " + "\n        ".join(s.lines()) for s in self._sides]
        return advice.console_text([*lines, f"Route   {self._route}"], self._verdict)


def _matching(matching: Matching) -> dict[str, object]:
    pairs: Counter[str] = Counter()
    for match in matching.phones:
        if match.source != PAUSE:
            pairs[match.source] += int(match.pair_count)
    units = {"source": matching.source_units, "target": matching.target_units}
    return {
        "route": matching.route,
        "frame_pairs": len(matching.pairs.source),
        "parallel_sentences": matching.parallel_sentences,
        "pairs_by_phone": dict(pairs.most_common()),
        "substitutes": [{"source": m.source, "target": m.target} for m in _substitutes(matching)],
        "units": {
            who: dict(Counter(u for a in alignments for u in a.phones if u != PAUSE).most_common())
            for who, alignments in units.items()
        },
    }


def _substitutes(matching: Matching) -> list[PhoneMatch]:
    return [match for match in matching.phones if match.source != match.target]


def _verdict(sides: list[Side], route: str) -> Verdict:
    grades = {advice.grade(s.summary) for s in sides} | {
        advice.sound_grade(s.survey) for s in sides
    }
    grade = next(grade for grade in _HEADLINES if grade in grades)
    steps = [
        *(step for side in sides for step in advice.sound_faults(side.survey, f"the {side.who}'s")),
        *(step for side in sides for step in advice.repairs(side.summary, side.who)),
        *(step for side in sides for step in advice.more_speech(side.summary, f"the {side.who}")),
        *(_phones_to_record(*sides) if len(sides) > 1 else []),
        *_wider_band(sides[-1]),
        Step("Measure the voice", "on held-out recordings, with hmmvc evaluate."),
    ]
    amounts = [f"{duration(side.summary.totals.learnt_s)} of the {side.who}" for side in sides]
    return Verdict(
        grade, _HEADLINES[grade], f"It learnt from {' and '.join(amounts)}. {route}", steps
    )


def _wider_band(target: Side) -> list[Step]:
    names = [u.name for u in target.speaker.corpus.utterances if u.rate_hz < ANALYSIS_RATE_HZ]
    detail = f"The voice learns the muffled sound of {some_of(names, 3)}."
    return [Step("Record the target at 16 kHz or more.", detail)] if names else []


def _lacking_phones(source: Summary, target: Summary) -> list[str]:
    """The source's phones that the target says rarely or never, those most needed first."""
    if not target.phone_counts:
        return []
    return [p for p in source.phone_counts if target.phone_counts.get(p, 0) < RARE_BELOW]


def _phones_to_record(source: Side, target: Side) -> list[Step]:
    lacking = _lacking_phones(source.summary, target.summary)
    if not lacking:
        return []
    if source.summary.language != target.summary.language:
        action = f"Listen for an accent in {counted(len(lacking), 'phone')}"
        return [
            Step(action, f"that the target's speech has rarely or never: {some_of(lacking, 12)}.")
        ]
    examples: dict[str, Counter[str]] = {phone: Counter() for phone in lacking}
    for alignment in filter(None, source.speaker.alignments):
        for word, first, stop in word_spans(alignment):
            for phone in examples.keys() & alignment.phones[first:stop]:
                examples[phone][word.lower()] += 1
    wanted = [
        f"/{phone}/ ({', '.join(word for word, _ in words.most_common(_EXAMPLE_WORDS))})"
        if words
        else f"/{phone}/"
        for phone, words in examples.items()
    ]
    action = f"Record the target saying {counted(len(lacking), 'rare or missing phone')}:"
    return [Step(action, some_of(wanted, 6) + ".")]
