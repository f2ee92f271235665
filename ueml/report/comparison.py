"""The comparison's sections: the verdicts, the scores and tests behind them, and the protocol."""

from ueml.data.catalogue import CATALOGUE
from ueml.experiment.methods import Method, resolve_method
from ueml.experiment.metrics import METRICS, loss_sign, threshold_kind
from ueml.report import wording
from ueml.report.answer import answer, opening
from ueml.report.blocks import Figure, Section, Table
from ueml.report.evidence import Evidence
from ueml.report.model import model_section, profile_section
from ueml.report.plots import difference_figure, learning_curves


def comparison_sections(evidence: Evidence) -> list[Section]:
    headlines = opening(evidence)
    answers = [answer(evidence, name) for name in evidence.datasets]
    blocks: list[str | Table | Figure] = [line for line in answers if line not in headlines]
    blocks.append(_overview(evidence))
    if len(evidence.datasets) > 1 and evidence.references:
        blocks.append(_records(evidence))
    blocks += filter(None, (difference_figure(evidence, name) for name in evidence.references))
    blocks += [*learning_curves(evidence), _scores(evidence), _tests(evidence)]
    modelled = [name for name in evidence.datasets if name in evidence.models]
    return [
        profile_section(evidence),
        Section("Which rows to train on", blocks, headlines),
        *(model_section(evidence, name) for name in modelled),
        _protocol(evidence),
    ]


def _mean_and_spread(row: dict[str, float], metric: str) -> str:
    parts = (wording.number(metric, row[f"{metric}_{kind}"]) for kind in ("mean", "std"))
    return " ± ".join(filter(None, parts))


def _overview(evidence: Evidence) -> Table:
    metric = evidence.metric
    cells = {
        name: {row["method"]: row for row in evidence.main_cells(name)}
        for name in evidence.datasets
    }
    methods = [
        method for method in evidence.methods if any(method in found for found in cells.values())
    ]
    return Table(
        "overview",
        f"Test {METRICS[metric]}{wording.unit(metric)}: mean ± standard deviation over all fits. "
        f"{'Lower' if loss_sign(metric) > 0 else 'Higher'} is better.",
        ["Data set", "Size", *methods],
        [
            [evidence.title(name), wording.rows(evidence.size(name))]
            + [
                _mean_and_spread(found[method], metric) if method in found else ""
                for method in methods
            ]
            for name, found in cells.items()
        ],
    )


def _records(evidence: Evidence) -> Table:
    records = [evidence.records(reference) for reference in evidence.references]
    return Table(
        "records",
        "Data sets won / lost / undecided, at the sizes above.",
        ["Method", *(f"Against {reference}" for reference in evidence.references)],
        [
            [method, *(" / ".join(map(str, found.get(method, []))) for found in records)]
            for method in evidence.methods
            if any(method in found for found in records)
        ],
    )


def _scores(evidence: Evidence) -> Table:
    return Table(
        "scores",
        "Every score, as mean ± standard deviation over all fits.",
        [
            "Data set",
            "Method",
            "Size",
            "Rows fitted",
            *(title + wording.unit(key) for key, title in METRICS.items()),
            "Fit (ms)",
        ],
        [
            [
                evidence.title(row["dataset"]),
                row["method"],
                wording.rows(row["sample_size"]),
                f"{row['rows_fitted_mean']:,.0f}",
                *(_mean_and_spread(row, metric) for metric in METRICS),
                f"{1000 * row['fit_seconds_mean']:,.1f}",
            ]
            for row in evidence.summary
        ],
        folded=True,
    )


def _tests(evidence: Evidence) -> Table:
    metric = evidence.metric
    return Table(
        "tests",
        f"Every test of {METRICS[metric]}{wording.unit(metric)}, as method minus reference. "
        "The winner comes from the corrected t-test after Holm, never from Wilcoxon's test.",
        [
            "Data set",
            "Size",
            "Method",
            "Reference",
            "Difference",
            "From",
            "To",
            "Wilcoxon W",
            "Wilcoxon p",
            "Corrected p",
            "Winner",
        ],
        [
            [
                evidence.title(test["dataset"]),
                wording.rows(test["sample_size"]),
                test["method_a"],
                test["method_b"],
                *(wording.number(metric, test[key]) for key in ("difference", "ci_low", "ci_high")),
                f"{test['wilcoxon_statistic']:g}",
                *(wording.p_value(test[key]) for key in ("wilcoxon_p", "p_value")),
                test["winner"] or "undecided",
            ]
            for test in evidence.tests
        ],
        folded=True,
    )


