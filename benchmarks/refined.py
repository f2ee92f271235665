"""RefinedLogisticRegression against glum and scikit-learn: python benchmarks/refined.py [WORD]

Each peer runs at the loosest tolerance that brings its mean penalised loss within 1e-7 of the
optimum. All use the same threads and check their input. WORD keeps the tables whose name has it,
and "memory" prints only the extra memory of a fit.
Set UEML_DATA_MIRROR to include the real tables.
"""

import os
import sys
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from glum import GeneralizedLinearRegressor
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures, scale
from timing import best_times, duration, print_table

from ueml import RefinedLogisticRegression
from ueml.data.sources import load_table

GAP = 1e-7
TOLERANCES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8)
PEERS: dict[str, Callable[[float, int], Any]] = {
    "newton-cholesky": lambda tol, n: LogisticRegression(solver="newton-cholesky", tol=tol),
    "lbfgs": lambda tol, n: LogisticRegression(tol=tol, max_iter=2000),
    "glum": lambda tol, n: GeneralizedLinearRegressor(
        family="binomial", alpha=1 / n, l1_ratio=0, gradient_tol=tol
    ),
}

Table = tuple[Any, np.ndarray]


def labelled(X: Any, shift: float = 0.0) -> Table:
    """Draw labels from a logistic model whose typical log-odds lie 1.3 from `shift`."""
    rng = np.random.default_rng(1)
    odds = X @ rng.standard_normal(X.shape[1])
    odds -= np.median(odds)
    odds *= 1.3 / np.median(np.abs(odds))
    return X, (rng.random(len(odds)) < expit(odds + shift)).astype(np.int8)


def gaussian(n: int, d: int, correlation: float = 0.9) -> np.ndarray:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, d))
    X *= np.sqrt(1 - correlation)
    X += np.sqrt(correlation) * rng.standard_normal((n, 1))
    return X


def one_hot(n: int, columns: int, levels: int) -> Any:
    """Return categories whose levels follow a power law, so that most are rare."""
    shares = 1 / np.arange(1, levels + 1) ** 2.5
    codes = np.random.default_rng(0).choice(levels, (n, columns), p=shares / shares.sum())
    cells = (codes + levels * np.arange(columns)).ravel().astype(np.int32)
    return sparse.csr_array(
        (np.ones(len(cells)), cells, np.arange(n + 1, dtype=np.int32) * columns)
    )


def real(name: str, transform: Callable[[np.ndarray], np.ndarray]) -> Table:
    table = load_table({"name": name})
    return transform(np.array(table.numbers)), table.y


def tables() -> Iterator[tuple[str, Callable[[], Table]]]:
    rng = np.random.default_rng(2)
    yield "Correlated, long", lambda: labelled(gaussian(2_000_000, 50))
    yield "Correlated, long", lambda: labelled(gaussian(1_000_000, 200))
    if "UEML_DATA_MIRROR" in os.environ:
        cubic = PolynomialFeatures(3, include_bias=False).fit_transform
        yield "Skin, raw", lambda: real("skin", np.asarray)
        yield "Skin, cubic terms", lambda: real("skin", lambda X: cubic(scale(X)))
        yield "MNIST 0 and 1", lambda: real("mnist", np.asarray)
    yield "Independent", lambda: labelled(gaussian(500_000, 30, 0))
    yield "Student's t, 2 d.f.", lambda: labelled(rng.standard_t(2, (300_000, 40)))
    yield "Log-normal", lambda: labelled(np.exp(1.5 * gaussian(300_000, 25, 0.5)))
    yield "Rare class", lambda: labelled(gaussian(500_000, 20, 0.5), -8.8)
    yield "Fortran order", lambda: labelled(np.asfortranarray(gaussian(400_000, 40)))
    yield "Rare levels, CSR", lambda: labelled(one_hot(300_000, 12, 15))
    yield "Independent, wide", lambda: labelled(gaussian(5_000, 1_000, 0))
    for shape in [(100, 5), (100, 100), (1_000, 20), (10_000, 10), (10_000, 50), (30_000, 100)]:
        yield "Independent, small", partial(lambda *shape: labelled(gaussian(*shape, 0)), *shape)


def mean_loss(model: Any, X: Any, y: np.ndarray) -> float:
    coef = np.ravel(model.coef_)
    margins = (2.0 * y - 1) * (X @ coef + model.intercept_)
    return (np.logaddexp(0, -margins).sum() + coef @ coef / 2) / len(y)


def compare(name: str, X: Any, y: np.ndarray) -> list[str]:
    optimum = mean_loss(RefinedLogisticRegression(tol=1e-13).fit(X, y), X, y)
    ours = RefinedLogisticRegression()
    fits, times, cells = {"ours": partial(ours.fit, X, y)}, {}, {}
    for peer, make in PEERS.items():
        for tol in TOLERANCES:
            started = time.perf_counter()
            model = make(tol, len(y)).fit(X, y)
            taken, loss = time.perf_counter() - started, mean_loss(model, X, y)
            optimum = min(optimum, loss)
            if loss <= optimum + GAP:
                times[peer] = taken
                if taken < 1:
                    fits[peer] = partial(model.fit, X, y)
                break
            cells[peer] = f"over {duration(taken)}"
            # A tighter tolerance only takes longer, so this peer cannot be the fastest.
            if taken > max(min(times.values(), default=np.inf), 0.1):
                break
    for contender, taken in best_times(fits, repeats=30, budget=1.0).items():
        times[contender] = min(taken, times.get(contender, np.inf))
    cells |= {contender: duration(taken) for contender, taken in times.items()}
    ratio = min(times.get(peer, np.inf) for peer in PEERS) / times["ours"]
    gap = max(mean_loss(ours, X, y) - optimum, 0)
    shape = f"{X.shape[0]:,} × {X.shape[1]:,}"
    return [name, shape, *(cells[key] for key in ("ours", *PEERS)), f"{ratio:.1f}x", f"{gap:.0e}"]


def extra_memory(n: int, d: int) -> list[str]:
    """Return the peak that a fit allocates, as a share of the table, for each layout."""
    X, y = labelled(gaussian(n, d, 0.5).astype(np.float32))
    thinned = sparse.csr_array(X * (np.abs(X) > 1))
    cells = [f"{n:,} × {d}"]
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder) / "X.npy", X)
        mapped = np.load(Path(folder) / "X.npy", mmap_mode="r")
        for table in (X, mapped, np.asfortranarray(X), thinned):
            parts = [table.data, table.indices, table.indptr] if table is thinned else [table]
            size = sum(part.nbytes for part in parts)
            model = RefinedLogisticRegression().fit(table, y)
            tracemalloc.start()
            model.fit(table, y)
            cells.append(f"{tracemalloc.get_traced_memory()[1] / size:.0%}")
            tracemalloc.stop()
    return cells


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # The peers warn at the loose tolerances.
    word = sys.argv[1] if len(sys.argv) > 1 else ""
    if word != "memory":
        print_table(
            ["Table", "Shape", "Ours", *PEERS, "Against the fastest", "Our gap"],
            (compare(name, *make()) for name, make in tables() if word in name),
        )
        print()
    if word in "memory":
        print_table(
            ["Extra memory, float32", "C order", "Memory map", "Fortran order", "CSR"],
            (extra_memory(*shape) for shape in [(1_000_000, 3), (500_000, 50), (20_000, 1000)]),
        )
