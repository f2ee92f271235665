"""How much of the gap to the all-rows fit each sampler closes, and whether its intervals cover.

Also the kernel form's test error beside other classifiers on as many uniform rows. Run
`python benchmarks/sampler_quality.py`. Every sampler fits 500 + 2 × 500 rows.
"""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import rankdata
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from timing import print_table

from ueml import SubsampledLogisticRegression
from ueml.data.encoding import Encoder
from ueml.data.sources import load_table
from ueml.data.split import split_units, stratified_split

SAMPLERS = ("markov_weighted", "osmac", "lcc")
PEERS = {"svm": SVC, "random_forest": RandomForestClassifier, "adaboost": AdaBoostClassifier}
REAL = (
    "heart",
    "skin",
    "htru2",
    "wine",
    "diabetes",
    "waveform",
    "mnist",
    "elec2",
    "splice_letters",
)
SYNTHETIC = (
    *("Gaussian", "weak signal", "t₂ tails", "log-normal", "rare levels", "2% class"),
    *("0.1% class", "wrong model", "200 columns", "nearly separable"),
)
# Training rows, their labels, test rows, and their labels or true probabilities.
Case = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def real_cases(name: str) -> Iterator[Case]:
    table = load_table({"name": name})
    units = split_units(table, keep_copies_together=True)
    for seed in range(4):
        split = stratified_split(table.y, units, 0.25, seed)
        encoder = Encoder.fit(table, split.train)
        train, test = (encoder.transform(table, rows) for rows in (split.train, split.test))
        yield train, table.y[split.train], test, table.y[split.test]


def synthetic_cases(name: str, n: int = 50_000, n_test: int = 20_000) -> Iterator[Case]:
    for seed in range(100, 104):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n + n_test, 200 if name == "200 columns" else 20))
        if name == "t₂ tails":
            X /= np.sqrt(rng.chisquare(2, (len(X), 1)) / 2)
        elif name == "log-normal":
            X = np.exp(1.5 * X)
        coef = rng.normal(size=X.shape[1]) / np.sqrt(X.shape[1])
        odds = X @ coef * {"weak signal": 0.5, "nearly separable": 50}.get(name, 2)
        if name == "rare levels":
            shares = np.arange(1, 81) ** -1.5
            levels = rng.choice(80, len(X), p=shares / shares.sum())
            X, odds = np.hstack([X, np.eye(80)[levels]]), odds + rng.normal(size=80)[levels]
        elif name == "wrong model":
            odds += X[:, 0] * X[:, 1] + X[:, 2] ** 2 + 2 * np.sin(2 * X[:, 3])
        p = with_share(odds, {"2% class": 0.02, "0.1% class": 0.001}.get(name, 0.4))
        spread = X[:n].std(axis=0)
        X = ((X - X[:n].mean(axis=0)) / np.where(spread > 0, spread, 1)).astype(np.float32)
        yield X[:n], rng.random(n) < p[:n], X[n:], p[n:]


def with_share(odds: np.ndarray, share: float) -> np.ndarray:
    return expit(odds + brentq(lambda shift: expit(odds + shift).mean() - share, -300, 300))


def mean_loss(case: Case, sampler: str, size: int, seeds: range, n_rounds: int = 2) -> float:
    X, y, test, truth = case
    losses = []
    for seed in seeds:
        model = SubsampledLogisticRegression(
            sampler, sample_size=size, n_rounds=n_rounds, random_state=seed
        )
        odds = model.fit(X, y).decision_function(test)
        losses.append(np.mean(np.logaddexp(0, odds) - truth * odds))
    return float(np.mean(losses))


