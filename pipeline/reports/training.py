"""What `hmmvc train` writes beside a voice, and prints."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pipeline.clock import ANALYSIS_RATE_HZ
from pipeline.config import Settings
from pipeline.features.pitch import rounded_hz
from pipeline.phones.records import Alignment, Speaker
from pipeline.reports import advice
from pipeline.reports.advice import Step, Verdict
from pipeline.reports.examples import converted_examples, typical_clip
from pipeline.reports.formats import counted, duration, html_bytes, json_bytes, some_of
from pipeline.reports.listening import Listening
from pipeline.reports.outlook import outlook
from pipeline.reports.provenance import corpus_title, provenance
from pipeline.reports.rows import word_spans
from pipeline.reports.speaker import speaker_files, speaker_json
from pipeline.reports.summary import Side, Summary, describe_totals, summarise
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
class Party:
    who: str
    speaker: Speaker
    summary: Summary
    pitch_hz: dict[str, int]
    survey: Survey
    units: Sequence[Alignment]

    def lines(self) -> list[str]:
        pitch = "pitch {floor} to {ceiling} Hz, median {median} Hz".format_map(self.pitch_hz)
        return [*describe_totals(self.summary.totals), pitch, advice.describe_sound(self.survey)]

    def as_json(self) -> dict[str, object]:
        return speaker_json(self.summary) | {"pitch_hz": self.pitch_hz, "sound": self.survey}


class TrainingReport:
    def __init__(
        self, training: "Training", voice_name: str = "my.voice", settings: Settings | None = None
    ) -> None:
        """By default the settings are those that the voice records, which name no speaker."""
        self._voice, self._voice_name = training.voice, voice_name
        self._settings = settings or training.voice.origin.settings or Settings()
        self._matching, self._parties = training.matching, _parties(training)
        self._route = self._matching.route if self._matching else _ALONE
        self.verdict = _verdict(self._parties, self._route)
        target = self._parties[-1]
        self.outlook = outlook(target.speaker.corpus, target.summary, target.survey, self._settings)

    def files(self) -> Mapping[str, bytes]:
        """The page, summary.json, and each speaker's tables, TextGrids and sound, by path."""
        listening, sides = Listening(), []
        files: dict[str, bytes] = {}
        for party in self._parties:
            own = speaker_files(party.speaker, party.summary)
            listening.add(party.speaker, party.summary, own, party.who, party.units)
            sides.append(Side(party.who, party.summary, party.lines(), list(own)))
            files |= {f"{party.who}/{name}": content for name, content in own.items()}
        shared = {
            "matching": self._matching and _matching(self._matching),
            "outlook": self.outlook,
        }
        made = provenance(self._settings)
        speakers = {party.who: party.as_json() for party in self._parties}
        totals = json_bytes({"verdict": self.verdict.as_json(), **shared, **speakers, **made})
        page = self._page(sides=sides, data=listening.page_data(), made=made, **shared)
        return listening.beside(files | {"summary.json": totals, "index.html": page})

    def text(self) -> str:
        lines = [p.who.capitalize() + "  " + "\n        ".join(p.lines()) for p in self._parties]
        lines += [f"Route   {self._route}", f"Outlook {self.outlook.headline}"]
        return advice.console_text(lines, self.verdict)

    def _page(self, **context: object) -> bytes:
        *source, target = self._parties
        speakers = {party.who: (party.speaker.corpus, party.summary) for party in self._parties}
        name = self._voice_name
        command = ["hmmvc", "convert", f"./{name}" if name.startswith("-") else name]
        return html_bytes(
            "training.html",
            subject=name,
            corpora={party.who: corpus_title(party.speaker.corpus) for party in self._parties},
            verdict=self.verdict,
            rare=_lacking_phones(source[0].summary, target.summary) if source else [],
            examples=converted_examples(self._voice, speakers.get("source")),
            target_clip=typical_clip(*speakers["target"]),
            converts_anyone=self._settings.method != "joint",
            command=shlex.join([*command, "speech.wav", "-o", "converted.wav"]),
            **context,
        )


def _parties(training: "Training") -> list[Party]:
    voice, matching = training.voice, training.matching
    units = (matching.source_units, matching.target_units) if matching else ((), ())
    return [
        Party(who, speaker, summarise(speaker), rounded_hz(pitch), training.surveys[who], own)
        for who, speaker, pitch, own in (
            ("source", training.source, voice.source_pitch, units[0]),
            ("target", training.target, voice.target_pitch, units[1]),
        )
        if speaker and pitch
    ]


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


def _verdict(parties: list[Party], route: str) -> Verdict:
    steps = _wider_band(parties[-1])
    for party in reversed(parties):  # the target's faults are the ones that will be heard
        steps += advice.sound_faults(party.survey, f"the {party.who}'s")
        steps += advice.repairs(party.summary, party.who)
        steps += advice.more_speech(party.summary, f"the {party.who}")
    steps += _phones_to_record(*parties) if len(parties) > 1 else []
    steps.append(Step("Measure the voice", "on held-out recordings, with hmmvc evaluate."))
    grade = advice.worst(step.grade for step in steps)
    amounts = [f"{duration(p.summary.totals.learnt_s)} of the {p.who}" for p in parties]
    detail = f"It learnt from {' and '.join(amounts)}. {route}"
    return Verdict(grade, _HEADLINES[grade], detail, advice.worst_first(steps))


def _wider_band(target: Party) -> list[Step]:
    names = [u.name for u in target.speaker.corpus.utterances if u.rate_hz < ANALYSIS_RATE_HZ]
    detail = f"The voice learns the muffled sound of {some_of(names, 3)}."
    return [Step("Record the target at 16 kHz or more.", detail, "fair")] if names else []


def _lacking_phones(source: Summary, target: Summary) -> list[str]:
    """The source's phones that the target says rarely or never, those most needed first."""
    if not target.phone_counts:
        return []
    return [p for p in source.phone_counts if target.phone_counts.get(p, 0) < RARE_BELOW]


def _phones_to_record(source: Party, target: Party) -> list[Step]:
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
                examples[phone][f'"{word.lower()}"'] += 1
    wanted = [
        f"/{phone}/ ({', '.join(word for word, _ in words.most_common(_EXAMPLE_WORDS))})"
        if words
        else f"/{phone}/"
        for phone, words in examples.items()
    ]
    action = f"Record the target saying {counted(len(lacking), 'rare or missing phone')}:"
    return [Step(action, some_of(wanted, 6) + ".")]