def _protocol(evidence: Evidence) -> Section:
    config = evidence.config
    cut = (
        "the positive share of the real training rows"
        if threshold_kind(evidence.metric) == "share"
        else "0.5"
    )
    blocks: list[str | Table | Figure] = [
        "Seeds are averaged within each split. Splits share rows, so the t-test over them has "
        "Nadeau and Bengio's correction, and Holm's correction covers all methods against one "
        f"reference on one data set and size, at level {config['alpha']:g}. Intervals are for one "
        "comparison each, so one may exclude zero while the verdict stays undecided. Undecided "
        "never means equal. Wilcoxon's test treats all fits as independent, and so finds winners "
        "among equal methods; it is given because the Markov sampling paper uses it.",
        "All methods are scored at the same thresholds. Error cuts the probability at 0.5, and "
        "balanced error at the positive share of the real training rows. Predictions, precision, "
        f"recall and F1 cut it at {cut}. "
        + (
            "Probabilities are calibrated to the real class share."
            if config["calibrate"]
            else "Unlike the default, probabilities are not calibrated: "
            "each method decides as it was fitted."
        ),
        _splits(evidence),
    ]
    if any(dataset["duplicates"] == "split" for dataset in config["datasets"]):
        blocks.append(
            "Unlike the default, copies of a row may fall on both sides of a split where the table "
            "says so. That flatters methods that can memorise rows."
        )
    for key, text in (
        ("capped", "Samples were capped at the training rows, and keep their size as a label, for"),
        ("warnings", "Some fits gave a warning, which scores.csv quotes, for"),
    ):
        where = [
            f"{name} ({', '.join(methods)})"
            for name in evidence.datasets
            if (
                methods := list(
                    dict.fromkeys(row["method"] for row in evidence.cells(name) if row[key])
                )
            )
        ]
        if where:
            blocks.append(f"{text} {wording.listed(where)}.")
    blocks.append(
        Table(
            "methods",
            "The methods. N is the sample size.",
            ["Method", "What it fits", "Arguments"],
            [
                [
                    method["name"],
                    _describe(resolve_method(method)),
                    ", ".join(f"{key}={value}" for key, value in method["params"].items()),
                ]
                for method in config["methods"]
            ],
        )
    )
    sources = [CATALOGUE[d.get("source", d["name"])] for d in config["datasets"] if "path" not in d]
    if sources:
        credits = [[entry.title, entry.credit, entry.licence] for entry in sources]
        blocks.append(
            Table(
                "credits",
                "Sources of the data.",
                ["Data", "Credit", "Licence"],
                credits,
                folded=True,
            )
        )
    return Section("How this was measured", blocks)


def _describe(method: Method) -> str:
    if not method.is_baseline:
        return method.summary
    twin = "iid_equal" if method.rows == "equal" else "iid"
    return f"{method.summary or method.estimator} on the rows of {twin}"


def _splits(evidence: Evidence) -> Table:
    rows = []
    for dataset in evidence.config["datasets"]:
        if (name := dataset["name"]) in evidence.datasets:
            facts = evidence.facts[name]
            copies = {"together": ", copies together", "split": ", copies apart"}[
                dataset["duplicates"]
            ]
            rows.append(
                [
                    evidence.title(name),
                    f"{facts['splits']} by {facts['by']}{copies * (facts['by'] != 'time')}",
                    *(f"{facts[key]:,.0f}" for key in ("train_rows", "test_rows")),
                    wording.percent(facts["train_positives"] / facts["train_rows"]),
                    dataset["smote"].replace("_", " "),
                ]
            )
    header = ["Data set", "Splits", "Training rows", "Test rows", "Positive share", "SMOTE"]
    return Table("splits", "The splits, with their mean sizes.", header, rows)
