"""Time one ueMC fit at N = 500 against a Python-loop chain around scikit-learn.

Run `python benchmarks/markov.py`. Both sides use one thread, and fit the paper's raw model.
"""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from ueml import MarkovLogisticRegression
from ueml.sampling.uniform import draw_uniform

SIZE = 500
REPEATS = 25
# Rows, columns and the intercept of the true model; −6 leaves about 1% positives.
CASES = [
    (1_000, 10, 0),
    (100_000, 10, 0),
    (10_000_000, 10, 0),
    (100_000, 3, -2),
    (100_000, 60, 0),
    (20_000, 784, 0),
    (100_000, 10, -6),
]


def python_loop(X: np.ndarray, y: np.ndarray, seed: int) -> None:
    """The chain as a careful user would write it: only candidates are scored."""
    rng = np.random.default_rng(seed)
    pilot = draw_uniform(y, SIZE, rng)
    model = LogisticRegression().fit(X[pilot], y[pilot])
    for _ in range(2):
        coef, intercept = model.coef_[0], float(model.intercept_[0])
        sample: list[int] = []
        counts, rejections = [0, 0], 0
        label, margin, loss = None, -math.inf, math.inf
        while len(sample) < SIZE:
            row = int(rng.integers(len(y)))
            new_label = int(y[row])
            new_margin = (2 * new_label - 1) * (float(X[row] @ coef) + intercept)
            new_loss = math.log1p(math.exp(-new_margin))
            chance = math.exp(loss - new_loss)
            if rejections >= 5:
                chance *= 1.2
            elif chance >= 1 and new_label == label:
                chance = math.exp(margin - new_margin)
            rejections += 1
            if rng.random() < chance:
                label, margin, loss, rejections = new_label, new_margin, new_loss, 0
                if 2 * counts[label] < SIZE:
                    counts[label] += 1
                    sample.append(row)
        model = LogisticRegression().fit(X[sample], y[sample])


def ours(X: np.ndarray, y: np.ndarray, seed: int, calibrate: bool = False) -> None:
    MarkovLogisticRegression(SIZE, calibrate=calibrate, random_state=seed).fit(X, y)


def milliseconds(fits: Sequence[Callable[[int], None]]) -> np.ndarray:
    """Return each fit's median time over seeds, taking turns so that all meet the same machine."""
    times = np.empty((REPEATS, len(fits)))
    for seed in range(REPEATS):
        for column, fit in enumerate(fits):
            start = time.perf_counter()
            fit(seed)
            times[seed, column] = time.perf_counter() - start
    return 1e3 * np.median(times, axis=0)


def main() -> None:
    print("| Rows × columns | Positives | Python loop | ueml | Speed-up | ueml, calibrated |")
    print("|---|---|---|---|---|---|")
    for n, d, intercept in CASES:
        rng = np.random.default_rng(0)
        X = rng.standard_normal((n, d), dtype=np.float32)
        log_odds = X.sum(axis=1) * 2 / math.sqrt(d) + intercept
        y = (rng.logistic(size=n) < log_odds).astype(np.int8)
        fits = [partial(fit, X, y) for fit in (python_loop, ours, partial(ours, calibrate=True))]
        loop, raw, calibrated = milliseconds(fits)
        print(
            f"| {n:,} × {d} | {y.mean():.0%} | {loop:.1f} ms | {raw:.1f} ms "
            f"| {loop / raw:.1f}x | {calibrated:.1f} ms |"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
