"""LeastSquaresLogisticRegression against scipy.optimize.least_squares.

Run as python benchmarks/least_squares.py; set UEML_DATA_MIRROR to include the real tables. SciPy
gets the analytic Jacobian, the same start, and columns scaled by the Jacobian.
"""

import os
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit
from timing import best_times, duration, print_table

from ueml import LeastSquaresLogisticRegression
from ueml.data.sources import load_table

METHODS = ("lm", "trf")


def scipy_rms(X: np.ndarray, y: np.ndarray, method: str) -> float:
    Z = np.column_stack([X, np.ones(len(X))])

    def jacobian(beta: np.ndarray) -> np.ndarray:
        p = expit(Z @ beta)
        return Z * (p * (1 - p))[:, None]

    start = np.zeros(Z.shape[1])
    fit = least_squares(lambda b: expit(Z @ b) - y, start, jacobian, method=method, x_scale="jac")
    return np.sqrt(2 * fit.cost / len(y))


def tables() -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    rng = np.random.default_rng(0)
    for n, d in [(1_000, 5), (10_000, 2), (10_000, 5), (10_000, 20), (10_000, 200), (100_000, 50)]:
        X = rng.standard_normal((n, d))
        odds = X @ rng.standard_normal(d) * 2 / np.sqrt(d)
        yield "Gaussian", X, (rng.random(n) < expit(odds)).astype(np.int8)
    X = rng.standard_t(3, (50_000, 12))
    y = (X[:, 0] + X[:, 1] * X[:, 2] + rng.standard_normal(len(X)) > 0).astype(np.int8)
    yield "Heavy tails, raw, not logistic", (X + 5) * 10 ** rng.uniform(-3, 5, 12), y
    if "UEML_DATA_MIRROR" in os.environ:
        for name in ("htru2", "elec2", "skin"):
            table = load_table({"name": name})
            yield f"{name}, raw", np.array(table.numbers), np.array(table.y)


def compare(name: str, X: np.ndarray, y: np.ndarray) -> list[str]:
    model = LeastSquaresLogisticRegression().fit(X, y)
    peers = {method: partial(scipy_rms, X, y, method) for method in METHODS}
    excess = model.rms_ - min(run() for run in peers.values())
    times = best_times({"ours": partial(model.fit, X, y), **peers}, repeats=20, budget=1.0)
    ratio = min(times[method] for method in METHODS) / times["ours"]
    shape = f"{X.shape[0]:,} × {X.shape[1]}"
    return [name, shape, *map(duration, times.values()), f"{ratio:.1f}x", f"{excess:.0e}"]


if __name__ == "__main__":
    print_table(
        [
            "Table",
            "Shape",
            "Ours",
            "SciPy lm",
            "SciPy trf",
            "Against the faster",
            "RMS over SciPy's",
        ],
        (compare(*table) for table in tables()),
    )
