"""The section that sets measured excess risk beside Theorems 1 and 2."""

from typing import Any

from ueml.report.blocks import Figure, Section, Table
from ueml.report.style import INK, PALETTE, log_axis, panels

_NAMES = {
    "iid": "iid",
    "markov_raw": "Markov, the paper's fit",
    "markov": "Markov, calibrated",
    "iid_equal": "iid, 3m rows",
}
_RISKS = {"loss": "excess log-loss", "error": "excess misclassification"}


def section(result: dict[str, Any]) -> Section:
    """Build the section from `measure_excess_risk`'s result."""
    setting = (
        f"The true log-odds are linear in {result['inputs']} inputs, uniform on a cube, so the "
        "Bayes rule is known and the excess risk over it can be measured. For such a problem "
        "Theorem 2 promises a slope as close to −1 as one likes on these logarithmic axes."
    )
    return Section(
        "Excess risk against the paper's bound",
        [
            setting,
            _figure(result),
            *(_slopes(name, problem) for name, problem in result["problems"].items()),
            _table(result),
            _vacuity(result),
            _assumptions(result),
        ],
    )


def _slopes(name: str, problem: dict[str, Any]) -> str:
    methods = problem["methods"]
    slope = {method: f"{risks['loss']['slope']:.2f}" for method, risks in methods.items()}
    equal = methods["markov"]["loss"]["mean"][-1] / methods["iid_equal"]["loss"]["mean"][-1]
    loss, error = (
        methods["markov_raw"][risk]["mean"][-1] / methods["iid"][risk]["mean"][-1]
        for risk in _RISKS
    )
    return (
        f"With {name} ({problem['positive_share']:.0%} positive) the excess log-loss has slope "
        f"{slope['iid']} for iid rows, {slope['markov_raw']} for the paper's Markov fit and "
        f"{slope['markov']} once that is calibrated. At the largest size the paper's fit has "
        f"{loss:,.1f} times the excess log-loss of iid rows, and {error:,.1f} times their excess "
        f"misclassification. The calibrated fit has {equal:,.1f} times the excess log-loss of 3m "
        "iid rows, which is as many as it fits in all."
    )


def _vacuity(result: dict[str, Any]) -> str:
    problems = result["problems"].values()
    verdicts = [
        bound >= problem["trivial_loss"]
        for problem in problems
        for curve in problem["bounds"].values()
        for bound in curve["loss"]
    ]
    extent = "every size" if all(verdicts) else "the smaller sizes" if any(verdicts) else "no size"
    iid, markov = (
        min(problem["bounds"][name]["useful_from"] for problem in problems)
        for name in ("iid", "markov")
    )
    return (
        f"Theorem 1 is vacuous at {extent} measured: it says something only below the excess "
        "log-loss of always answering one half. Even with constants chosen in its favour, that "
        f"takes at least {_rounded(iid)} iid rows, or {_rounded(markov)} rows of the chain. "
        "Dependence can only raise the bound, so it never predicts a gain from Markov sampling."
    )


def _rounded(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.0f}"


def _assumptions(result: dict[str, Any]) -> str:
    distances = " and ".join(
        f"{problem['law_distance']:.2f} with {name}" for name, problem in result["problems"].items()
    )
    return (
        "The theorems' assumptions fail for the paper's own chain. They bound the risk under the "
        "chain's stationary law, but test rows follow the data's law. The total variation between "
        f"the two is {distances}, and more rows do not shrink it. The class quotas also make the "
        "sample depend on its whole past, so it is no longer a Markov chain on rows. And (3.1), "
        "which turns excess log-loss into excess misclassification, is false for the logistic "
        "loss: the valid form takes a square root, which halves Theorem 2's exponent."
    )


def _figure(result: dict[str, Any]) -> Figure:
    sizes = result["sizes"]
    figure, axes = panels(2 * len(result["problems"]), columns=2, size=(4.4, 3.0))
    for row, (name, problem) in enumerate(result["problems"].items()):
        for panel, (risk, label) in zip(axes[2 * row :], _RISKS.items(), strict=False):
            for method, risks in problem["methods"].items():
                curve = risks[risk]
                panel.errorbar(sizes, curve["mean"], curve["se"], marker=".", label=_NAMES[method])
            log_axis(panel, "x")
            log_axis(panel, "y")
            panel.set(title=name.capitalize(), xlabel="sample size m", ylabel=label, xticks=sizes)
        losses = axes[2 * row]
        for colour, (rows, bound) in zip(PALETTE, problem["bounds"].items(), strict=False):
            label = f"Theorem 1, {'iid' if rows == 'iid' else 'Markov'}"
            losses.plot(sizes, bound["loss"], ls="--", color=colour, label=label)
        losses.axhline(problem["trivial_loss"], color=INK, lw=0.8, ls=":", label="always one half")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    caption = (
        f"Mean excess risk over {result['repeats']} tables, ± one standard error. The bound holds "
        f"with probability {1 - result['delta']:.0%}. A Markov fit also uses a pilot and an "
        "earlier round, each of m rows."
    )
    return Figure("excess_risk", caption, figure)


def _table(result: dict[str, Any]) -> Table:
    largest = f"at m = {result['sizes'][-1]:,}"
    header = ["Problem", "Sample", "Slope, log-loss", "Slope, error"]
    header += [f"Excess log-loss {largest}", f"Excess error {largest}"]
    rows = [
        [
            name,
            _NAMES[method],
            *(f"{risks[risk]['slope']:.2f} ± {risks[risk]['slope_se']:.2f}" for risk in _RISKS),
            *(f"{risks[risk]['mean'][-1]:.5f}" for risk in _RISKS),
        ]
        for name, problem in result["problems"].items()
        for method, risks in problem["methods"].items()
    ]
    caption = "Fitted slopes of log excess risk against log m, ± one standard error."
    return Table("excess_risk", caption, header, rows)
