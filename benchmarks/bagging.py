"""Bagging against scikit-learn at equal accuracy, and the theory's time for one point."""

import functools
import itertools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits
from timing import best_times, duration, print_table

from ueml.estimators.bagged import BaggedLogisticRegression
from ueml.studies.bagging import draw_table, fit_table
from ueml.theory.bagging import existence_boundary, predict_bagging
from ueml.theory.bagging_monte_carlo import monte_carlo_eta

# Both sides must bring the coefficients this close to the optimum, relative to their length.
ACCURACY = 1e-4
SOLVERS = ("lbfgs", "newton-cg", "newton-cholesky")
TOLERANCES = (1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9)
HEADER = ["Case", "ueml", "Error", "scikit-learn", "Error", "Its fastest setting", "Ratio"]


def simulate(n: int, d: int, kappa: float, correlation: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return unit-variance columns, each correlated with the one before, and logistic labels."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, d))
    for column in range(1, d):
        X[:, column] = correlation * X[:, column - 1] + np.sqrt(1 - correlation**2) * X[:, column]
    return X, rng.random(n) < expit(kappa * scale(X @ rng.standard_normal(d)))


def distance(coef: np.ndarray, X: np.ndarray, y: np.ndarray, **settings: Any) -> float:
    model = LogisticRegression(solver="newton-cholesky", tol=1e-12, **settings)
    exact = model.fit(X.astype(float), y).coef_
    return float(np.linalg.norm(coef - exact) / np.linalg.norm(exact))


def fastest_setting(
    fit: Callable[..., Any], error: Callable[[Any], float], dtypes: list[str]
) -> dict[str, Any]:
    """Return the quickest of scikit-learn's solvers, each at its loosest accurate tolerance."""
    accurate = {}
    for solver, dtype in itertools.product(SOLVERS, dtypes):
        for tol in TOLERANCES:
            run = functools.partial(fit, solver=solver, tol=tol, dtype=dtype)
            if error(run()) <= ACCURACY:
                accurate[f"{solver} {dtype}"] = run
                break
    times = best_times(accurate, repeats=3, budget=0.3)
    return accurate[min(times, key=times.__getitem__)].keywords


def compare(
    case: str, runs: dict[str, Callable[[], Any]], errors: list[float], setting: dict[str, Any]
) -> list[str]:
    ours, peer = best_times(runs, repeats=9, budget=1.5).values()
    cells = [duration(ours), f"{errors[0]:.0e}", duration(peer), f"{errors[1]:.0e}"]
    return [case, *cells, "{solver}, tol {tol:g}, {dtype}".format(**setting), f"{peer / ours:.1f}x"]


def bagged_row(case: str, X: np.ndarray, y: np.ndarray) -> list[str]:
    def peer(count: int = 1, *, dtype: str, **setting: Any) -> BaggingClassifier:
        base = LogisticRegression(max_iter=10_000, **setting)
        bag = BaggingClassifier(base, count, max_samples=0.5, bootstrap=False, random_state=0)
        return bag.fit(X.astype(dtype, copy=False), y)

    def error(model: Any) -> float:
        rows = model.estimators_samples_[0]
        coef = (
            model.estimators_[0].coef_
            if hasattr(model, "estimators_")
            else model.estimator_coefs_[0]
        )
        return distance(coef, X[rows], y[rows])

    def ours() -> BaggedLogisticRegression:
        return BaggedLogisticRegression(10, 0.5, random_state=0).fit(X, y)

    setting = fastest_setting(peer, error, [X.dtype.name])
    runs = {"ours": ours, "peer": lambda: peer(10, **setting)}
    shape = "{:,} × {}".format(*X.shape)
    return compare(f"{case}, {shape}", runs, [error(ours()), error(peer(**setting))], setting)


def study_row(n: int, c: float, count: int, kappa: float, lam: float) -> list[str]:
    rng = np.random.default_rng(0)
    size = round(c * n)
    # Two subsamples in the paper's layout leave n(1 − c)² rows unused, and those are never drawn.
    X, y = draw_table(round(n * c * (2 - c)) if count == 2 else n, 250, kappa, rng)
    samples = np.array([rng.choice(len(y), size, replace=False) for _ in range(count)])
    problem = {"C": 250 / (lam * size) if lam else np.inf, "fit_intercept": False}

    def peer(dtype: str, **setting: Any) -> np.ndarray:
        model = LogisticRegression(max_iter=10_000, **problem, **setting)
        return np.array([model.fit(tables[dtype][rows], y[rows]).coef_[0] for rows in samples])

    def ours() -> np.ndarray:
        return fit_table(X, y, samples, lam).coefs[:, :-1]

    def error(coefs: np.ndarray) -> float:
        return distance(coefs[0], X[samples[0]], y[samples[0]], **problem)

    tables = {"float32": X, "float64": X.astype(float)}
    setting = fastest_setting(peer, error, list(tables))
    runs = {"ours": ours, "peer": lambda: peer(**setting)}
    case = f"{count} fits, n = {n:,}, c = {c:g}, κ = {kappa:g}, λ = {lam:g}"
    return compare(case, runs, [error(ours()), error(peer(**setting))], setting)


def bagged_rows() -> Iterator[list[str]]:
    X, y = load_breast_cancer(return_X_y=True)
    yield bagged_row("Breast cancer", scale(X), y)
    X, y = load_digits(return_X_y=True)
    yield bagged_row("Digits, odd or even", scale(X), y % 2)
    yield bagged_row("Normal", *simulate(184_000, 3, 2))
    yield bagged_row("Normal", *simulate(50_000, 40, 2))
    yield bagged_row("Normal", *simulate(2_000, 250, 2))
    yield bagged_row("Correlated", *simulate(10_000, 150, 2, 0.9))
    yield bagged_row("Correlated, nearly separable", *simulate(6_000, 500, 30, 0.9))


def theory_rows() -> Iterator[list[str]]:
    points = {
        "No signal": (4, 0.5, 0, 0),
        "Signal and ridge": (1.5, 0.3, 3, 0.001),
        "c = 0.99999": (8, 0.99999, 3, 0),
        "1% above the boundary": (existence_boundary(1) * 1.01, 0.5, 1, 0),
        "0.01% above it, c = 0.999": (existence_boundary(1) * 1.0001, 0.999, 1, 0),
        "0.0001% above it, κ = 30": (existence_boundary(30) * 1.000001, 0.5, 30, 0),
    }

    def cold(method: Callable[..., Any], point: tuple[float, ...]) -> None:
        existence_boundary.cache_clear()
        method(*point)

    for name, point in points.items():
        methods: dict[str, Callable[..., Any]] = {"ours": predict_bagging, "paper": monte_carlo_eta}
        times = best_times(
            {key: functools.partial(cold, run, point) for key, run in methods.items()}
        )
        eta = predict_bagging(*point).eta
        errors = [monte_carlo_eta(*point, random_state=seed) - eta for seed in range(20)]
        yield [name, *map(duration, times.values()), f"{np.sqrt(np.mean(np.square(errors))):.1e}"]


def main() -> None:
    # The tolerances that are too loose or too tight for a solver make it warn.
    warnings.filterwarnings("ignore", module="sklearn")
    print("Ten fits on half the rows each, against `BaggingClassifier`:\n")
    print_table(HEADER, bagged_rows())
    print("\nThe study's fits on one table of 250 columns, against `LogisticRegression`:\n")
    cases = [(1000, 0.6, 2, 0, 0), (1000, 0.8, 2, 0, 0), (2000, 0.75, 2, 0, 0)]
    cases_with_signal = [(2000, 0.5, 10, 2, 0), (1000, 0.5, 10, 1, 0.1)]
    print_table(HEADER, itertools.starmap(study_row, [*cases, *cases_with_signal]))
    print("\nOne point of the theory:\n")
    print_table(["Point", "`predict_bagging`", "Monte Carlo", "Its RMS error in η"], theory_rows())


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
