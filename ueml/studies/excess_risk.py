"""Measured excess risk against Theorem 1, on problems whose Bayes rule is known.

Inputs are uniform on a cube, which is compact as the theory asks, and the true log-odds are
linear. So the excess risk of a fit is an integral of known probabilities, with no label noise.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from ueml.estimators.markov import MarkovLogisticRegression
from ueml.theory.bounds import excess_risk_bound, mixing_factor
from ueml.theory.ergodicity import ExactChain, doeblin_constant

TRUE_COEF = np.array([2.0, -1.5, 1.0, 0.5])
INTERCEPTS = {"equal classes": 0.0, "unequal classes": -2.0}
# Each method's multiple of m, rounds and calibration. A Markov fit uses 3m rows in all.
METHODS = {
    "iid": (1, 0, False),
    "markov_raw": (1, 2, False),
    "markov": (1, 2, True),
    "iid_equal": (3, 0, False),
}
DELTA = 0.05
# The table stands in for the distribution, so it must dwarf the largest sample.
_TABLE_PER_SAMPLE = 25
_EVALUATION_ROWS = 20_000
_EXACT_ROWS = 150
# A linear space has every complexity index; the bound takes the best of these.
_COMPLEXITIES = (0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


def measure_excess_risk(
    sizes: Sequence[int] = (125, 250, 500, 1000, 2000, 4000, 8000), repeats: int = 20, seed: int = 0
) -> dict[str, Any]:
    """Return, for each problem and method, the mean excess risks at each size, and the bounds."""
    sizes = sorted(set(sizes))
    if len(sizes) < 2 or sizes[0] < 20 or repeats < 2:
        raise ValueError("The study needs two or more sizes of at least 20 rows, and two repeats.")
    return {
        "sizes": sizes,
        "repeats": repeats,
        "delta": DELTA,
        "inputs": len(TRUE_COEF),
        "problems": {
            name: _problem(intercept, sizes, repeats, np.random.default_rng([seed, index]))
            for index, (name, intercept) in enumerate(INTERCEPTS.items())
        },
    }


def excess_risks(fitted: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """Return the excess log-loss and misclassification of log-odds `fitted` over the true ones."""
    p = expit(truth)
    loss = np.logaddexp(0, fitted) - np.logaddexp(0, truth) - p * (fitted - truth)
    error = np.abs(2 * p - 1) * ((fitted > 0) != (truth > 0))
    return float(loss.mean()), float(error.mean())


def _draw(
    n: int, intercept: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    X = rng.uniform(-1, 1, (n, len(TRUE_COEF)))
    truth = X @ TRUE_COEF + intercept
    return X, (rng.random(n) < expit(truth)).astype(np.int8), truth


def _problem(
    intercept: float, sizes: list[int], repeats: int, rng: np.random.Generator
) -> dict[str, Any]:
    points, labels, truth = _draw(_EVALUATION_ROWS, intercept, rng)
    risks = np.empty((len(METHODS), 2, len(sizes), repeats))
    for repeat in range(repeats):
        X, y, _ = _draw(_TABLE_PER_SAMPLE * sizes[-1], intercept, rng)
        for column, size in enumerate(sizes):
            seed = int(rng.integers(2**31))
            for row, (multiple, rounds, calibrate) in enumerate(METHODS.values()):
                model = MarkovLogisticRegression(
                    multiple * size, n_rounds=rounds, calibrate=calibrate, random_state=seed
                )
                fitted = model.fit(X, y).decision_function(points)
                risks[row, :, column, repeat] = excess_risks(fitted, truth)

    margins = ((2 * labels - 1) * truth)[:_EXACT_ROWS]
    chain = ExactChain(margins, labels[:_EXACT_ROWS])
    doeblin = doeblin_constant(chain.sample_transition)
    trivial = excess_risks(np.zeros_like(truth), truth)[0]
    return {
        "positive_share": float(expit(truth).mean()),
        "trivial_loss": trivial,
        "doeblin": doeblin,
        "law_distance": float(np.abs(chain.sample_law - 1 / _EXACT_ROWS).sum() / 2),
        "methods": {
            name: {"loss": _curve(sizes, loss), "error": _curve(sizes, error)}
            for name, (loss, error) in zip(METHODS, risks, strict=True)
        },
        "bounds": {
            name: _bound_curve(sizes, intercept, mixing_factor(constant), trivial)
            for name, constant in (("iid", 1.0), ("markov", doeblin))
        },
    }


def _curve(sizes: list[int], risks: np.ndarray) -> dict[str, Any]:
    """Summarise sizes × repeats, with the log-log slope and its jackknife standard error."""
    repeats = risks.shape[1]
    means = risks.mean(axis=1)
    without_one = (risks.sum(axis=1, keepdims=True) - risks) / (repeats - 1)
    slopes = np.polyfit(np.log(sizes), np.log(np.column_stack([means, without_one])), 1)[0]
    return {
        "mean": means.tolist(),
        "se": (risks.std(axis=1, ddof=1) / np.sqrt(repeats)).tolist(),
        "slope": float(slopes[0]),
        "slope_se": float(slopes[1:].std() * np.sqrt(repeats - 1)),
    }


def _bound_curve(
    sizes: list[int], intercept: float, mixing: float, trivial: float
) -> dict[str, Any]:
    """Return Theorem 1 at each size, and the m from which it beats a guess of one half."""
    weights = np.append(TRUE_COEF, intercept)
    norm, kappa = float(np.linalg.norm(weights)), float(np.sqrt(len(weights)))

    def bound(m: float) -> float:
        # Constants that favour the bound: U is the true norm, and R_λ ≤ λU² since the truth is in
        # the space. C_s follows from ln N(ε) ≤ D·ln(1 + 2κ/ε) and ln(1 + x) ≤ x^s/s.
        penalty = 1 / (2 * m)
        return min(
            excess_risk_bound(
                m,
                penalty=penalty,
                regularisation_error=penalty * norm**2,
                radius=norm,
                kernel_bound=kappa,
                target_bound=float(np.abs(weights).sum()),
                complexity=s,
                covering_constant=len(weights) * (2 * kappa) ** s / s,
                mixing=mixing,
                delta=DELTA,
            )
            for s in _COMPLEXITIES
        )

    useful_from = next(m for m in np.logspace(1, 20, 381) if bound(m) < trivial)
    return {"loss": [bound(m) for m in sizes], "mixing": mixing, "useful_from": float(useful_from)}
