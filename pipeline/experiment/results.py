"""The study's table and plot."""

import io
from itertools import cycle, product

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pipeline.reports.formats import csv_bytes
from pipeline.reports.metrics import MEASURES, Estimate, Metrics

Curves = dict[str, dict[str, tuple[float, ...]]]  # by kind of training, speaker and round


def table_csv(metrics: Metrics, names: list[str]) -> bytes:
    """A row for each measure and condition. The difference is from the first condition."""
    header = ["measure", "condition", "value", "standard_error", "difference", "paired_error"]
    rows = []
    for key, name in product(metrics.table, names):
        own, apart = metrics.table[key][name], _difference(metrics, key, name, names[0])
        rows.append([key, name, own.value, own.standard_error, apart.value, apart.standard_error])
    return csv_bytes(header, rows)


def table_text(metrics: Metrics, names: list[str]) -> str:
    key, first = metrics.main_measure, names[0]
    header = ["Condition", MEASURES[key].label, f"Less {first}", "Variance ratio"]
    rows = [
        [
            name,
            _shown(metrics.table[key][name]),
            _shown(_difference(metrics, key, name, first), sign="+"),
            _shown(metrics.table["variance_ratio"][name]),
        ]
        for name in names
    ]
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join(
        "   ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in (header, *rows)
    )


def plot_png(metrics: Metrics, names: list[str], curves: Curves, footer: str) -> bytes:
    figure = Figure(figsize=(14, 4), layout="constrained")
    likelihood, distance, variance = figure.subplots(1, 3)
    _plot_curves(likelihood, curves)
    variance.sharey(distance)
    _plot_differences(distance, metrics, names)
    _plot_variances(variance, metrics, names)
    figure.supxlabel(footer, fontsize="small", color="dimgrey")
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=120)
    return image.getvalue()


def _plot_curves(axes: Axes, curves: Curves) -> None:
    if not any(values for by_speaker in curves.values() for values in by_speaker.values()):
        axes.text(0.5, 0.5, "No phone HMMs were trained", horizontalalignment="center")
        axes.set_axis_off()
        return
    for line, (training, by_speaker) in zip(cycle(("o-", "x--")), curves.items(), strict=False):
        for colour, (who, values) in enumerate(sorted(by_speaker.items())):
            rounds = range(1, len(values) + 1)
            label = f"{who}, {training}"
            axes.plot(rounds, values, line, color=f"C{colour}", fillstyle="none", label=label)
    axes.set(title="Training the phone HMMs", xlabel="Round", ylabel="Log-likelihood a frame")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(fontsize="small")


def _plot_differences(axes: Axes, metrics: Metrics, names: list[str]) -> None:
    measure = MEASURES[metrics.main_measure]
    apart = [_difference(metrics, metrics.main_measure, name, names[0]) for name in names]
    errors = [2 * (each.standard_error or 0) for each in apart]
    axes.errorbar([each.value or 0 for each in apart], names, xerr=errors, fmt="ko", capsize=4)
    axes.axvline(0, color="grey", linewidth=0.8)
    axes.invert_yaxis()
    axes.set_title(f"{measure.name}: lower is closer")
    axes.set_xlabel(f"{measure.unit} over {names[0]}, ± 2 paired standard errors")


def _plot_variances(axes: Axes, metrics: Metrics, names: list[str]) -> None:
    ratios = [metrics.table["variance_ratio"][name].value or float("nan") for name in names]
    axes.plot(ratios, names, "ko")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.tick_params(labelleft=False)
    axes.set(title="Variance: under 1 is muffled", xlabel="Of the converted over the target's")


def _difference(metrics: Metrics, key: str, name: str, first: str) -> Estimate:
    return metrics.paired[key][name].get(first, Estimate(None))


def _shown(estimate: Estimate, sign: str = "") -> str:
    if estimate.value is None:
        return ""
    error = "" if estimate.standard_error is None else f" ± {estimate.standard_error:.2f}"
    return f"{estimate.value:{sign}z.2f}{error}"
