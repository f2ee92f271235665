"""The Copper ETF example of *Scala for Machine Learning*, and whether it predicts anything."""

import csv
import datetime
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit
from scipy.stats import binom, binomtest, fisher_exact
from sklearn.exceptions import ConvergenceWarning

from ueml.errors import UserError
from ueml.estimators.least_squares import LeastSquaresLogisticRegression
from ueml.solvers.newton import fit_newton

MODELS = ("least_squares", "maximum_likelihood", "majority")
# As the book prints them; the weights are for the intercept, volatility and volume.
BOOK_WEIGHTS = (-0.124, 0.453, -0.121)
BOOK = {"rms": 0.497, "right": 78, "days": 121}
BOOK_LONG_ONLY = {"right": 58, "days": 64}
ALPHA = 0.05
LEAST_DAYS = 30


def run_copper(
    prices_csv: Path, rise_threshold: float = 0.0, folds: int = 5, margin: float = 0.01
) -> dict[str, Any]:
    """Fit the book's model, then validate it by K folds and by walking forward.

    A day is a rise if the next adjusted close is higher by more than `rise_threshold`, in the
    prices' own currency. A model calls a rise where its probability exceeds 0.5 + `margin`.
    """
    dates, prices, features = _read(prices_csv)
    # Rounding keeps a rise of exactly the threshold from passing by float noise.
    y = np.diff(prices).round(10) > rise_threshold
    days = len(y)
    if y.all() or not y.any():
        raise UserError(
            f"copper: with rise_threshold {rise_threshold}, {y.sum()} of {days} days rise. "
            "A fit needs both kinds of day: move the threshold towards 0."
        )
    if not 2 <= folds <= days:
        raise UserError(f"copper: folds must be from 2 to {days}, the number of days; got {folds}.")
    if not abs(margin) < 0.5:
        raise UserError(f"copper: margin must lie between -0.5 and 0.5; got {margin}.")

    # The book scales by all the days, the unlabelled last one included.
    design = _design(features, features)[:-1]
    weights, unfinished = _fit(design, y)
    weights["book_weights"] = np.array(BOOK_WEIGHTS)
    fitted = {name: expit(design @ values) for name, values in weights.items()}
    calls = {"training": {name: _calls(name, p, margin) for name, p in fitted.items()}}
    outcomes = {"training": y, "k_fold": y, "walk_forward": y[days // 3 :]}

    every = np.arange(days)
    splits = {
        "k_fold": [(np.setdiff1d(every, test), test) for test in np.array_split(every, folds)],
        # At the close of day t, the labels of all earlier days are known.
        "walk_forward": [(every[:day], every[day : day + 1]) for day in range(days // 3, days)],
    }
    for scheme, pairs in splits.items():
        calls[scheme], count = _validate(features, y, pairs, margin)
        unfinished += count

    scores = {
        scheme: {name: _score(called, outcomes[scheme]) for name, called in by_model.items()}
        for scheme, by_model in calls.items()
    }
    evidence = _evidence(calls["walk_forward"], outcomes["walk_forward"])
    rms = {name: float(np.sqrt(np.mean((y - p) ** 2))) for name, p in fitted.items()}
    metrics = {"rms": rms["least_squares"], "unfinished_fits": unfinished, **evidence}
    metrics |= {f"w{index}": float(value) for index, value in enumerate(weights["least_squares"])}
    for scheme, by_model in scores.items():
        for name, score in by_model.items():
            metrics |= {f"{scheme}_{name}_{key}": v for key, v in score.items() if v is not None}
    return {
        "settings": {"rise_threshold": rise_threshold, "folds": folds, "margin": margin},
        "dates": [date.isoformat() for date in dates[:-1]],
        "features": design[:, 1:].tolist(),
        "rises": y.tolist(),
        "calls": {scheme: {k: v.tolist() for k, v in by.items()} for scheme, by in calls.items()},
        "weights": {name: values.tolist() for name, values in weights.items()},
        "rms": rms,
        "scores": scores,
        "predicts": max(evidence["p_majority"], evidence["p_association"]) < ALPHA,
        "metrics": metrics,
    }


def _read(path: Path) -> tuple[list[datetime.date], np.ndarray, np.ndarray]:
    """Return the dates, the prices, and each day's volatility and volume, oldest first."""
    columns = ("Adj Close", "High", "Low", "Volume")
    try:
        rows = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())
        quotes = sorted(
            (datetime.date.fromisoformat(row["Date"]), [float(row[name]) for name in columns])
            for row in rows
        )
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"{path} needs a Date (YYYY-MM-DD) and numbers under {', '.join(columns)} in every "
            f"row: {error!r}"
        ) from error
    values = np.array([quote for _, quote in quotes])
    if len(quotes) < LEAST_DAYS or not np.isfinite(values).all():
        raise UserError(f"{path} needs at least {LEAST_DAYS} days, all with finite numbers.")
    price, high, low, volume = values.T
    return [date for date, _ in quotes], price, np.column_stack([high - low, volume])


def _design(features: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Return a column of ones and the features, scaled so that the known days span [0, 1]."""
    spans = np.ptp(known, axis=0)
    scaled = (features - known.min(axis=0)) / np.where(spans > 0, spans, 1)
    return np.column_stack([np.ones(len(features)), scaled])


def _fit(design: np.ndarray, y: np.ndarray) -> tuple[dict[str, np.ndarray], int]:
    """Return each model's weights, intercept first, and how many fits reached no optimum."""
    with np.errstate(divide="ignore"):
        constant = np.array([np.log(y.sum()) - np.log((~y).sum()), 0, 0])
    if y.all() or not y.any():
        return dict.fromkeys(MODELS, constant), 2
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        # The count that is returned stands for the warning. The book's tolerance would leave the
        # fourth decimal of the weights open.
        squares = LeastSquaresLogisticRegression(tol=1e-8).fit(design[:, 1:], y)
    likelihood = fit_newton(design[:, 1:], y, C=np.inf)
    weights = {
        "least_squares": np.append(squares.intercept_, squares.coef_),
        "maximum_likelihood": np.append(likelihood.intercept, likelihood.coef),
        "majority": constant,
    }
    return weights, [squares.converged_ and not squares.separable_, likelihood.converged].count(
        False
    )


def _calls(model: str, probabilities: np.ndarray, margin: float) -> np.ndarray:
    return probabilities > 0.5 + (0 if model == "majority" else margin)


def _validate(
    features: np.ndarray,
    y: np.ndarray,
    splits: Sequence[tuple[np.ndarray, np.ndarray]],
    margin: float,
) -> tuple[dict[str, np.ndarray], int]:
    """Return each model's calls on the test days, with scaling from the training days alone."""
    calls: dict[str, list[np.ndarray]] = {name: [] for name in MODELS}
    unfinished = 0
    for train, test in splits:
        design = _design(features, features[train])
        weights, count = _fit(design[train], y[train])
        unfinished += count
        for name in MODELS:
            calls[name].append(_calls(name, expit(design[test] @ weights[name]), margin))
    return {name: np.concatenate(parts) for name, parts in calls.items()}, unfinished


def _score(calls: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    """Return the counts and rates; a rate whose denominator is zero is None."""
    right, caught, called, rises = (int(x.sum()) for x in (calls == y, calls & y, calls, y))
    return {
        "days": len(y),
        "right": right,
        "rises": rises,
        "caught": caught,
        "accuracy": right / len(y),
        "precision": caught / called if called else None,
        "recall": caught / rises if rises else None,
        "f1": 2 * caught / (called + rises) if called + rises else None,
    }


def _evidence(calls: dict[str, np.ndarray], y: np.ndarray) -> dict[str, float]:
    """Test, one-sided, that least squares beats the majority class and that its calls track rises.

    The first alone could be passed by a constant call, where the past's majority turned out wrong.
    """
    called = calls["least_squares"]
    right = called == y
    disputed = right[called != calls["majority"]]
    table = np.bincount(2 * called + y, minlength=4).reshape(2, 2)
    interval = binomtest(int(right.sum()), len(y)).proportion_ci(1 - ALPHA)
    return {
        "p_majority": float(binom.sf(disputed.sum() - 1, len(disputed), 0.5)),
        "p_association": float(fisher_exact(table, alternative="greater").pvalue),
        "accuracy_low": float(interval.low),
        "accuracy_high": float(interval.high),
    }
