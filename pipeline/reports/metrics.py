"""An evaluation's means, and the differences between its voices, with their standard errors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from pipeline.reports.records import Evaluation, Measures

CONFIDENCE = 0.95
FEWEST_SENTENCES = 3


class Measure(NamedTuple):
    name: str
    unit: str
    digits: int
    meaning: str
    lower_and_higher: tuple[str, str] = ("closer", "further")  # what a difference means

    @property
    def label(self) -> str:
        return f"{self.name}, {self.unit}" if self.unit else self.name


SAME_TEXT = {
    "mcd_db": Measure(
        "Mel-cepstral distortion", "dB", 2, "MCD: how far the timbre differs; lower is closer"
    ),
    "pitch_error_cents": Measure("Pitch error", "cents", 0, "100 is a semitone; lower is closer"),
    "pitch_correlation": Measure(
        "Pitch correlation", "", 2, "intonation; 1 is the same shape", ("further", "closer")
    ),
    "high_band_db": Measure("Distortion above 8 kHz", "dB", 2, "lower is closer"),
    "duration_error_percent": Measure("Duration error", "%", 1, "timing; lower is closer"),
}
ANY_TEXT = {
    "frechet_db": Measure("Fréchet distance", "dB", 2, "timbre as a whole; lower is closer"),
    "variance_ratio": Measure(
        "Variance ratio", "", 2, "well under 1 sounds muffled", ("lower", "higher")
    ),
    "pitch_distance_cents": Measure(
        "Pitch distance", "cents", 0, "level and range; lower is closer"
    ),
    "mean_high_band_db": Measure("Mean spectrum above 8 kHz", "dB", 2, "lower is closer"),
}
MEASURES = SAME_TEXT | ANY_TEXT


@dataclass(frozen=True)
class Estimate:
    value: float | None
    standard_error: float | None = None


@dataclass(frozen=True)
class Difference(Estimate):
    beyond_chance: bool = False  # by Student's t


Table = dict[str, dict[str, Estimate]]  # by measure, then by system


@dataclass(frozen=True)
class Metrics:
    same_text: Table  # empty where no sentence is shared
    any_text: Table
    paired: dict[str, dict[str, dict[str, Difference]]]  # [measure][a][b] is voice a less voice b
    main_measure: str  # that the verdict goes by
    largest_likelihood_difference: float

    @property
    def table(self) -> Table:
        return self.same_text | self.any_text


def tabulate(evaluation: Evaluation) -> Metrics:
    sentences, systems = evaluation.sentences, evaluation.systems
    same_text = {
        key: {s: _mean([each.measures[s][key] for each in sentences]) for s in systems}
        for key in (SAME_TEXT if sentences else ())
    }
    any_text = {
        key: {system: Estimate(evaluation.distributions[system][key]) for system in systems}
        for key in ANY_TEXT
    }
    paired = {}
    if len(evaluation.voices) > 1:
        paired = {key: _pairs(evaluation, key, _by_sentence) for key in same_text}
        paired |= {key: _pairs(evaluation, key, _by_jackknife) for key in any_text}
    # A sentence or two that both happen to say tell less than all the recordings do.
    has_enough = len(sentences) >= min(FEWEST_SENTENCES, evaluation.source.utterances)
    return Metrics(
        same_text,
        any_text,
        paired,
        "mcd_db" if has_enough else "frechet_db",
        max(check.relative_difference for side in evaluation.checks.values() for check in side),
    )


def _mean(measured: Sequence[float | None]) -> Estimate:
    values = np.array([value for value in measured if value is not None])
    if len(values) < 2:
        return Estimate(float(values[0]) if len(values) else None)
    return Estimate(float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values))))


def _pairs(
    evaluation: Evaluation, key: str, compare: Callable[[Evaluation, str, str, str], Difference]
) -> dict[str, dict[str, Difference]]:
    voices = evaluation.voices
    return {a: {b: compare(evaluation, key, a, b) for b in voices if b != a} for a in voices}


def _by_sentence(evaluation: Evaluation, key: str, a: str, b: str) -> Difference:
    sides = ([each.measures[voice] for each in evaluation.sentences] for voice in (a, b))
    differences = _differences(key, *sides)
    mean = _mean(differences)
    return _judged(mean.value, mean.standard_error, len(differences))


def _by_jackknife(evaluation: Evaluation, key: str, a: str, b: str) -> Difference:
    whole = _differences(key, [evaluation.distributions[a]], [evaluation.distributions[b]])
    partial = _differences(key, evaluation.jackknife[a], evaluation.jackknife[b])
    error = float(np.std(partial) * np.sqrt(len(partial) - 1)) if partial[1:] else None
    return _judged(whole[0] if whole else None, error, len(partial))


def _differences(key: str, first: Sequence[Measures], second: Sequence[Measures]) -> list[float]:
    pairs = ((ours[key], theirs[key]) for ours, theirs in zip(first, second, strict=True))
    return [a - b for a, b in pairs if a is not None and b is not None]


def _judged(value: float | None, error: float | None, count: int) -> Difference:
    if value is None or error is None:
        return Difference(value)
    return Difference(
        value, error, bool(abs(value) > error * stdtrit(count - 1, 0.5 + CONFIDENCE / 2))
    )
