import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import sparse
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from ueml import RefinedLogisticRegression
from ueml.solvers import refine

pytestmark = pytest.mark.filterwarnings("error")


def draw(n=40_000, d=14, seed=0, shift=0.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) + rng.normal(size=(n, 1))
    return X, rng.logistic(size=n) < X[:, :6] @ np.linspace(-1, 1, 6) + shift


def hard_case(name, seed=0, d=14):
    X, y = draw(d=d, seed=seed, shift=-8.2 * (name == "0.1% class"))
    rng = np.random.default_rng([seed, 1])
    if name == "raw columns":
        X = (X + rng.uniform(0, 1000, d)) * np.logspace(-4, 7, d)
    elif name == "rare levels":
        levels = np.minimum(rng.zipf(3.5, len(y)), 30)
        X = np.hstack([X, np.eye(30)[levels - 1]])
        y = y | (levels % 4 == 0)
    elif name == "outliers":
        X[rng.integers(len(y), size=12), rng.integers(d, size=12)] = rng.choice([-1e6, 1e6], 12)
    elif name == "collinear":
        X[:, -3:] = np.column_stack([X[:, 0], X[:, 1] - X[:, 2], np.full(len(y), 3.0)])
        X[:, -4] = X[:, 3] + 1e-4 * (y + rng.normal(size=len(y)))
    elif name == "sorted":
        order = np.lexsort([X[:, 0], y])
        X, y = X[order], y[order]
    elif name == "heavy tails":
        X *= rng.standard_cauchy((len(y), 1))
    elif name == "separable":
        y = X[:, 0] > X[:, 1]
    return X, y


def distance_to_optimum(model, X, y, weights=1.0):
    """Return what plain Newton steps with halving still gain, in mean penalised loss."""
    centre = np.median(X, axis=0) * model.fit_intercept
    Z = np.column_stack([X - centre, np.ones(len(y))])[:, : X.shape[1] + model.fit_intercept]
    beta = np.append(model.coef_, model.intercept_ + model.coef_ @ centre)[: Z.shape[1]]
    ridge = (np.arange(len(beta)) < X.shape[1]) / model.C
    weights = np.broadcast_to(weights, len(y))

    def loss(beta):
        return weights @ np.logaddexp(0, (1 - 2.0 * y) * (Z @ beta)) + ridge @ beta**2 / 2

    first = loss(beta)
    for _ in range(30):
        p = expit(Z @ beta)
        hessian = (Z.T * (weights * p * (1 - p))) @ Z + np.diag(ridge)
        gradient, unit = (weights * (p - y)) @ Z + ridge * beta, np.sqrt(hessian.diagonal() + 1e-30)
        step = np.linalg.lstsq(hessian / np.outer(unit, unit), gradient / unit)[0] / unit
        if step @ gradient < 1e-10:
            break
        before = loss(beta)
        while loss(beta - step) > before:
            step /= 2
        beta = beta - step
    return (first - loss(beta)) / weights.sum()


@pytest.fixture
def subsamples(monkeypatch):
    """The sizes of the subsamples drawn, which show that a test took the path that it meant to."""
    sizes, reservoir = [], refine._Reservoir
    monkeypatch.setattr(refine, "_Reservoir", lambda size: sizes.append(size) or reservoir(size))
    return sizes


CASES = ["raw columns", "rare levels", "outliers", "collinear", "sorted", "0.1% class"]


@pytest.mark.parametrize("C", [1.0, 1e4])
@pytest.mark.parametrize("name", [*CASES, "heavy tails", "separable"])
def test_reaches_the_optimum_from_a_subsample(name, C, subsamples):
    X, y = hard_case(name)
    model = RefinedLogisticRegression(C).fit(X, y)
    assert subsamples
    assert distance_to_optimum(model, X, y) < 1e-7


@pytest.mark.parametrize("name", CASES)
def test_reaches_the_optimum_on_a_small_table(name):
    X, y = (part[::10] for part in hard_case(name))
    assert distance_to_optimum(RefinedLogisticRegression().fit(X, y), X, y) < 1e-7


@pytest.mark.parametrize("units", [1.0, np.logspace(-2, 4, 200)], ids=["scaled", "raw"])
def test_reaches_the_optimum_on_a_table_too_wide_for_a_subsample(units, subsamples):
    X, y = draw(2000, 200)
    model = RefinedLogisticRegression().fit(X * units, y)
    assert not subsamples
    assert distance_to_optimum(model, X * units, y) < 1e-7


def test_a_wide_sparse_table_gives_the_dense_fit_and_is_left_unchanged():
    X, y = draw(1500, 200)
    X[np.abs(X) < 2] = 0
    table = sparse.csr_array(X)
    model = RefinedLogisticRegression().fit(table, y)
    assert distance_to_optimum(model, X, y) < 1e-7
    np.testing.assert_array_equal(table.toarray(), X)


def test_an_ordinary_table_takes_a_few_passes_and_any_threads_give_the_same_bits():
    X, y = draw(100_000)
    fits = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            fits.append(RefinedLogisticRegression().fit(X, y))
    assert fits[0].n_iter_ <= 4
    np.testing.assert_array_equal(fits[0].coef_, fits[1].coef_)


