"""What `hmmvc evaluate` writes and prints."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipeline.clock import ANALYSIS_RATE_HZ
from pipeline.reports import advice
from pipeline.reports.advice import Grade, Step, Verdict
from pipeline.reports.formats import counted, duration, html_bytes, json_bytes, some_of
from pipeline.reports.records import SYSTEMS, Evaluation, HeldOut

TOLERANCE = 1e-6  # between the ABN's and hmmlearn's log-likelihoods, relative
# Shares of the way from the unconverted source to the best possible.
GOOD_PROGRESS = 0.3
SOME_PROGRESS = 0.1
PITCH_OFF_CENTS = 200


class Measure(NamedTuple):
    label: str
    digits: int
    meaning: str


SAME_TEXT = {
    "mcd_db": Measure("Mel-cepstral distortion, dB", 2, "timbre; lower is closer"),
    "pitch_error_cents": Measure("Pitch error, cents", 0, "100 is a semitone; lower is closer"),
    "pitch_correlation": Measure("Pitch correlation", 2, "intonation; 1 is the same shape"),
    "high_band_db": Measure("Distortion above 8 kHz, dB", 2, "lower is closer"),
    "duration_error_percent": Measure("Duration error, %", 1, "timing; lower is closer"),
}
ANY_TEXT = {
    "frechet_db": Measure("Fréchet distance, dB", 2, "timbre as a whole; lower is closer"),
    "variance_ratio": Measure("Variance ratio", 2, "well under 1 sounds muffled"),
    "pitch_distance_cents": Measure("Pitch distance, cents", 0, "level and range; lower is closer"),
    "mean_high_band_db": Measure("Mean spectrum above 8 kHz, dB", 2, "lower is closer"),
}


@dataclass(frozen=True)
class Estimate:
    value: float | None
    standard_error: float | None = None


Table = dict[str, dict[str, Estimate]]  # by measure, then by system


@dataclass(frozen=True)
class Metrics:
    verdict: Verdict
    source: HeldOut
    target: HeldOut
    shared_sentences: int
    same_text: Table
    any_text: Table
    largest_likelihood_difference: float


def evaluation_files(evaluation: Evaluation) -> dict[str, bytes]:
    metrics = _metrics(evaluation)
    details = {"cross_check": evaluation.checks, "sentences": evaluation.sentences}
    page = html_bytes(
        "evaluation.html",
        verdict=metrics.verdict,
        metrics=metrics,
        evaluation=evaluation,
        lines=_counts(metrics),
        systems=SYSTEMS,
        same_text=_cells(metrics.same_text, SAME_TEXT),
        any_text=_cells(metrics.any_text, ANY_TEXT),
        pitch=_pitch_histograms(evaluation.voiced_f0_hz),
    )
    return {"metrics.json": json_bytes(vars(metrics) | details), "index.html": page}


def describe_evaluation(evaluation: Evaluation) -> str:
    metrics = _metrics(evaluation)
    cells = _cells(metrics.same_text, SAME_TEXT) | _cells(metrics.any_text, ANY_TEXT)
    rows = {"Against the target": list(SYSTEMS)}
    rows |= {measure.label: [value for value, _ in row] for measure, row in cells.items() if row}
    table = [f"{label:<30}" + "".join(f"{v:>13}" for v in row) for label, row in rows.items()]
    return advice.console_text([*_counts(metrics), "", *table], metrics.verdict)


def _metrics(evaluation: Evaluation) -> Metrics:
    same_text = {
        key: {s: _mean([each.measures[s][key] for each in evaluation.sentences]) for s in SYSTEMS}
        for key in (SAME_TEXT if evaluation.sentences else ())
    }
    any_text = {
        key: {system: _mean([evaluation.distributions[system][key]]) for system in SYSTEMS}
        for key in ANY_TEXT
    }
    difference = max(c.relative_difference for side in evaluation.checks.values() for c in side)
    verdict = _verdict(evaluation, same_text | any_text, difference)
    sides = evaluation.source, evaluation.target
    return Metrics(verdict, *sides, len(evaluation.sentences), same_text, any_text, difference)


def _mean(measured: list[float | None]) -> Estimate:
    values = np.array([value for value in measured if value is not None])
    if len(values) < 2:
        return Estimate(float(values[0]) if len(values) else None)
    return Estimate(float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values))))


def _cells(table: Table, measures: dict[str, Measure]) -> dict[Measure, list[tuple[str, str]]]:
    """Each system's value and error as text; no cells for a measure that no system has."""

    def text(number: float | None, digits: int) -> str:
        return "" if number is None else f"{number:.{digits}f}"

    cells = {}
    for key, by_system in table.items():
        digits = measures[key].digits
        row = [(text(e.value, digits), text(e.standard_error, digits)) for e in by_system.values()]
        cells[measures[key]] = row if any(value for value, _ in row) else []
    return cells