def gaps_closed(cases: Iterator[Case]) -> tuple[int, np.ndarray]:
    """Return the training rows, and the shares closed of the gaps from 500 and 1,500 rows."""
    losses = []
    for split, case in enumerate(cases):
        n, seeds = len(case[1]), range(5 * split, 5 * split + 5)
        fits = [("uniform", 500), ("uniform", 1500), *((sampler, 500) for sampler in SAMPLERS)]
        full = mean_loss(case, "uniform", n, range(1))
        losses.append([mean_loss(case, *fit, seeds) - full for fit in fits])
    excess = np.mean(losses, axis=0)
    # A table of 1,500 rows or fewer has no second gap.
    gaps = np.where(excess[:2] > 1e-9, excess[:2], np.nan)
    return n, 1 - excess[2:] / gaps[:, None]


def print_gaps(tables: dict[str, Iterator[Case]]) -> None:
    results = {name: gaps_closed(cases) for name, cases in tables.items()}
    rows = [(name, f"{n:,}", closed) for name, (n, closed) in results.items()]
    rows.append(("Median", "", np.nanmedian([closed for _, closed in results.values()], axis=0)))
    print_table(
        ["Table", "Training rows", *(f"`{name}`" for name in SAMPLERS)],
        (
            [name, n, *(f"{a:.0%} / {b:.0%}".replace("nan%", "–") for a, b in closed.T)]
            for name, n, closed in rows
        ),
    )
    print()


def kernel_errors(name: str) -> np.ndarray:
    """Return the mean test error of the kernel form, and of each peer on 1,500 uniform rows."""
    errors = []
    for seed, (X, y, test, truth) in enumerate(real_cases(name)):
        rows = np.random.default_rng(seed).permutation(len(y))[:1500]
        fits = [SubsampledLogisticRegression(kernel="rbf", random_state=seed).fit(X, y)]
        fits += [peer(random_state=seed).fit(X[rows], y[rows]) for peer in PEERS.values()]
        errors.append([np.mean(fit.predict(test) != truth) for fit in fits])
    return np.mean(errors, axis=0)


def print_kernel_ranks() -> None:
    errors = {name: kernel_errors(name) for name in REAL}
    rows = [[name, *(f"{error:.2%}" for error in row)] for name, row in errors.items()]
    ranks = rankdata(np.round(list(errors.values()), 10), axis=1).mean(axis=0)
    rows.append(["Mean rank", *(f"{rank:.2f}" for rank in ranks)])
    print_table(["Test error", *(f"`{name}`" for name in ("markov_kernel", *PEERS))], rows)
    print()


def coverage(name: str, n: int, intercept: float, freedom: float) -> list[str]:
    """Return how often each sampler's 95% intervals hold the true coefficients, over 200 tables."""
    truth = np.append(np.linspace(-1, 1, 6), intercept)
    hits = np.zeros(len(SAMPLERS) + 1)
    for seed in range(200):
        rng = np.random.default_rng(10_000 + seed)
        X = rng.standard_t(freedom, size=(n, 6))
        y = rng.random(n) < expit(X @ truth[:-1] + intercept)
        for index, sampler in enumerate((*SAMPLERS, "uniform")):
            model = SubsampledLogisticRegression(sampler, random_state=seed).fit(X, y)
            table = model.summary()
            hits[index] += np.mean((table["ci_low"] < truth) & (truth < table["ci_high"])) / 200
    return [name, *(f"{share:.1%}" for share in hits)]


def main() -> None:
    print("Log-loss gap to all rows that is closed, from 500 / from 1,500 uniform rows\n")
    print_gaps({name: real_cases(name) for name in REAL})
    print_gaps({name: synthetic_cases(name) for name in SYNTHETIC})
    print_kernel_ranks()
    settings = [
        ("50,000 rows", 50_000, 0, 100),
        ("4,000 rows", 4_000, 0, 100),
        ("50,000 rows, t₃ tails", 50_000, 0, 3),
        ("50,000 rows, 2% class", 50_000, -5, 100),
    ]
    header = ["Coverage of 95% intervals", *(f"`{name}`" for name in (*SAMPLERS, "uniform"))]
    print_table(header, (coverage(*setting) for setting in settings))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
