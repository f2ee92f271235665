"""The section on which rows the chain picks, and how it mixes."""

from typing import Any

import numpy as np

from ueml.report.blocks import Figure, Section, Table
from ueml.report.style import INK, PALETTE, log_axis, panels

Results = dict[str, dict[str, Any]]

# Standard errors from one half before a share counts as a lean; strict, as data sets are many.
_CLEAR = 3


def section(results: Results) -> Section:
    """Build the section from `study_chain`'s result for each data set."""
    return Section(
        "Which rows the Markov chain picks",
        [
            *_what_the_margins_show(results),
            _margin_figure(results),
            _margin_table(results),
            _how_it_mixes(results),
            _mixing_figure(results),
            _diagnostics_table(results),
        ],
    )


def _leans(results: Results, key: str) -> str:
    """Say on which data sets the share `key` of near rows is above, below or about one half."""
    groups: dict[str, list[str]] = {
        "nearer to the boundary": [],
        "farther from the boundary": [],
        "neither clearly nearer nor farther": [],
    }
    nearer, farther, neither = groups.values()
    for name, result in results.items():
        lean = (result["distance"][key] - 0.5) / result["distance"]["near_se"]
        (nearer if lean > _CLEAR else farther if lean < -_CLEAR else neither).append(name)
    return "; ".join(f"{words} on {', '.join(names)}" for words, names in groups.items() if names)


def _span(values: list[float], form: str) -> str:
    low, high = format(min(values), form), format(max(values), form)
    return low if low == high else f"{low} to {high}"


def _what_the_margins_show(results: Results) -> list[str]:
    chosen, table = (
        [result["margins"][group]["wrong"] for result in results.values()]
        for group in ("chosen", "all")
    )
    fewer = sum(a < b for a, b in zip(chosen, table, strict=True))
    return [
        "Section 4.3 of the paper says that the chain picks rows near the decision boundary. "
        f"Against all rows, the chosen ones lie {_leans(results, 'near')}. The equal class quotas "
        "can cause such a shift by themselves. Against their own class, the chosen rows lie "
        f"{_leans(results, 'near_within_class')}.",
        f"The fit that steers the chain misclassifies {_span(chosen, '.1%')} of the chosen rows "
        f"and {_span(table, '.1%')} of all rows. The sample has a smaller share of such rows than "
        f"the table on {fewer} of {len(results)} data sets; where it does, the classes look easier "
        "to separate than they are.",
    ]


def _margin_figure(results: Results) -> Figure:
    figure, axes = panels(len(results), size=(3.4, 2.4))
    for panel, (name, result) in zip(axes, results.items(), strict=True):
        margins = result["margins"]
        edges = margins["edges"]
        panel.stairs(margins["all"]["shares"], edges, fill=True, color="#CCCCCC", label="all rows")
        panel.stairs(margins["chosen"]["shares"], edges, color=PALETTE[1], lw=1.5, label="chosen")
        panel.axvline(0, color=INK, lw=0.8, ls=":")
        panel.set(title=name, xlabel="margin y·f(x)", ylabel="share of rows")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return Figure(
        "chain_margins",
        "Margins of the last round's sample and of all training rows, under the fit that steered "
        "that round. The dotted line is the boundary: rows to its left are misclassified. The "
        "table's outermost 1% is not drawn.",
        figure,
    )


def _margin_table(results: Results) -> Table:
    header = [
        *("Data set", "Median distance, all", "Median distance, chosen"),
        *("Chosen in the nearer half", "The same, within class"),
        *("Misclassified, all", "Misclassified, chosen"),
    ]
    rows = [
        [
            name,
            *(f"{result['margins'][group]['median_distance']:.2f}" for group in ("all", "chosen")),
            *(f"{result['distance'][key]:.1%}" for key in ("near", "near_within_class")),
            *(f"{result['margins'][group]['wrong']:.1%}" for group in ("all", "chosen")),
        ]
        for name, result in results.items()
    ]
    caption = (
        "Distance from the boundary is |f(x)|, in log-odds. A uniform sample has 50% of its rows "
        "in the half of the table that is nearer to the boundary."
    )
    return Table("chain_margins", caption, header, rows)


def _how_it_mixes(results: Results) -> str:
    rounds = [result["diagnostics"] for result in results.values()]
    text = (
        f"The chain accepts {_span([one['acceptance_rate'] for one in rounds], '.0%')} of its "
        "candidates. For estimating the mean margin, its sample is worth "
        f"{_span([one['effective_size'] / one['n_rows'] for one in rounds], '.0%')} of as many "
        "independent draws from the same law."
    )
    exact = [result["exact"] for result in results.values() if result["exact"]]
    if exact:
        text += (
            " On a small subsample the transition matrix is known exactly. Its Doeblin constant is "
            f"{_span([one['doeblin'] for one in exact], '.2g')}, and any value above 0 makes the "
            "chain uniformly ergodic. The law that its sample settles to lies "
            f"{_span([one['law_distance'] for one in exact], '.2f')} from the table's own in total "
            "variation, before the quotas."
        )
    return text


def _mixing_figure(results: Results) -> Figure:
    figure, (deciles, lags, decay) = panels(3, size=(3.4, 3.1))
    for result in results.values():
        (line,) = deciles.plot(range(1, 11), result["distance"]["deciles"], marker=".")
        correlations = result["diagnostics"]["autocorrelation"][1:]
        lags.plot(range(1, len(correlations) + 1), correlations, marker=".")
        if result["exact"]:
            distances = result["exact"]["total_variation"]
            decay.plot(np.arange(len(distances)) + 1, distances, color=line.get_color())
    figure.legend(list(lags.lines), list(results), loc="outside upper center", ncols=5)
    deciles.axhline(0.1, color=INK, lw=0.8, ls=":")
    deciles.set(xlabel="tenth of the table, nearest first", ylabel="share of chosen rows")
    lags.axhline(0, color=INK, lw=0.8, ls=":")
    lags.set(xlabel="lag, in chosen rows", ylabel="autocorrelation of the margin")
    log_axis(decay, "y")
    decay.set(xlabel="draws", ylabel="total variation", ylim=(1e-4, 1))
    return Figure(
        "chain_mixing",
        "Left: where the chosen rows lie by distance from the boundary; a uniform sample would "
        "follow the dotted line. Middle: dependence along the sample. Right: the exact decay of "
        "(2.8) from the worst start, on a subsample; a straight line is geometric decay.",
        figure,
    )


def _diagnostics_table(results: Results) -> Table:
    header = [
        *("Data set", "Rows", "Distinct rows", "Draws", "Accepted", "Effective size"),
        *("Doeblin constant", "Draws to mix"),
    ]
    rows = []
    for name, result in results.items():
        one, exact = result["diagnostics"], result["exact"]
        row = [name, *(round(one[key]) for key in ("n_rows", "n_distinct", "n_draws"))]
        row += [f"{one['acceptance_rate']:.1%}", round(one["effective_size"]), "", ""]
        if exact:
            draws = exact["mixing_draws"] or f"over {len(exact['total_variation'])}"
            row[-2:] = [f"{exact['doeblin']:.2g}", draws]
        rows.append(row)
    caption = (
        "Means for the last round over several fits. The last two columns are exact on a "
        "subsample: the one-step Doeblin constant, and the draws until the total variation from "
        "the worst start is below 0.01."
    )
    return Table("chain_diagnostics", caption, header, rows)
