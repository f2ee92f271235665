"""The answer in plain words: which method wins, by how much, and how sure that is."""

from ueml.experiment.methods import resolve_method
from ueml.experiment.metrics import METRICS
from ueml.experiment.results import Row
from ueml.report import wording
from ueml.report.evidence import Evidence

# With more data sets than this, the opening counts the wins and the details come later.
_MOST_IN_OPENING = 4


def opening(evidence: Evidence) -> list[str]:
    lines = [line for name in evidence.datasets for line in _cautions(evidence, name)]
    if len(evidence.datasets) <= _MOST_IN_OPENING:
        return [answer(evidence, name) for name in evidence.datasets] + lines
    return [line for name in evidence.references if (line := _tally(evidence, name))] + lines


def answer(evidence: Evidence, dataset: str) -> str:
    parts = [_recommendation(evidence, dataset)]
    if evidence.facts[dataset]["splits"] < 2:
        parts.append("One split cannot show that any difference is real: use more splits.")
    elif not evidence.advice[dataset]["beats_chance"]:
        parts.append("Do not rely on it: its AUC was not shown to be better than chance.")
    else:
        if reference := next((name for name in evidence.references if name != "full"), None):
            parts.append(_against(evidence, dataset, reference))
        parts.append(_enough(evidence, dataset))
    if period := evidence.facts[dataset].get("period"):
        parts.append(f"This covers the period from {period[0]} to {period[1]}.")
    return f"{evidence.title(dataset)}: " + " ".join(filter(None, parts))


def _recommendation(evidence: Evidence, dataset: str) -> str:
    advice, metric = evidence.advice[dataset], evidence.metric
    method, size = advice["method"], advice["sample_size"]
    chosen = f"{method} with {'a sample size of ' + format(size, ',') if size else 'all rows'}"
    score = f"{METRICS[metric]} is {wording.level(metric, advice['score'])}"
    if method == "full":
        rivals = len(evidence.cells(dataset)) > 1
        return (
            f"use full, the logistic regression on all rows. Its {score}"
            f"{', and no method was shown to beat it' * rivals}."
        )
    caveat = ", which is optimistic because it was picked as the best" * advice["optimistic"]
    if not advice["has_full"]:
        return f"{chosen} has the best mean. Its {score}{caveat}."
    return (
        f"use {chosen}. It beats the logistic regression on all rows by "
        f"{_margin(evidence, advice['against_full'])}. Its {score}{caveat}."
    )


def _margin(evidence: Evidence, test: Row) -> str:
    """Give a decided difference as the winner's lead."""
    metric = evidence.metric
    low, high = sorted(
        test[end] * (1 if test["difference"] > 0 else -1) for end in ("ci_low", "ci_high")
    )
    return (
        f"{wording.gap(metric, abs(test['difference']))} ({evidence.confidence} interval "
        f"{wording.number(metric, low)} to {wording.number(metric, high)}, "
        f"p = {wording.p_value(test['p_value'])})"
    )


def _against(evidence: Evidence, dataset: str, reference: str) -> str:
    tests, size = evidence.main_tests(dataset, reference), evidence.size(dataset)
    if not tests:
        return ""
    better = sorted(
        (t for t in tests if t["winner"] == t["method_a"]), key=lambda t: -abs(t["difference"])
    )
    worse = [test["method_a"] for test in tests if test["winner"] == reference]
    undecided = [test["method_a"] for test in tests if not test["winner"]]
    clauses = []
    if better:
        clauses.append(f"{better[0]['method_a']} is better by {_margin(evidence, better[0])}")
    for names, verdict in (
        ([t["method_a"] for t in better[1:]], "better too"),
        (worse, "worse"),
        (undecided, "undecided"),
    ):
        if names:
            clauses.append(
                f"{wording.listed(names)} {'is' if len(names) == 1 else 'are'} {verdict}"
            )
    return f"Against {reference}{f' at size {size:,}' * bool(size)}: {'; '.join(clauses)}."


def _enough(evidence: Evidence, dataset: str) -> str:
    advice = evidence.advice[dataset]
    if not advice["has_full"] or not evidence.size(dataset):
        return ""
    tolerance = wording.gap(evidence.metric, evidence.config["tolerance"])
    if not advice["enough"]:
        return f"No smaller sample was shown to come within {tolerance} of all rows."
    least = advice["enough"][0]
    text = (
        f"Fitting {least['rows_fitted']:,.0f} rows is enough for {least['method_a']} (sample size "
        f"{least['sample_size']:,}): with {evidence.confidence} confidence it is at "
        f"most {tolerance} worse than all rows."
    )
    uniform = {m["name"] for m in evidence.config["methods"] if resolve_method(m).is_handed_rows}
    if least["method_a"] in uniform:
        return text
    text += f" It reads {least['rows_read']:,.0f} rows to choose them."
    for test in advice["enough"]:
        if (method := test["method_a"]) in uniform:
            return f"{text} Of uniform rows, {test['rows_fitted']:,.0f} are enough for {method}."
    return text + " No uniform sample was shown to be enough." * bool(uniform)


def _tally(evidence: Evidence, reference: str) -> str:
    if not (records := evidence.records(reference)):
        return ""
    best = max(records, key=lambda method: records[method][0] - records[method][1])
    wins, losses, undecided = records[best]
    return (
        f"Against {reference}, {best} has the best record by {METRICS[evidence.metric]}: it wins "
        f"on {wins} of {wins + losses + undecided} data sets, loses on {losses}, and is undecided "
        f"on {undecided}."
    )


def _cautions(evidence: Evidence, dataset: str) -> list[str]:
    lines = [
        f"Check {dataset}: the column {column!r} alone predicts the label almost perfectly "
        f"({accuracy:.1%} balanced accuracy). If it is not known at prediction time, it is a leak: "
        "list it under drop, and run again."
        for column, accuracy in evidence.schemas[dataset]["suspected_leaks"].items()
    ]
    if evidence.facts[dataset]["leaky"]:
        lines.append(
            f"Every result on {dataset} is leaky: SMOTE ran before the split, so test rows are "
            "partly synthetic and shaped the training rows."
        )
    return lines