@pytest.mark.parametrize("n", [500, 40_000])
@pytest.mark.parametrize(
    "settings",
    [{}, {"class_weight": "balanced"}, {"class_weight": {"no": 5}, "fit_intercept": False}],
)
def test_weights_mean_what_they_do_in_scikit_learn(n, settings):
    X, y = draw(n, shift=-2)
    rng = np.random.default_rng(1)
    labels, weights = np.where(y, "yes", "no"), rng.lognormal(size=n) * (rng.random(n) < 0.7)
    ours = RefinedLogisticRegression(0.1, tol=1e-12, **settings).fit(X, labels, weights)
    peer = LogisticRegression(C=0.1, solver="newton-cholesky", tol=1e-10, **settings)
    peer.fit(X, labels, weights)
    np.testing.assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=2e-5)


def test_a_few_rows_with_most_of_the_weight_are_not_missed():
    X, y = draw()
    weights = np.where(np.arange(len(y)) % 4000 == 7, 1e5, 1.0)
    model = RefinedLogisticRegression().fit(X, y, weights)
    assert distance_to_optimum(model, X, y, weights) < 1e-7


def test_weights_that_are_negative_or_leave_one_class_are_refused():
    X, y = draw(100)
    with pytest.raises(ValueError, match="Negative"):
        RefinedLogisticRegression().fit(X, y, y - 0.5)
    with pytest.raises(ValueError, match="only one class"):
        RefinedLogisticRegression().fit(X, y, y * 1.0)


@pytest.mark.parametrize("n", [600, 30_000])
def test_the_summary_matches_statsmodels(n):
    X, y = draw(n, 10)
    frame = pd.DataFrame((X + 3) * np.logspace(-2, 2, 10), columns=list("abcdefghij"))
    counts = np.arange(n) % 3 + 1
    model = RefinedLogisticRegression(np.inf).fit(frame, y, counts)
    design = frame.assign(intercept=1.0)
    peer = sm.GLM(y, design, sm.families.Binomial(), freq_weights=counts).fit(tol=1e-10)
    table = model.summary(frame, y, counts, alpha=0.1)
    assert list(table.index) == list(design.columns)
    np.testing.assert_allclose(table["std_error"], peer.bse, rtol=1e-4)
    np.testing.assert_allclose(table["z"], peer.tvalues, atol=1e-2)
    np.testing.assert_allclose(table["p_value"], peer.pvalues, atol=1e-2)
    ends = table[["ci_low", "ci_high"]].to_numpy() - peer.conf_int(0.1).to_numpy()
    assert (np.abs(ends).max(axis=1) < 1e-2 * peer.bse).all()


def test_only_the_collinear_columns_get_infinite_errors():
    X, y = draw(500, 7)
    X[:, 6] = X[:, 0] + X[:, 1]
    errors = RefinedLogisticRegression(np.inf).fit(X, y).summary(X, y)["std_error"].to_numpy()
    peer = sm.Logit(y, sm.add_constant(X[:, :6], prepend=False)).fit(disp=False)
    assert np.isinf(errors[[0, 1, 6]]).all()
    np.testing.assert_allclose(errors[[2, 3, 4, 5, 7]], peer.bse[2:], rtol=1e-4)


@pytest.mark.parametrize("n", [300, 40_000])
@pytest.mark.parametrize("complete", [True, False])
def test_separation_is_reported_when_there_is_no_penalty(n, complete):
    X, y = draw(n)
    if complete:
        y = X[:, 0] > 0.3
    else:
        X[:, -1] = y & (np.cumsum(y) <= 3)
    with pytest.warns(ConvergenceWarning, match="separated"):
        model = RefinedLogisticRegression(np.inf).fit(X, y)
    assert model.separable_
    with pytest.raises(ValueError, match="finite C"):
        model.summary(X, y)
    assert not RefinedLogisticRegression().fit(X, y).separable_


@pytest.mark.parametrize("n", [300, 40_000])
def test_a_fit_that_stops_short_says_so(n):
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        assert not RefinedLogisticRegression(max_iter=1).fit(*draw(n)).converged_


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "inf"), (1e200, "large")])
def test_one_bad_cell_of_a_long_table_is_found(value, word):
    X, y = draw()
    X[31_234, 5] = value
    with pytest.raises(ValueError, match=word):
        RefinedLogisticRegression().fit(X, y)


@pytest.fixture(scope="module")
def long_table():
    X, y = draw(200_000, 40)
    X[np.abs(X) < 1] = 0
    X = X.astype(np.float32)
    return X, y, RefinedLogisticRegression(tol=1e-12).fit(X.astype(float), y)


@pytest.mark.parametrize("layout", ["float32", "mapped", "Fortran", "CSR"])
def test_the_table_is_not_copied(layout, long_table, tmp_path):
    X, y, exact = long_table
    if layout == "mapped":
        np.save(tmp_path / "X.npy", X)
        X = np.load(tmp_path / "X.npy", mmap_mode="r")
    elif layout == "Fortran":
        X = np.asfortranarray(X)
    elif layout == "CSR":
        X = sparse.csr_array(X)
    size = X.data.nbytes + X.indices.nbytes if layout == "CSR" else X.nbytes
    # Loading compiled code takes memory too.
    RefinedLogisticRegression().fit(X[:30_000], y[:30_000])
    with threadpool_limits(1):
        tracemalloc.start()
        model = RefinedLogisticRegression().fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 0.25 * size
    np.testing.assert_allclose(model.coef_, exact.coef_, atol=2e-4)
