"""How good a voice is likely to be, from what was measured of its target's recordings.

`python -m benchmarks.outlook` measures what each fault costs.
"""

from dataclasses import dataclass

from pipeline.clock import ANALYSIS_RATE_HZ
from pipeline.config import Settings
from pipeline.corpus.records import Corpus
from pipeline.reports import advice
from pipeline.reports.advice import Grade
from pipeline.reports.formats import duration
from pipeline.reports.summary import Summary
from pipeline.survey import Survey

_HEADLINES = {
    "good": "Expect natural speech, from about half to most of the way to the target's voice.",
    "fair": "Expect a likeness, but not the closest that hmmvc can give.",
    "poor": "Expect a weak likeness.",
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


def outlook(corpus: Corpus, summary: Summary, survey: Survey, settings: Settings) -> Outlook:
    factors = [
        _amount(summary.totals.learnt_s),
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
    if settings.method != Settings().method:
        effect = "The default usually comes closer."
        factors.append(Factor("Method", settings.method, "fair", effect))
    grade = advice.worst(factor.grade for factor in factors)
    return Outlook(grade, _HEADLINES[grade], factors)


def _amount(learnt_s: float) -> Factor:
    if learnt_s < advice.SCANT_S:
        return Factor("Speech", duration(learnt_s), "fair", "So little costs some likeness.")
    return Factor("Speech", duration(learnt_s), "good", "For most speakers, more adds little.")


def _sound(name: str, measured: str, is_fault: bool) -> Factor:
    if is_fault:
        return Factor(name, measured, "fair", "It costs both likeness and naturalness.")
    return Factor(name, measured, "good", "Low enough.")
