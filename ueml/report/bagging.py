"""The bagging study's part of the report."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ueml.report.blocks import Figure, Section, Table
from ueml.report.style import INK, PALETTE, log_axis, panels
from ueml.studies.bagging import CRITERIA, PLAN_COUNTS, PLAN_FRACTIONS, plan_key
from ueml.theory.bagging import predict_bagging

Row = dict[str, Any]

_TITLES = {"misclassification": "Misclassification", "mse": "Squared error"}
# Bagging has to lower an error by this share of itself before the report calls it better.
_WORTHWHILE = 0.01


def section(result: dict[str, list[Row]]) -> Section:
    """Return the section for the "points" of `simulate_point` and "plans" of `plan_bagging`."""
    points = sorted(
        result["points"], key=lambda row: [row[key] for key in ("kappa", "lambda", "p", "n", "c")]
    )
    plans = sorted(result["plans"], key=lambda plan: (plan["kappa"], plan["n_over_p"]))
    compared = [row for row in points if None not in (row["predicted"], row["simulated"])]
    headlines = [_agreement(compared)] if compared else []
    blocks: list[str | Table | Figure] = [
        "Bagging fits a logistic regression to each of M subsamples of c·n rows, and averages the "
        "coefficients. Here the rows are simulated: p independent normal columns, and a true logit "
        "of standard deviation κ. δ is c·n/p, and λ the ridge penalty.",
        " ".join([*headlines, _dropped(points)]),
    ]
    if null := [row for row in points if row["kappa"] == row["lambda"] == 0]:
        blocks.append(_chang_figure(null))
    if compared:
        blocks += [_agreement_figure(compared), _monte_carlo(compared)]
    blocks.append(_points_table(points))
    if plans:
        headlines.append(_verdict(plans))
        blocks += [headlines[-1], _plans_figure(plans), _best_table(plans), _options_table(plans)]
    return Section("Bagging", blocks, headlines)


def _gaps(rows: Sequence[Row], suffix: str = "") -> np.ndarray:
    return np.array([abs(row[f"simulated{suffix}"] - row[f"predicted{suffix}"]) for row in rows])


def _agreement(rows: Sequence[Row]) -> str:
    gaps = _gaps(rows)
    near = sum(
        gap <= 2 * (row["simulated_se"] or 0) + 1e-12 for gap, row in zip(gaps, rows, strict=True)
    )
    return (
        f"The simulated correlation between bagged fits is within {gaps.max():.4f} of the theory, "
        f"and within two standard errors of it at {near} of {len(rows)} points."
    )


def _dropped(points: Sequence[Row]) -> str:
    tables, separable, unconverged = (
        sum(row[key] for row in points) for key in ("repeats", "separable", "unconverged")
    )
    text = f"Of {tables:,} simulated tables, {separable:,} had a separable subsample"
    if unconverged:
        text += f" and {unconverged:,} a fit that did not converge"
    text += "; they are left out of the means." if separable + unconverged else "."
    if below := sum(row["predicted"] is None for row in points):
        text += (
            f" The theory has no prediction at {below} of the points: without a penalty, their δ "
            "is too small for a fit to exist."
        )
    return text


def _errorbars(
    axes: Axes, x: Sequence[float], rows: Sequence[Row], suffix: str, **style: Any
) -> None:
    means = [row[f"simulated{suffix}"] for row in rows]
    spreads = [2 * (row[f"simulated{suffix}_se"] or 0) for row in rows]
    axes.errorbar(x, means, spreads, fmt="o", markersize=3, linewidth=1, color=PALETTE[0], **style)


def _chang_figure(rows: Sequence[Row]) -> Figure:
    shapes = sorted({(row["n"], row["p"]) for row in rows})
    canvas, all_axes = panels(len(shapes), size=(4.0, 3.0))
    for axes, (n, p) in zip(all_axes, shapes, strict=True):
        if n > 2.01 * p:
            # The curve is steep at the boundary, so the points crowd there.
            deltas = 2.005 + (n / p - 2.005) * np.linspace(0, 1, 12) ** 2.5
            etas = [predict_bagging(delta, min(1, delta * p / n)).eta for delta in deltas]
            axes.plot(deltas, etas, color=PALETTE[1], label="η by quadrature")
        here = [row for row in rows if (row["n"], row["p"]) == (n, p)]
        fitted = [row for row in here if row["simulated"] is not None]
        _errorbars(axes, [row["delta"] for row in fitted], fitted, "", label="simulated", zorder=3)
        for row in here:
            if row["separable"]:
                axes.plot(row["delta"], 0.02, "x", color=INK, markersize=4)
                count = f"{row['separable']} of {row['repeats']} separable"
                axes.text(row["delta"], 0.04, count, fontsize=6, rotation=30)
        axes.set(title=f"n = {n:,}, p = {p:,}", xlabel="δ = c·n/p", ylim=(0, 1.03))
    all_axes[0].set_ylabel("Correlation between two fits")
    all_axes[0].legend(loc="lower right")
    caption = (
        "Chang's Figure 1: the correlation between unpenalised fits on two overlapping subsamples, "
        "with no signal. Bars are two standard errors of the mean."
    )
    return Figure("bagging_correlation", caption, canvas)


def _agreement_figure(rows: Sequence[Row]) -> Figure:
    quantities = [("", "Correlation", rows), ("_mse", _TITLES["mse"], rows)]
    if signal := [row for row in rows if row["kappa"] > 0]:
        quantities.append(("_misclassification", _TITLES["misclassification"], signal))
    canvas, all_axes = panels(len(quantities), size=(3.0, 2.9))
    for axes, (suffix, title, shown) in zip(all_axes, quantities, strict=True):
        predicted = [row[f"predicted{suffix}"] for row in shown]
        ends = [0.95 * min(predicted), 1.05 * max(predicted)]
        axes.plot(ends, ends, color=PALETTE[1], linewidth=1)
        _errorbars(axes, predicted, shown, suffix, zorder=3)
        axes.set(title=title, xlabel="Predicted", ylabel="Simulated")
        if suffix == "_mse" and ends[1] > 10 * ends[0]:
            log_axis(axes, "x")
            log_axis(axes, "y")
    relative = _gaps(rows, "_mse") / [row["predicted_mse"] for row in rows]
    caption = (
        "Simulation against theory, with bars of two standard errors. The errors are those of the "
        f"averaged coefficients. Squared error is off by {np.median(relative):.1%} at the median "
        f"point and {relative.max():.1%} at most (at δ = {rows[relative.argmax()]['delta']:.3g})"
    )
    if signal:
        caption += (
            f", and misclassification by {_gaps(signal, '_misclassification').max():.4f} at most"
        )
    caption += ". The theory is a limit in p, which squared error nears slowly where δ is small."
    return Figure("bagging_agreement", caption, canvas)


def _monte_carlo(rows: Sequence[Row]) -> str:
    errors = np.array([abs(row["eta_monte_carlo"] - row["eta"]) for row in rows])
    return (
        "η is the correlation between the fits' noise. The paper estimates it from 10,000 random "
        f"draws, which at these points is off by {np.sqrt(np.mean(errors**2)):.4f} (root mean "
        f"square) and by {errors.max():.4f} at most. Our quadrature, checked against a finer rule, "
        f"is off by {max(row['eta_error'] for row in rows):.0e} at most."
    )


def _number(value: float | None, digits: int = 4) -> str:
    return "" if value is None else f"{value:.{digits}f}"


def _points_table(points: Sequence[Row]) -> Table:
    def cells(row: Row) -> list[Any]:
        result = [
            row["n"],
            row["p"],
            *(f"{row[key]:.4g}" for key in ("c", "delta", "kappa", "lambda")),
        ]
        result += [row["n_estimators"], f"{row['separable']} of {row['repeats']}"]
        result += [_number(row["eta"], 6), _number(row["eta_monte_carlo"])]
        for suffix in ("", "_mse", "_misclassification"):
            simulated = (row[f"simulated{suffix}"], row[f"simulated{suffix}_se"])
            result.append(_number(row[f"predicted{suffix}"]))
            result.append(" ± ".join(_number(value) for value in simulated if value is not None))
        return result

    header = ["n", "p", "c", "δ", "κ", "λ", "M", "Separable", "η", "η, Monte Carlo"]
    for name in ("Correlation", _TITLES["mse"], _TITLES["misclassification"]):
        header += [f"{name}, predicted", f"{name}, simulated"]
    caption = "Every point of the simulation, with one standard error."
    return Table("bagging_points", caption, header, [cells(row) for row in points], folded=True)


def _count(count: float) -> str:
    return "∞" if count == math.inf else f"{count:g}"


def _best(plan: Row, criterion: str, counts: Sequence[float]) -> tuple[float, float, float]:
    """Return the lowest error among the bagged options, as a change from ridge's, with c and M."""
    ridge = plan[plan_key(criterion)]
    return min(
        (plan[plan_key(criterion, c, count)] / ridge - 1, c, count)
        for c, count in itertools.product(PLAN_FRACTIONS, counts)
    )