def _counts(metrics: Metrics) -> list[str]:
    sides = {"Source": metrics.source, "Target": metrics.target}
    lines = [
        f"{who}: {counted(side.utterances, 'utterance')}, {duration(side.duration_s)}"
        for who, side in sides.items()
    ]
    lines.append(f"Read by both: {counted(metrics.shared_sentences, 'sentence')}")
    difference = metrics.largest_likelihood_difference
    lines.append(f"ABN and hmmlearn likelihoods differ by at most {difference:.1e}, relative")
    return lines


def _verdict(evaluation: Evaluation, table: Table, difference: float) -> Verdict:
    # A sentence or two that both happen to say tell less than all the recordings do.
    key = (
        "mcd_db"
        if len(evaluation.sentences) >= min(3, evaluation.source.utterances)
        else "frechet_db"
    )
    before, after, limit = (table[key][system].value for system in SYSTEMS)
    steps = _steps(evaluation, table, difference)
    if before is None or after is None or limit is None:
        return Verdict("poor", "There is too little speech to measure.", "", steps)
    name = (SAME_TEXT | ANY_TEXT)[key].label.removesuffix(", dB")
    detail = (
        f"{name} from the target goes from {before:.2f} dB unconverted to {after:.2f} dB. "
        f"The target's own recordings score {limit:.2f} dB after plain resynthesis."
    )
    if min(evaluation.source.lowest_rate_hz, evaluation.target.lowest_rate_hz) < ANALYSIS_RATE_HZ:
        cause = "An empty band under 8 kHz swamps the distances of timbre; those of pitch hold."
        steps.insert(0, Step("Evaluate on recordings sampled at 16 kHz or more.", cause))
        return Verdict(
            "fair", "These recordings lack the band to judge the voice by.", detail, steps
        )
    best = min(limit, before / 2)  # similar speakers can start out as close as WORLD comes
    progress = (before - after) / (before - best) if before > best else 0
    grade: Grade = "good"
    headline = "Conversion moves the speech clearly towards the target."
    if progress < GOOD_PROGRESS:
        grade, headline = "fair", "Conversion moves the speech only a little towards the target."
        remedy = "and that these are the speakers it was trained on, in the same order."
        steps.insert(0, Step("Check the voice's training report,", remedy))
    if progress < SOME_PROGRESS:
        grade, headline = "poor", "Conversion brings the speech no closer to this target."
    return Verdict(grade, headline, detail, steps)


def _steps(evaluation: Evaluation, table: Table, difference: float) -> list[Step]:
    steps = []
    if difference > TOLERANCE:
        detail = "The ABN and hmmlearn disagree, so alignment scores may be wrong."
        steps.append(Step("Report a bug.", detail))
    for who, side in (("source", evaluation.source), ("target", evaluation.target)):
        if dropped := [f"{name} ({reason})" for name, reason in side.dropped.items()]:
            action = f"Replace or remove {counted(len(dropped), f'unusable {who} file')}:"
            steps.append(Step(action, some_of(dropped, 3) + "."))
    if (cents := table["pitch_distance_cents"]["converted"].value or 0) > PITCH_OFF_CENTS:
        detail = f"It lies {cents / 100:.1f} semitones from the target's; try a pitch shift."
        steps.append(Step("Check the converted pitch.", detail))
    if not evaluation.sentences:
        detail = (
            "have both speakers read the same sentences, and give transcripts, or set "
            "same_names_same_text if equal file names mean equal sentences."
        )
        steps.append(Step("For distortion frame by frame,", detail))
    detail = "These distances do not tell whether the speech is natural or its words survive."
    return [*steps, Step("Listen to the examples.", detail)]


def _pitch_histograms(voiced_f0_hz: dict[str, np.ndarray]) -> dict[str, list[float]]:
    """Semitone bins from 50 to 800 Hz, as shares of the tallest."""
    edges_hz = 50 * 2 ** (np.arange(49) / 12)
    shares = {
        who: np.histogram(voiced_f0_hz[who], edges_hz)[0] / max(len(voiced_f0_hz[who]), 1)
        for who in ("source", "converted", "target")
    }
    tallest = max(share.max() for share in shares.values()) or 1
    return {who: (share / tallest).tolist() for who, share in shares.items()}
