"""The weighted Markov sampler against OSMAC on 10 million mapped rows, and against SVC on Skin.

Run `python benchmarks/sampler_speed.py`. It writes 800 MB to the temporary folder.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sampler_quality import Case, mean_loss, real_cases
from scipy.special import entr, expit
from sklearn.svm import SVC
from timing import best_times, duration, print_table

from ueml import SubsampledLogisticRegression

ROWS, COLUMNS, BLOCK = 10_000_000, 20, 100_000
SEEDS = range(6)


def write_table(path: Path, heavy: bool) -> Case:
    """Write Gaussian rows with even classes, or rows with t₃ tails and a 2% class."""
    rng = np.random.default_rng(0)
    coef = rng.normal(size=COLUMNS) / np.sqrt(COLUMNS) * (1 if heavy else 2)

    def draw() -> tuple[np.ndarray, np.ndarray]:
        block = rng.standard_normal((BLOCK, COLUMNS), dtype=np.float32)
        if heavy:
            block /= np.sqrt(rng.chisquare(3, (BLOCK, 1)) / 3)
        return block, expit(block @ coef - 5.3 * heavy)

    X = np.lib.format.open_memmap(path, "w+", np.float32, (ROWS, COLUMNS))
    y = np.empty(ROWS, dtype=np.int8)
    for first in range(0, ROWS, BLOCK):
        X[first : first + BLOCK], p = draw()
        y[first : first + BLOCK] = rng.random(BLOCK) < p
    X.flush()
    return np.load(path, mmap_mode="r"), y, *draw()


def compare_on_disk(name: str, case: Case) -> list[list[str]]:
    """Time OSMAC with two rounds and with one, each at the first size that matches our loss."""
    X, y, _, p = case
    ours = ("markov_weighted", 500, 2)
    losses = {ours: mean_loss(case, "markov_weighted", 500, SEEDS)}
    for n_rounds in (2, 1):
        for size in (500, 1000, 2000, 4000, 8000, 16_000):
            loss = mean_loss(case, "osmac", size, SEEDS, n_rounds)
            if size == 500 and n_rounds == 2:
                losses["osmac", size, n_rounds] = loss
            if loss <= losses[ours]:
                break
        losses["osmac", size, n_rounds] = loss
    models = {
        fit: SubsampledLogisticRegression(fit[0], sample_size=fit[1], n_rounds=fit[2])
        for fit in losses
    }

    def fit_on_new_map(model: SubsampledLogisticRegression) -> None:
        model.fit(np.load(X.filename, mmap_mode="r"), y)

    # Unseeded, so that a repeat does not find its rows in the processor's cache.
    timings = (
        best_times({str(fit): partial(model.fit, X, y) for fit, model in models.items()}),
        best_times({str(fit): partial(fit_on_new_map, model) for fit, model in models.items()}),
    )
    least = np.mean(entr(p) + entr(1 - p))
    return [
        [
            name,
            f"`{fit[0]}`, {fit[1]:,} + {fit[2]} × {fit[1]:,}",
            f"{model.n_rows_read_:,}",
            f"{losses[fit] - least:.5f}",
            *(f"{duration(t[str(fit)])} ({t[str(fit)] / t[str(ours)]:.0f}x)" for t in timings),
        ]
        for fit, model in models.items()
    ]


def compare_on_skin() -> None:
    X, y, test, truth = next(real_cases("skin"))
    ours = [SubsampledLogisticRegression(kernel="rbf", random_state=seed) for seed in SEEDS]
    models = {
        '`kernel="rbf"`, 500 a round': [model.fit(X, y) for model in ours],
        "SVC, 1 GB of cache": [SVC(cache_size=1000)],
    }
    times = best_times({name: partial(fits[0].fit, X, y) for name, fits in models.items()})
    fastest = next(iter(times.values()))
    print_table(
        [f"Skin, {len(y):,} training rows", "Test error", "Fit", "Time over ours"],
        (
            [
                name,
                f"{np.mean([fit.predict(test) != truth for fit in fits]):.2%}",
                duration(times[name]),
                f"{times[name] / fastest:.0f}x",
            ]
            for name, fits in models.items()
        ),
    )


def main() -> None:
    rows = []
    for name, heavy in (("Gaussian", False), ("t₃ tails, 2% class", True)):
        with tempfile.TemporaryDirectory() as folder:
            rows += compare_on_disk(name, write_table(Path(folder) / "X.npy", heavy))
    header = ["Sampler", "Rows read", "Excess log-loss", "Fit, map in use", "Fit, map just opened"]
    print_table([f"{ROWS:,} × {COLUMNS}", *header], rows)
    print()
    compare_on_skin()


if __name__ == "__main__":
    main()
