"""The section that ranks the methods across data sets."""

import pandas as pd
from scikit_posthocs import critical_difference_diagram

from ueml.experiment.metrics import METRICS
from ueml.experiment.results import Row
from ueml.report import wording
from ueml.report.blocks import Figure, Section, Table
from ueml.report.style import INK, panels


def section(result: Row) -> Section:
    ranks, metric, alpha = result["mean_ranks"], result["metric"], result["alpha"]
    order = sorted(ranks, key=ranks.get)
    nemenyi = pd.DataFrame(result["nemenyi"], index=list(ranks), columns=list(ranks))
    differ = result["friedman_p"] < alpha
    headline = (
        f"Across {len(result['means'])} data sets, {order[0]} has the best mean rank by "
        f"{METRICS[metric]}: {ranks[order[0]]:.1f} among {len(ranks)} methods. Friedman's test "
        f"{'finds' if differ else 'does not find'} that the methods differ "
        f"(p = {wording.p_value(result['friedman_p'])})."
    )
    if differ:
        beaten = [method for method in order if nemenyi.loc[order[0], method] < alpha]
        headline += (
            f" Nemenyi's test separates it from {wording.listed(beaten or ['no other method'])}."
        )
    figure, (axes,) = panels(size=(8, 1 + 0.22 * len(ranks)))
    critical_difference_diagram(
        ranks,
        nemenyi,
        alpha=alpha,
        ax=axes,
        label_fmt_left="{label} ({rank:.1f}) ",
        label_fmt_right=" ({rank:.1f}) {label}",
        color_palette=dict.fromkeys(ranks, INK),
        elbow_props={"linewidth": 0.8},
    )
    diagram = Figure(
        "critical_difference",
        f"Mean ranks at sample size {wording.rows(result['size'])}. A bar joins methods that "
        "Nemenyi's test cannot tell apart; the critical difference is "
        f"{result['critical_difference']:.1f}.",
        figure,
    )
    place = {method: index for index, method in enumerate(ranks)}
    table = Table(
        "ranks",
        f"Mean rank, and mean {METRICS[metric]}{wording.unit(metric)} on each data set.",
        ["Method", "Mean rank", *result["means"]],
        [
            [
                method,
                f"{ranks[method]:.2f}",
                *(
                    wording.number(metric, means[place[method]])
                    for means in result["means"].values()
                ),
            ]
            for method in order
        ],
    )
    return Section("Across the data sets", [diagram, table], [headline])
