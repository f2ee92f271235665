"""Simulated bagging beside its theory, and the best settings for a table's shape and signal."""

import itertools
import math
import zlib
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize_scalar
from scipy.special import expit

from ueml.errors import UserError
from ueml.solvers.batched import Fits, fit_subsamples
from ueml.theory.bagging import (
    LAMBDA_RANGE,
    BaggingPrediction,
    NoFitError,
    existence_boundary,
    misclassification_rate,
    predict_bagging,
    solve_eta,
)
from ueml.theory.bagging_correlation import mean_cosine
from ueml.theory.bagging_monte_carlo import monte_carlo_eta

MAX_CELLS = 100_000_000
CRITERIA = ("misclassification", "mse")
PLAN_FRACTIONS = (0.25, 0.5, 0.8)
PLAN_COUNTS = (10, 100, math.inf)
_DECADES = (-4, -2.7, -1.7, -1, -0.5, 0, 0.5, 1.1, 2)


def simulate_point(
    n: int, p: int, c: float, kappa: float, lam: float, repeats: int, n_estimators: int
) -> dict[str, Any]:
    """Fit subsamples of `repeats` simulated tables, and return the row of `bagging.csv`.

    With no signal and no penalty, as in Chang's Figure 1, a table gives two fits in the paper's
    layout; so it does at c = 1, where all fits are alike. Otherwise it gives `n_estimators` fits
    on uniform subsamples. A table with a separable subsample is counted in `separable`, one with
    an unfinished fit in `unconverged`, and neither enters the means.
    """
    size = round(c * n)
    where = f"bagging: the point n={n}, p={p}, c={c}, kappa={kappa}, lambda={lam}"
    if not 1 <= size <= n or p < 2:
        raise UserError(f"{where} needs p of at least 2, c at most 1 and c·n of at least 1.")
    if n * p > MAX_CELLS:
        raise UserError(f"{where} has over {MAX_CELLS:,} cells. Lower n and p in proportion.")
    if n_estimators < 2:
        raise UserError("bagging: n_estimators must be at least 2, for a correlation between fits.")
    paper = kappa == lam == 0 or size == n
    count = 2 if paper else n_estimators
    shared = max(round(size**2 / n), 2 * size - n, 1)
    # Rounding to whole rows moves δ and the overlap; the theory gets the realised ones.
    delta, overlap = size / p, (shared / size if paper else size / n)
    values = (float(n), float(p), float(c), float(kappa), float(lam))
    theory_rng, rng = np.random.default_rng(zlib.crc32(repr(values).encode())).spawn(2)

    row: dict[str, Any] = {"n": n, "p": p, "c": c, "delta": delta, "kappa": kappa, "lambda": lam}
    try:
        row |= _predictions(delta, overlap, kappa, lam, count, theory_rng)
    except ValueError as error:
        raise UserError(f"{where}: {error}") from error

    measured, separable, unconverged = [], 0, 0
    for _ in range(repeats):
        X, y = draw_table(2 * size - shared if paper else n, p, kappa, rng)
        samples = (
            np.arange(size) + np.array([[0], [size - shared]])
            if paper
            else np.array([rng.choice(n, size, replace=False) for _ in range(count)])
        )
        fits = fit_table(X, y, samples, lam)
        if fits.separable.any():
            separable += 1
        elif not fits.converged.all():
            unconverged += 1
        else:
            measured.append(_measure(fits.coefs[:, :-1], kappa))

    columns = np.array(measured).reshape(-1, 3).T
    for suffix, column in zip(("", "_mse", "_misclassification"), columns, strict=True):
        row[f"simulated{suffix}"] = float(column.mean()) if len(column) else None
        row[f"simulated{suffix}_se"] = (
            float(column.std(ddof=1) / math.sqrt(len(column))) if len(column) > 1 else None
        )
    return row | {
        "separable": separable,
        "unconverged": unconverged,
        "repeats": repeats,
        "n_estimators": count,
        "smallest_delta": 0.0 if lam else existence_boundary(kappa),
    }


