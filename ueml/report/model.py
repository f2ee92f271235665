"""A table's profile, and its saved model: the curves of its predictions, and the coefficients."""

import numpy as np

from ueml.experiment.results import Row
from ueml.files import read_json
from ueml.report import wording
from ueml.report.blocks import Figure, Section, Table
from ueml.report.evidence import Evidence
from ueml.report.plots import colour
from ueml.report.style import INK, PALETTE, panels

_PLOTTED_COEFFICIENTS = 15
_LONGEST_LABEL = 34
_CALIBRATION_GROUPS = 10
_UNFOLDED_ROWS = 25


def profile_section(evidence: Evidence) -> Section:
    blocks: list[str | Table | Figure] = []
    for name in evidence.datasets:
        schema, facts = evidence.schemas[name], evidence.facts[name]
        text = (
            f"{evidence.title(name)} has {facts['rows']:,} labelled rows and "
            f"{len(schema['profile']):,} input{'s' * (len(schema['profile']) > 1)}. "
            f"The positive class is {schema['target']} = {schema['labels'][1]}, in "
            f"{wording.percent(facts['positives'] / facts['rows'])} of the rows."
        )
        if schema["unlabelled"]:
            text += f" Rows left out because they have no label: {schema['unlabelled']:,}."
        if facts.get("units", facts["rows"]) < facts["rows"]:
            text += f" Copies and groups stay together, which leaves {facts['units']:,} cases."
        blocks.append(" ".join([text, *schema["notes"]]))
        if schema["left_out"]:
            left_out = list(schema["left_out"].items())
            caption = f"Columns of {name} that were left out."
            blocks.append(
                Table(
                    f"{name}_left_out",
                    caption,
                    ["Column", "Reason"],
                    left_out,
                    len(left_out) > _UNFOLDED_ROWS,
                )
            )
        keys = ("name", "kind", "missing", "distinct", "summary")
        rows = [[column[key] for key in keys] for column in schema["profile"]]
        folded = len(evidence.datasets) > 1 or len(rows) > _UNFOLDED_ROWS
        header = ["Column", "Kind", "Missing", "Distinct", "Values"]
        blocks.append(Table(f"{name}_profile", f"The inputs of {name}.", header, rows, folded))
    return Section("The data", blocks)


def model_section(evidence: Evidence, name: str) -> Section:
    model, labels = evidence.models[name], evidence.schemas[name]["labels"]
    blocks: list[str | Table | Figure] = [
        f"models/{name}/ holds {model['method']}, fitted again with all {model['labelled_rows']:,} "
        f"labelled rows to draw on; it fitted {model['rows_fitted']:,}. It predicts {labels[1]} "
        f"from a probability of {model['threshold']:.4g}, and {labels[0]} below that.",
        _prediction_figure(evidence, name),
    ]
    if model["coefficients"]:
        blocks += _coefficients(name, model["coefficients"], labels[1])
    else:
        blocks.append("The table has too many encoded columns for coefficient intervals.")
    return Section(f"The model for {name}", blocks)


def _prediction_figure(evidence: Evidence, name: str) -> Figure:
    advice, facts = evidence.advice[name], evidence.facts[name]
    sizes = {row["method"]: row["sample_size"] for row in evidence.main_cells(name)}
    shown = {method: sizes[method] for method in ("iid", "markov", "full") if method in sizes}
    shown[advice["method"]] = advice["sample_size"]
    figure, (roc, precision, calibration) = panels(3, size=(3.4, 3.0))
    for axes in (roc, calibration):
        axes.plot([0, 1], [0, 1], ":", color="#888888", linewidth=1)
    precision.axhline(
        facts["positives"] / facts["rows"], linestyle=":", color="#888888", linewidth=1
    )
    for method, size in shown.items():
        bins = np.array(read_json(evidence.fits[f"{name}/{method}"] / "bins.json")[str(size)])
        mean, rows, positives = bins[np.argsort(-bins[:, 0], kind="stable")].T
        called, hits = np.cumsum(rows), np.cumsum(positives)
        style: Row = {"color": colour(evidence, method), "linewidth": 1.2}
        alarms = called - hits
        roc.plot(
            [0, *alarms / alarms[-1]],
            [0, *hits / hits[-1]],
            label=f"{method} ({wording.rows(size)})",
            **style,
        )
        precision.plot(hits / hits[-1], hits / called, **style)
        # Groups of equal width in probability show more than deciles do when one class is rare.
        group = np.minimum(mean * _CALIBRATION_GROUPS, _CALIBRATION_GROUPS - 1).astype(int)
        total, predicted, observed = (
            np.bincount(group, part) for part in (rows, rows * mean, positives)
        )
        filled = total >= 10
        calibration.plot(
            predicted[filled] / total[filled],
            observed[filled] / total[filled],
            "o-",
            markersize=3,
            **style,
        )
    roc.set(title="ROC", xlabel="false positive rate", ylabel="recall")
    precision.set(title="Precision and recall", xlabel="recall", ylabel="precision", ylim=(0, 1.03))
    calibration.set(
        title="Calibration", xlabel="predicted probability", ylabel="share of positives"
    )
    roc.legend(loc="lower right")
    caption = f"Predictions for the test rows of {evidence.title(name)}, pooled over the splits."
    return Figure(f"{name}_predictions", caption, figure)


def _coefficients(name: str, coefficients: list[Row], positive: str) -> list[Table | Figure]:
    top = coefficients[:_PLOTTED_COEFFICIENTS]
    figure, (axes,) = panels(size=(6.5, 0.9 + 0.2 * len(top)))
    axes.axvline(0, color=INK, linewidth=0.7)
    values, reach = ([row[key] for row in top] for key in ("standardised", "reach"))
    axes.errorbar(values, range(len(top)), xerr=reach, fmt="o", color=PALETTE[0], markersize=4)
    names = [row["name"] for row in top]
    axes.set_yticks(
        range(len(top)),
        [n if len(n) <= _LONGEST_LABEL else f"{n[: _LONGEST_LABEL - 1]}…" for n in names],
    )
    axes.set(
        ylim=(len(top) - 0.5, -0.5),
        xlabel="change in log-odds for one standard deviation, or for the level",
    )
    rows = [
        [
            row["name"],
            *(
                f"{(row['standardised'] + side * row['reach']) / row['scale']:.4g}"
                for side in (0, -1, 1)
            ),
        ]
        for row in coefficients
    ]
    return [
        Figure(
            f"{name}_coefficients",
            f"The {len(top)} clearest coefficients of the logistic regression on all real rows "
            f"(C = 1), with 95% intervals. Positive values favour {positive}. A level is compared "
            "with its category's commonest one. The intervals assume independent rows, so they are "
            "too narrow for copies, groups or a time series.",
            figure,
        ),
        Table(
            f"{name}_coefficients",
            f"All coefficients for {name}, in log-odds for one unit, with 95% intervals.",
            ["Input", "Coefficient", "From", "To"],
            rows,
            folded=True,
        ),
    ]
