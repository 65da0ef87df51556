"""The verdict on an evaluation."""

from pipeline.clock import ANALYSIS_RATE_HZ
from pipeline.reports.advice import Grade, Step, Verdict, worst_first
from pipeline.reports.formats import counted, some_of
from pipeline.reports.metrics import MEASURES, Metrics
from pipeline.reports.records import RESYNTHESIS, SOURCE, Evaluation

TOLERANCE = 1e-6  # between the ABN's and hmmlearn's log-likelihoods, relative
# Shares of the way from the unconverted source to the best possible.
GOOD_PROGRESS = 0.3
SOME_PROGRESS = 0.1
PITCH_OFF_CENTS = 200

_HEADLINES = {
    "good": "Conversion moves the speech clearly towards the target.",
    "fair": "Conversion moves the speech only a little towards the target.",
    "poor": "Conversion brings the speech no closer to this target.",
}


def judge(evaluation: Evaluation, metrics: Metrics) -> Verdict:
    """Of the voice that comes closest."""
    steps, by_system = _steps(evaluation, metrics), metrics.table[metrics.main_measure]
    distances = {name: each.value for name, each in by_system.items() if each.value is not None}
    if len(distances) < len(by_system):
        return Verdict("poor", "There is too little speech to measure.", "", steps)
    ranked = sorted(evaluation.voices, key=distances.__getitem__)
    before, limit, best = distances[SOURCE], distances[RESYNTHESIS], ranked[0]
    detail = (
        f"{MEASURES[metrics.main_measure].name} from the target, a measure of how far the timbre "
        f"differs, goes from {before:.2f} dB unconverted to {distances[best]:.2f} dB"
        f"{_with(best, evaluation)}. "
        f"The target's own recordings score {limit:.2f} dB after plain resynthesis."
    )
    if min(evaluation.source.lowest_rate_hz, evaluation.target.lowest_rate_hz) < ANALYSIS_RATE_HZ:
        cause = "An empty band under 8 kHz swamps the distances of timbre; those of pitch hold."
        steps.insert(0, Step("Evaluate on recordings sampled at 16 kHz or more.", cause, "fair"))
        headline = "These recordings lack the band to judge the voice by."
        return Verdict("fair", headline, detail, steps)
    grades = {voice: _grade(before, distances[voice], limit) for voice in ranked}
    for voice in ranked:
        if grades[voice] != "poor" and _only_smoothed(voice, metrics):
            grades[voice] = "poor"
            detail += f" But the Fréchet distance hardly falls{_with(voice, evaluation)}."
    remedy = "and that these are the speakers it was trained on, in the same order."
    checks = [
        Step(f'Check the training report of "{evaluation.voices[voice].name}",', remedy, grade)
        for voice, grade in grades.items()
        if grade != "good"
    ]
    headline = _HEADLINES[grades[best]]
    if ranked[1:] and grades[best] != "poor":
        headline, margin = _comparison(ranked, metrics)
        detail = f"{margin} {detail}"
    return Verdict(grades[best], headline, detail, worst_first(checks + steps))


def _with(voice: str, evaluation: Evaluation) -> str:
    return f' with "{voice}"' if len(evaluation.voices) > 1 else ""


def _grade(before: float, after: float, limit: float) -> Grade:
    best = min(limit, before / 2)  # similar speakers can start out as close as WORLD comes
    progress = (before - after) / (before - best) if before > best else 0
    return "good" if progress >= GOOD_PROGRESS else "fair" if progress >= SOME_PROGRESS else "poor"


def _only_smoothed(voice: str, metrics: Metrics) -> bool:
    """Flatter spectra have less distortion from anyone's, but no smaller Fréchet distance."""
    by_system = metrics.table["frechet_db"]
    before, after, limit = (by_system[name].value for name in (SOURCE, voice, RESYNTHESIS))
    if before is None or after is None or limit is None:
        return False
    return _grade(before, after, limit) == "poor"


def _comparison(ranked: list[str], metrics: Metrics) -> tuple[str, str]:
    """A headline, and the margin between the best two."""
    best, second = ranked[:2]
    behind = {voice: metrics.paired[metrics.main_measure][voice][best] for voice in ranked[1:]}
    lead = behind[second]
    if lead.standard_error is None:
        return "There are too few utterances to tell the voices apart.", "Give several."
    margin = f'"{best}" leads "{second}" by {lead.value:.2f} ± {lead.standard_error:.2f} dB.'
    level = [f'"{voice}"' for voice in ranked if voice == best or not behind[voice].beyond_chance]
    if level[1:]:
        return f"{', '.join(level[:-1])} and {level[-1]} are level, within chance.", margin
    return f"{level[0]} comes closest to the target's timbre.", margin


def _steps(evaluation: Evaluation, metrics: Metrics) -> list[Step]:
    steps = []
    if metrics.largest_likelihood_difference > TOLERANCE:
        detail = "The ABN and hmmlearn disagree, so alignment scores may be wrong."
        steps.append(Step("Report a bug.", detail, "poor"))
    for who, side in (("source", evaluation.source), ("target", evaluation.target)):
        if dropped := [f"{name} ({reason})" for name, reason in side.dropped.items()]:
            action = f"Replace or remove {counted(len(dropped), f'unusable {who} file')}:"
            steps.append(Step(action, some_of(dropped, 3) + ".", "fair"))
    for voice in evaluation.voices:
        cents = metrics.any_text["pitch_distance_cents"][voice].value or 0
        if cents > PITCH_OFF_CENTS and not evaluation.controls.keep_pitch:
            detail = f"It lies {cents / 100:.1f} semitones from the target's; try a pitch shift."
            steps.append(
                Step(f"Check the converted pitch{_with(voice, evaluation)}.", detail, "fair")
            )
    if not evaluation.sentences:
        detail = (
            "have both speakers read the same sentences, and give transcripts, or set "
            "same_names_same_text if equal file names mean equal sentences."
        )
        steps.append(Step("For distortion frame by frame,", detail))
    detail = "These distances do not tell whether the speech is natural or its words survive."
    return [*steps, Step("Listen to the examples.", detail)]
