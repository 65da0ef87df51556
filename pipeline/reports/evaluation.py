"""What `hmmvc evaluate` writes and prints."""

from typing import Any, NamedTuple

import numpy as np

from pipeline.reports import advice
from pipeline.reports.formats import (
    bundle_bytes,
    bundle_name,
    counted,
    duration,
    html_bytes,
    json_bytes,
)
from pipeline.reports.judging import judge
from pipeline.reports.metrics import MEASURES, Estimate, Measure, Metrics, tabulate
from pipeline.reports.provenance import provenance
from pipeline.reports.records import HEEDED_SETTINGS, RESYNTHESIS, SOURCE, TARGET, Evaluation

INLINE_EXAMPLES = 2  # the worst are in the page too, for one that is sent on its own
_LABELS = {
    SOURCE: "Source, unconverted",
    TARGET: "Target",
    RESYNTHESIS: "Target, resynthesised",
}


class Cell(NamedTuple):
    """A system's figures for one measure, as text."""

    value: str
    error: str
    difference: str = ""  # from the first voice, with its paired error
    judgement: str = ""  # of that difference, where it is beyond chance


def evaluation_files(evaluation: Evaluation) -> dict[str, bytes]:
    """metrics.json, index.html and the page's sound, by their paths in the output folder."""
    metrics = tabulate(evaluation)
    verdict, made = judge(evaluation, metrics), _provenance(evaluation)
    voices = {
        system: {"name": each.name} | provenance(each.origin.settings, each.origin.version)
        for system, each in evaluation.voices.items()
    }
    record = {
        "verdict": verdict.as_json(),
        "source": evaluation.source,
        "target": evaluation.target,
        "shared_sentences": len(evaluation.sentences),
        **vars(metrics),
        "voices": voices,
        **made,
        "cross_check": evaluation.checks,
        "sentences": evaluation.sentences,
    }
    data, sound = _catalogue(evaluation)
    page = html_bytes(
        "evaluation.html",
        subject=", ".join(each.name for each in evaluation.voices.values()),
        verdict=verdict,
        evaluation=evaluation,
        lines=_counts(evaluation, metrics),
        labels=_labels(evaluation),
        same_text={MEASURES[key]: _cells(evaluation, metrics, key) for key in metrics.same_text},
        any_text={MEASURES[key]: _cells(evaluation, metrics, key) for key in metrics.any_text},
        pitch=_pitch_histograms(evaluation),
        data=data,
        voices=voices,
        made=made,
    )
    return sound | {"metrics.json": json_bytes(record), "index.html": page}


def describe_evaluation(evaluation: Evaluation) -> str:
    metrics, first = tabulate(evaluation), next(iter(evaluation.voices))
    rows = [["Against the target", *evaluation.systems]]
    for key in metrics.table:
        if cells := _cells(evaluation, metrics, key).values():
            rows.append([MEASURES[key].label, *(cell.value for cell in cells)])
        if any(cell.difference for cell in cells):
            marked = (cell.difference + "*" * bool(cell.judgement) for cell in cells)
            rows.append([f"  less {first}", *marked])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = [
        "   ".join([label.ljust(widths[0]), *map(str.rjust, row, widths[1:])]).rstrip()
        for label, *row in rows
    ]
    if metrics.paired:
        table.append("± is the paired standard error, and * marks a difference beyond chance.")
    lines = [*_counts(evaluation, metrics), "", *table]
    return advice.console_text(lines, judge(evaluation, metrics))


def _provenance(evaluation: Evaluation) -> dict[str, Any]:
    """Only the settings that evaluation heeds. It draws nothing at random."""
    heeded = {name: getattr(evaluation.settings, name) for name in HEEDED_SETTINGS}
    return provenance(heeded | {"controls": evaluation.controls})


def _labels(evaluation: Evaluation) -> dict[str, str]:
    names = {system: system for system in evaluation.voices}
    return _LABELS | (names if len(names) > 1 else dict.fromkeys(names, "Converted"))


def _cells(evaluation: Evaluation, metrics: Metrics, key: str) -> dict[str, Cell]:
    """By system; none for a measure that no system has."""
    measure, estimates = MEASURES[key], metrics.table[key]
    first, *others = evaluation.voices
    cells = {system: Cell(*_figures(each, measure)) for system, each in estimates.items()}
    for voice in others:
        difference = metrics.paired[key][voice][first]
        meaning = measure.lower_and_higher[(difference.value or 0) > 0]
        cells[voice] = cells[voice]._replace(
            difference=" ± ".join(filter(None, _figures(difference, measure, "+"))),
            judgement=meaning if difference.beyond_chance else "",
        )
    return cells if any(cell.value for cell in cells.values()) else {}


def _figures(estimate: Estimate, measure: Measure, sign: str = "") -> tuple[str, str]:
    value, error = estimate.value, estimate.standard_error
    return (
        "" if value is None else f"{value:{sign}z.{measure.digits}f}",
        "" if error is None else f"{error:.{measure.digits}f}",
    )


def _counts(evaluation: Evaluation, metrics: Metrics) -> list[str]:
    sides = {"Source": evaluation.source, "Target": evaluation.target}
    lines = [
        f"{who}: {counted(side.utterances, 'utterance')}, {duration(side.duration_s)}"
        for who, side in sides.items()
    ]
    lines.append(f"Read by both: {counted(len(evaluation.sentences), 'sentence')}")
    difference = metrics.largest_likelihood_difference
    lines.append(f"ABN and hmmlearn likelihoods differ by at most {difference:.1e}, relative")
    return lines


def _catalogue(evaluation: Evaluation) -> tuple[dict[str, object], dict[str, bytes]]:
    """What the page's script reads, and the files that it loads."""
    measures = {(s.source_name, s.target_name): s.measures for s in evaluation.sentences}
    rows, inline, files = [], {}, {}
    for number, example in enumerate(evaluation.examples):
        key, bundle = f"{example.source_name}@{example.target_name}", bundle_name(number)
        files[bundle] = bundle_bytes({key: example.flac})
        if number < INLINE_EXAMPLES:
            inline[key] = example.flac
        names = example.source_name, example.target_name
        rows.append(
            {"key": key, "bundle": bundle, "name": names[0], "target": names[1]}
            | {"text": example.text, "measures": measures.get(names)}
        )
    order = SOURCE, *evaluation.voices, TARGET, RESYNTHESIS
    labels = _labels(evaluation)
    players = [[system, labels[system]] for system in order]
    return {"rows": rows, "inline": inline, "players": players}, files


def _pitch_histograms(evaluation: Evaluation) -> dict[str, list[float]]:
    """Semitone bins from 50 to 800 Hz, as shares of the tallest."""
    edges_hz, voiced_f0_hz = 50 * 2 ** (np.arange(49) / 12), evaluation.voiced_f0_hz
    shares = {
        who: np.histogram(voiced_f0_hz[who], edges_hz)[0] / max(len(voiced_f0_hz[who]), 1)
        for who in (SOURCE, TARGET, *evaluation.voices)
    }
    tallest = max(share.max() for share in shares.values()) or 1
    return {who: (share / tallest).tolist() for who, share in shares.items()}
