"""Figures of the comparison: differences with their intervals, and learning curves."""

from collections import Counter

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from ueml.experiment.methods import ALL_ROWS
from ueml.experiment.metrics import METRICS, loss_sign
from ueml.experiment.results import Row
from ueml.report import wording
from ueml.report.blocks import Figure
from ueml.report.evidence import Evidence
from ueml.report.style import INK, PALETTE, log_axis, panels

BETTER, WORSE, UNDECIDED = PALETTE[0], PALETTE[1], "#888888"


def colour(evidence: Evidence, method: str) -> str:
    others = [name for name in evidence.methods if name != "full"]
    return INK if method == "full" else PALETTE[others.index(method) % len(PALETTE)]


def difference_figure(evidence: Evidence, reference: str) -> Figure | None:
    metric, factor = evidence.metric, wording.scale(evidence.metric)
    found = {
        name: tests for name in evidence.datasets if (tests := evidence.main_tests(name, reference))
    }
    if not found:
        return None
    height = 0.9 + 0.2 * max(map(len, found.values()))
    figure, grid = panels(len(found), size=(3.4 if len(found) > 1 else 5.5, height))
    for axes, (name, tests) in zip(grid, found.items(), strict=True):
        axes.axvline(0, color=INK, linewidth=0.7)
        for place, test in enumerate(tests):
            tint = {test["method_a"]: BETTER, reference: WORSE, None: UNDECIDED}[test["winner"]]
            if test["ci_low"] is not None:
                axes.plot(
                    [factor * test["ci_low"], factor * test["ci_high"]], [place] * 2, color=tint
                )
            fill = tint if test["winner"] else "white"
            axes.plot(
                factor * test["difference"],
                place,
                "o",
                color=tint,
                markerfacecolor=fill,
                markersize=5,
            )
        axes.set_yticks(range(len(tests)), [test["method_a"] for test in tests])
        axes.set_ylim(len(tests) - 0.5, -0.5)
        axes.locator_params(axis="x", nbins=5)
        axes.set_title(f"{evidence.title(name)}, size {wording.rows(evidence.size(name))}")
    figure.supxlabel(
        f"{METRICS[metric]}{wording.unit(metric)} minus that of {reference}", fontsize=9
    )
    side = "Left" if loss_sign(metric) > 0 else "Right"
    return Figure(
        f"against_{reference}",
        f"Each method against {reference}, with {evidence.confidence} intervals. {side} of the "
        "line is better. Blue is a real gain, orange a real loss, and hollow grey undecided.",
        figure,
    )


def learning_curves(evidence: Evidence) -> list[Figure]:
    """Draw the data sets on which some method has several sizes."""
    curves = {}
    for name in evidence.datasets:
        cells = evidence.cells(name)
        counts = Counter(row["method"] for row in cells)
        if max(counts.values()) > 1:
            curves[name] = [
                row for row in cells if counts[row["method"]] > 1 or row["method"] == "full"
            ]
    metrics = list(dict.fromkeys([evidence.metric, "error", "log_loss"]))
    if not evidence.config["calibrate"]:
        metrics = [evidence.metric]  # The log-loss of raw fits says little about their decisions.
    if len(curves) == 1:
        return [
            _curves(
                evidence, "learning_curves", [(name, m) for name in curves for m in metrics], curves
            )
        ]
    return [
        _curves(evidence, f"learning_curves_{m}", [(name, m) for name in curves], curves)
        for m in metrics
        if curves
    ]


def _curves(
    evidence: Evidence, file: str, views: list[tuple[str, str]], curves: dict[str, list[Row]]
) -> Figure:
    figure, grid = panels(len(views), size=(3.4, 3.0 if len(views) <= 3 else 2.6))
    legend = {}
    for axes, (name, metric) in zip(grid, views, strict=True):
        for method in dict.fromkeys(row["method"] for row in curves[name]):
            rows = [row for row in curves[name] if row["method"] == method]
            legend[method] = _curve(axes, rows, metric, colour(evidence, method))
        log_axis(axes)
        axes.set(
            title=evidence.title(name),
            xlabel="rows fitted",
            ylabel=METRICS[metric] + wording.unit(metric),
        )
    figure.legend(
        legend.values(), list(legend), loc="outside upper center", ncols=min(len(legend), 7)
    )
    shown = wording.listed(list(dict.fromkeys(METRICS[metric] for _, metric in views)))
    caption = (
        f"Test {shown} against the rows fitted, with corrected {evidence.confidence} intervals."
    )
    if "full" in legend:
        caption += " The dashed line is the fit on all rows; intervals are of the distance to it."
    return Figure(file, caption, figure)


def _margin(row: Row, metric: str) -> float:
    paired = row[f"{metric}_margin_to_full"]
    return row[f"{metric}_ci_high"] - row[f"{metric}_mean"] if paired is None else paired


def _curve(axes: Axes, rows: list[Row], metric: str, tint: str) -> Artist:
    factor = wording.scale(metric)
    means = [factor * row[f"{metric}_mean"] for row in rows]
    if rows[0]["sample_size"] == ALL_ROWS:
        return axes.axhline(means[0], color=tint, linestyle="--", linewidth=1)
    fitted = [row["rows_fitted_mean"] for row in rows]
    if rows[0][f"{metric}_ci_low"] is not None:
        margins = factor * np.array([_margin(row, metric) for row in rows])
        low = np.maximum(means - margins, 0)
        axes.fill_between(fitted, low, means + margins, color=tint, alpha=0.1, linewidth=0)
    return axes.plot(fitted, means, "o-", color=tint, markersize=3, linewidth=1.2)[0]