def _verdict(plans: Sequence[Row]) -> str:
    def changes(counts: Sequence[float]) -> np.ndarray:
        return np.array([[_best(plan, aim, counts)[0] for aim in CRITERIA] for plan in plans])

    best = changes(PLAN_COUNTS)
    wins = int((best.min(axis=1) < -_WORTHWHILE).sum())
    verdict = (
        f"Bagging beats one tuned ridge fit on all rows, by {_WORTHWHILE:.0%} of its error or "
        f"more, at {wins} of the {len(plans)} settings of n/p and κ."
        if wins
        else f"Bagging does not beat one tuned ridge fit on all rows by even {_WORTHWHILE:.0%} of "
        "its error, at any n/p and κ of the grid."
    )
    miss, mse = best.min(axis=0)
    few_miss, few_mse = changes(PLAN_COUNTS[:1]).min(axis=0)
    return (
        f"{verdict} At best it changes misclassification by {miss:+z.2%} and squared error by "
        f"{mse:+z.2%}; with {PLAN_COUNTS[0]} fits, by {few_miss:+z.2%} and {few_mse:+z.2%}."
    )


def _setting(plan: Row) -> list[str]:
    return [f"{plan['n_over_p']:.3g}", f"{plan['kappa']:.3g}"]


def _plans_figure(plans: Sequence[Row]) -> Figure:
    canvas, all_axes = panels(2, size=(4.6, 3.0))
    for axes, criterion in zip(all_axes, CRITERIA, strict=True):
        axes.axhline(0, color=INK, linewidth=0.6)
        for plan, colour in zip(plans, itertools.cycle(PALETTE)):
            label = "n/p = {}, κ = {}".format(*_setting(plan))
            for count, style in ((PLAN_COUNTS[0], "-"), (math.inf, ":")):
                errors = [plan[plan_key(criterion, c, count)] for c in (*PLAN_FRACTIONS, 1)]
                excess = 100 * (np.array(errors) / errors[-1] - 1)
                name = label if style == "-" and axes is all_axes[0] else None
                axes.plot((*PLAN_FRACTIONS, 1), excess, f"o{style}", ms=3, color=colour, label=name)
        axes.set(title=_TITLES[criterion], xlabel="c", ylabel="Above one tuned ridge fit (%)")
    canvas.legend(loc="outside right center", fontsize=8)
    caption = (
        f"The predicted cost of bagging {PLAN_COUNTS[0]} fits (solid) and infinitely many "
        "(dotted), with λ tuned at every point. c = 1 is one ridge fit on all rows."
    )
    return Figure("bagging_plans", caption, canvas)


