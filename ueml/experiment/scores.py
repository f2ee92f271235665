"""The one evaluator. Every method is scored here, at the same thresholds."""

import numpy as np

_CURVE_QUANTILES = np.linspace(0, 1, 33)


def evaluate(log_odds: np.ndarray, y: np.ndarray, share: float) -> dict[str, float]:
    """Score test rows; `share` is the positive share of the real training rows.

    Precision, recall and F1 come at both thresholds, so that a change of `metric` refits nothing.
    """
    if not np.isfinite(log_odds).all():
        raise ValueError("The fitted model gave predictions that are not finite.")
    positive, negative = np.sort(log_odds[y == 1]), np.sort(log_odds[y == 0])
    below = sum(np.searchsorted(negative, positive, side).sum() for side in ("left", "right"))
    losses = np.logaddexp(0, -positive).sum() + np.logaddexp(0, negative).sum()
    scores = {"auc": below / (2 * len(positive) * len(negative)), "log_loss": losses / len(y)}
    for name, cut in (("half", 0.0), ("share", np.log(share / (1 - share)))):
        misses = int(np.searchsorted(positive, cut))
        hits = len(positive) - misses
        alarms = len(negative) - int(np.searchsorted(negative, cut))
        if name == "half":
            scores["error"] = (misses + alarms) / len(y)
        else:
            scores["balanced_error"] = (misses / len(positive) + alarms / len(negative)) / 2
        scores[f"precision_at_{name}"] = hits / max(hits + alarms, 1)
        scores[f"recall_at_{name}"] = hits / len(positive)
        scores[f"f1_at_{name}"] = 2 * hits / (2 * hits + alarms + misses)
    return {name: float(value) for name, value in scores.items()}


def sparsity(coef: np.ndarray) -> float | None:
    """Return Hoyer's measure: 0 when all coefficients are equally large, 1 when one alone is."""
    root = np.sqrt(len(coef))
    if len(coef) < 2 or not coef.any():
        return None
    return float((root - np.abs(coef).sum() / np.linalg.norm(coef)) / (root - 1))


def prediction_bins(log_odds: np.ndarray, y: np.ndarray) -> list[list[float]]:
    """Summarise predictions as [mean probability, rows, positives], enough to draw the curves.

    Bins follow the positives as well as all rows, so that a rare class keeps its detail.
    """
    edges = np.unique(
        [
            np.quantile(part, _CURVE_QUANTILES, method="lower")
            for part in (log_odds, log_odds[y == 1])
        ]
    )
    bins = np.searchsorted(edges, log_odds, "right") - 1
    rows = np.bincount(bins)
    mean = np.bincount(bins, np.exp(-np.logaddexp(0, -log_odds))) / rows
    positives = np.bincount(bins, y).astype(int)
    return [
        list(entry) for entry in zip(mean.tolist(), rows.tolist(), positives.tolist(), strict=True)
    ]