def draw_table(
    n: int, p: int, kappa: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return rows from N(0, I/p) and their labels. Every direction of β* is alike, so it is κ·1."""
    X = rng.standard_normal((n, p), dtype=np.float32)
    X /= math.sqrt(p)
    return X, rng.random(n) < expit(kappa * X.sum(axis=1))


def fit_table(X: np.ndarray, y: np.ndarray, samples: np.ndarray, lam: float) -> Fits:
    """Minimise (3) on each subsample, to 1e-4 of the coefficients or better."""
    size = samples.shape[1]
    C = X.shape[1] / (lam * size) if lam else np.inf
    return fit_subsamples(
        X, y, samples, np.ones(size), C=C, fit_intercept=False, tol=1e-8, isotropic=True
    )


def _predictions(
    delta: float,
    overlap: float,
    kappa: float,
    lam: float,
    count: int,
    rng: np.random.Generator,
) -> dict[str, float | None]:
    names = (
        "predicted",
        "predicted_mse",
        "predicted_misclassification",
        "eta",
        "eta_error",
        "eta_monte_carlo",
    )
    try:
        theory = predict_bagging(delta, overlap, kappa, lam, count)
    except NoFitError:
        return dict.fromkeys(names)
    finer = solve_eta(overlap, kappa, theory.alpha, theory.sigma, theory.gamma, order=12)
    sampled = monte_carlo_eta(delta, overlap, kappa, lam, random_state=rng)
    values = (
        theory.correlation,
        theory.mse,
        theory.misclassification,
        theory.eta,
        abs(theory.eta - finer),
        sampled,
    )
    return dict(zip(names, values, strict=True))


def _measure(coefs: np.ndarray, kappa: float) -> tuple[float, float, float]:
    """Return the fits' correlation, and their average's squared error and exact error rate."""
    average = coefs.mean(axis=0)
    cosine = average.mean() / math.sqrt(np.mean(average**2))
    error = float(np.mean((average - kappa) ** 2))
    return mean_cosine(coefs), error, misclassification_rate(kappa, cosine)


def plan_key(criterion: str, c: float = 1, n_estimators: float = 1) -> str:
    """Return the key of a plan's lowest error; with "_lambda" added, of the λ that gives it."""
    return f"{criterion}_ridge" if c == 1 else f"{criterion}_c{c:g}_m{n_estimators:g}"


def plan_bagging(n_over_p: float, kappa: float) -> dict[str, float]:
    """Tune λ, by the theory, for one ridge fit on all rows and for each c and number of fits.

    The row has each one's lowest misclassification and squared error, under `plan_key`.
    """
    if not kappa > 0:
        raise ValueError(f"A plan needs a signal: kappa must be above 0; got {kappa}.")
    row = {"n_over_p": n_over_p, "kappa": kappa, "bayes": misclassification_rate(kappa, 1.0)}
    for c in (1, *PLAN_FRACTIONS):
        row |= _tune_penalty(n_over_p, c, kappa)
    return row


def _tune_penalty(n_over_p: float, c: float, kappa: float) -> dict[str, float]:
    """Search for each best λ on splines of the solution, and evaluate the theory exactly there.

    The errors have sharp minima, but α, σ and η are gentle in log λ, and one set serves every M.
    """

    def penalty(decades: float) -> float:
        # At 0 decades the penalty is the log of a normal prior with β*'s own variance.
        return float(np.clip(10**decades / (n_over_p * kappa**2), *LAMBDA_RANGE))

    def solve(decades: float, count: float = 1) -> BaggingPrediction:
        return predict_bagging(c * n_over_p, c, kappa, penalty(decades), count)

    solved = [solve(decades) for decades in _DECADES]
    spline = CubicSpline(_DECADES, np.log([[s.alpha, s.sigma, s.gamma, s.eta] for s in solved]))

    def rough_error(decades: float, criterion: str, count: float) -> float:
        alpha, sigma, gamma, eta = np.exp(spline(decades))
        return getattr(BaggingPrediction(alpha, sigma, gamma, eta, kappa, count), criterion)

    row = {}
    for criterion, count in itertools.product(CRITERIA, PLAN_COUNTS if c < 1 else (1,)):
        nearest = int(np.argmin([rough_error(decades, criterion, count) for decades in _DECADES]))
        around = _DECADES[max(0, nearest - 1) : nearest + 2]
        best = minimize_scalar(
            rough_error, bounds=(around[0], around[-1]), args=(criterion, count)
        ).x
        key = plan_key(criterion, c, count)
        row[key], row[f"{key}_lambda"] = getattr(solve(best, count), criterion), penalty(best)
    return row
