"""How good a voice is likely to be, from what was measured of its target's recordings.

`python -m benchmarks.outlook` measures what each fault costs.
"""

from dataclasses import dataclass

from pipeline.clock import ANALYSIS_RATE_HZ
from pipeline.corpus.records import Corpus
from pipeline.reports import advice
from pipeline.reports.advice import Grade
from pipeline.reports.formats import duration
from pipeline.reports.summary import Summary
from pipeline.survey import Survey

_HEADLINES = {
    "good": "Expect clean speech that is much like the target, though not the same.",
    "fair": "Expect a likeness, but a weaker one than better recordings would give.",
    "poor": "Expect a weak likeness.",
}
_AMOUNTS = {
    "good": "Enough. More would add little, unless it comes from other sessions.",
    "fair": "Some speakers need more for a full likeness.",
    "poor": "Too little: the likeness suffers.",
}


@dataclass(frozen=True)
class Factor:
    name: str
    measured: str
    grade: Grade
    effect: str


@dataclass(frozen=True)
class Outlook:
    grade: Grade
    headline: str
    factors: list[Factor]


def outlook(corpus: Corpus, summary: Summary, survey: Survey) -> Outlook:
    amount = advice.amount_grade(summary)
    factors = [
        Factor("Speech", duration(summary.totals.learnt_s), amount, _AMOUNTS[amount]),
        _sound("Noise", f"{survey.snr_db:.0f} dB under the speech", survey.noisy),
    ]
    if survey.clarity_db is not None:
        measured = f"{survey.clarity_db:.0f} dB under the speech"
        factors.append(_sound("Echo", measured, survey.reverberant))
    if survey.voices:
        factors.append(Factor("Speakers", "two voices", "poor", "The voice mixes the two."))
    if (rate_hz := max(each.rate_hz for each in corpus.utterances)) < ANALYSIS_RATE_HZ:
        effect = "The voice lacks what lies above."
        factors.append(Factor("Band", f"up to {rate_hz / 2000:g} kHz", "fair", effect))
    grade = advice.worst(factor.grade for factor in factors)
    return Outlook(grade, _HEADLINES[grade], factors)


def _sound(name: str, measured: str, is_fault: bool) -> Factor:
    if is_fault:
        return Factor(name, measured, "fair", "It costs both likeness and naturalness.")
    return Factor(name, measured, "good", "As in a studio recording.")
