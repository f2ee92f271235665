"""From scores to summaries, tests and a recommendation."""

from itertools import combinations

import numpy as np

from ueml.experiment.methods import ALL_ROWS
from ueml.experiment.metrics import METRICS, loss_sign
from ueml.experiment.results import DatasetScores, Row
from ueml.experiment.statistics import corrected_t_test, holm, signed_rank_test


def summarise(scores: DatasetScores, alpha: float) -> list[Row]:
    """Return each method and size's means, deviations over all fits, and corrected intervals."""
    rows = []
    for (method, size), fits in scores.cells.items():
        row = {"dataset": scores.name, "method": method, "sample_size": size, "fits": len(fits)}
        for name in (*METRICS, "rows_fitted", "rows_read", "fit_seconds"):
            values = scores.matrix(method, size, name)
            row[f"{name}_mean"] = float(values.mean())
            row[f"{name}_std"] = float(values.std(ddof=1)) if values.size > 1 else None
            if name in METRICS:
                estimate = corrected_t_test(values.mean(axis=1), scores.ratio, alpha)
                row[f"{name}_ci_low"], row[f"{name}_ci_high"] = estimate.low, estimate.high
                row[f"{name}_margin_to_full"] = _margin_to_full(scores, values, name, alpha)
        rows.append(
            row
            | {
                "capped": any(fit["capped"] for fit in fits),
                "leaky": scores.leaky,
                "warnings": sum(bool(fit["warning"]) for fit in fits),
            }
        )
    return rows


def _margin_to_full(
    scores: DatasetScores, values: np.ndarray, metric: str, alpha: float
) -> float | None:
    """Return half the interval of the paired difference, which leaves out each split's luck."""
    if ("full", ALL_ROWS) not in scores.cells:
        return None
    differences = values - scores.matrix("full", ALL_ROWS, metric)
    gap = corrected_t_test(differences.mean(axis=1), scores.ratio, alpha)
    return None if gap.high is None else gap.high - gap.mean


def compare_pair(differences: np.ndarray, ratio: float, alpha: float) -> Row:
    """Run both tests on differences laid out as splits × seeds."""
    estimate = corrected_t_test(differences.mean(axis=1), ratio, alpha)
    ranks = signed_rank_test(differences)
    return {
        "difference": estimate.mean,
        "ci_low": estimate.low,
        "ci_high": estimate.high,
        "wilcoxon_statistic": ranks.statistic,
        "wilcoxon_p": ranks.p_value,
        "wilcoxon_method": ranks.method,
        "wilcoxon_sign": ranks.direction,
        "p_unadjusted": estimate.p_value,
    }


def decide_family(family: list[Row], alpha: float) -> list[int]:
    """Add Holm's `p_value` to each test, and return the sign of each difference that is real."""
    for test, p in zip(family, holm([test["p_unadjusted"] for test in family]), strict=True):
        test["p_value"] = p
    return [
        int(np.sign(test["difference"]))
        if test["p_value"] is not None and test["p_value"] < alpha
        else 0
        for test in family
    ]


def compare(scores: DatasetScores, metric: str, references: list[str], alpha: float) -> list[Row]:
    """Test every method against each reference, at each size. Differences are a minus b."""
    tests = []
    for size in scores.sizes:
        methods = scores.methods_at(size)
        values = {method: scores.matrix(method, size, metric) for method in methods}
        families = [[(a, b) for a in methods if a != b] for b in references if b in methods]
        for pairs in families or [[(a, b) for b, a in combinations(methods, 2)]]:
            family = [
                {"dataset": scores.name, "sample_size": size, "method_a": a, "method_b": b}
                | {"metric": metric, **compare_pair(values[a] - values[b], scores.ratio, alpha)}
                for a, b in pairs
            ]
            for test, sign in zip(family, decide_family(family, alpha), strict=True):
                winners = {-1: test["method_a"], 0: None, 1: test["method_b"]}
                tests.append(
                    test | {"winner": winners[sign * loss_sign(metric)], "leaky": scores.leaky}
                )
    return tests


def recommend(scores: DatasetScores, metric: str, alpha: float, tolerance: float) -> Row:
    """Recommend `full`, unless a method beats it after Holm; without `full`, the best mean.

    A method that is picked for its score has an optimistic score. `enough` lists the samples
    whose whole interval lies within `tolerance` of `full`, with the fewest rows fitted first.
    """
    means = {cell: float(scores.matrix(*cell, metric).mean()) for cell in scores.cells}
    rows_fitted = {cell: float(scores.matrix(*cell, "rows_fitted").mean()) for cell in means}
    has_full = ("full", ALL_ROWS) in scores.cells
    against_full: dict[tuple[str, int], Row] = {}
    tests = compare(scores, metric, ["full"], alpha) if has_full else []
    # A method that fits all rows is tested at every size, in families that differ.
    for test in sorted(tests, key=lambda test: test["p_value"] or 0):
        cell = test["method_a"], test["sample_size"]
        against_full.setdefault(cell if cell in means else (cell[0], ALL_ROWS), test)
    winners = [cell for cell, test in against_full.items() if test["winner"] == cell[0]]
    candidates = (winners or [("full", ALL_ROWS)]) if has_full else list(means)
    best = min(candidates, key=lambda cell: loss_sign(metric) * means[cell])
    close = [
        test
        | {
            "rows_fitted": rows_fitted[cell],
            "rows_read": float(scores.matrix(*cell, "rows_read").mean()),
        }
        for cell, test in against_full.items()
        if cell[1] != ALL_ROWS
        # Scores that tie in every split give an interval of no width, which bounds nothing.
        and test["ci_low"] != test["ci_high"]
        and max(loss_sign(metric) * test[end] for end in ("ci_low", "ci_high")) <= tolerance
        and rows_fitted[cell] < rows_fitted["full", ALL_ROWS]
    ]
    skill = corrected_t_test(scores.matrix(*best, "auc").mean(axis=1) - 0.5, scores.ratio, alpha)
    return {
        "dataset": scores.name,
        "beats_chance": skill.low is not None and skill.low > 0,
        "method": best[0],
        "sample_size": best[1],
        "score": means[best],
        "optimistic": best[0] != "full" and len(means) > 1,
        "has_full": has_full,
        "against_full": against_full.get(best),
        "enough": sorted(close, key=lambda test: test["rows_fitted"]),
    }