def _option(plan: Row, criterion: str, c: float, count: float) -> list[str]:
    key = plan_key(criterion, c, count)
    change = plan[key] / plan[plan_key(criterion)] - 1
    return [
        f"{c:g}",
        _count(count),
        f"{plan[f'{key}_lambda']:.2g}",
        f"{plan[key]:.4f}",
        f"{change:+z.2%}",
    ]


def _best_table(plans: Sequence[Row]) -> Table:
    rows = []
    for plan, criterion in itertools.product(plans, CRITERIA):
        change, c, count = _best(plan, criterion, PLAN_COUNTS)
        _, _, penalty, error, _ = _option(plan, criterion, 1, 1)
        advice = "bagging" if change < -_WORTHWHILE else "ridge"
        bagged = _option(plan, criterion, c, count)
        rows.append([*_setting(plan), _TITLES[criterion], penalty, error, *bagged, advice])
    header = ["n/p", "κ", "Aim", "Ridge λ", "Ridge error", "Best c", "Best M", "Best λ"]
    header += ["Bagged error", "Change", "Use"]
    caption = (
        "One tuned ridge fit on all rows, against the best bagging. For m rows of unit-variance "
        "columns, scikit-learn's C is 1/(λm)."
    )
    return Table("bagging_best", caption, header, rows)


def _options_table(plans: Sequence[Row]) -> Table:
    rows = [
        [*_setting(plan), _TITLES[criterion], *_option(plan, criterion, c, count)]
        for plan, criterion, c, count in itertools.product(
            plans, CRITERIA, PLAN_FRACTIONS, PLAN_COUNTS
        )
    ]
    header = ["n/p", "κ", "Aim", "c", "M", "Best λ", "Error", "Change from ridge"]
    caption = "The best λ for each share of the rows and number of fits."
    return Table("bagging_options", caption, header, rows, folded=True)
