import numpy as np
import pytest
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from ueml.estimators.bagged import BaggedLogisticRegression
from ueml.theory.bagging import predict_bagging

pytestmark = pytest.mark.filterwarnings("error")


def table(n, d, seed=0, kappa=2.0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, d))
    return X, rng.random(n) < expit(kappa * X.sum(axis=1) / np.sqrt(d))


def assert_matches_scikit_learn(model, X, y, tolerance):
    peer = LogisticRegression(
        C=model.C, fit_intercept=model.fit_intercept, solver="newton-cholesky", tol=1e-12
    )
    X = X.astype(float)
    logits = [peer.fit(X[rows], y[rows]).decision_function(X) for rows in model.estimators_samples_]
    assert model.decision_function(X) == pytest.approx(np.mean(logits, axis=0), abs=tolerance)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(("d", "dtype"), [(3, np.float32), (70, np.float32), (70, np.float64)])
def test_is_the_average_of_scikit_learns_fits(d, dtype, fit_intercept):
    X, y = table(400, d)
    X = (X + 0.3).astype(dtype)
    model = BaggedLogisticRegression(18, 0.6, C=0.5, fit_intercept=fit_intercept, random_state=0)
    assert_matches_scikit_learn(model.fit(X, y), X, y, 1e-4)


@pytest.mark.parametrize("kind", ["units", "collinear", "rotated"])
def test_wide_fits_converge_on_awkward_columns(kind):
    X, y = table(1500, 70)
    rng = np.random.default_rng(1)
    if kind == "units":
        X = X * np.logspace(-2, 4, 70) + 100
    elif kind == "collinear":
        X[:, 1] = X[:, 0] + 1e-3 * X[:, 1]
        X *= 1e3
    else:
        X = (X * np.logspace(0, 4, 70)) @ np.linalg.qr(rng.standard_normal((70, 70)))[0]
    X = X.astype(np.float32)
    assert_matches_scikit_learn(BaggedLogisticRegression(3, random_state=0).fit(X, y), X, y, 1e-3)


def test_huge_float32_values_do_not_overflow():
    X, y = table(1000, 70)
    huge = BaggedLogisticRegression(3, random_state=0).fit(np.float32(X * 1e20), y)
    plain = BaggedLogisticRegression(3, C=np.inf, random_state=0).fit(X, y)
    assert huge.coef_ * 1e20 == pytest.approx(plain.coef_, abs=1e-4)


def test_subsamples_are_distinct_rows_with_the_tables_class_share():
    X, y = table(500, 2)
    samples = BaggedLogisticRegression(4, 0.3, random_state=0).fit(X, y).estimators_samples_
    assert len({tuple(rows) for rows in samples}) == 4
    for rows in samples:
        assert len(set(rows)) == len(rows) == pytest.approx(150, abs=1)
        assert y[rows].sum() == round(0.3 * y.sum())


@pytest.mark.parametrize("d", [2, 70])
def test_a_single_positive_keeps_its_share(d):
    X, _ = table(2000, d)
    y = np.arange(2000) == 7
    model = BaggedLogisticRegression(12, 0.1, C=1e-4, random_state=0).fit(X, y)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(1 / 2000, rel=0.01)


def test_separable_subsamples_are_counted_and_left_out():
    X, y = table(80, 20, kappa=0)
    with pytest.warns(ConvergenceWarning, match="of 20 subsamples are separable"):
        model = BaggedLogisticRegression(20, 0.55, C=np.inf, random_state=0).fit(X, y)
    assert len(model.estimator_coefs_) == 20 - model.n_separable_
    assert_matches_scikit_learn(model, X, y, 1e-3)
    with pytest.raises(ValueError, match=r"10 of 10 subsamples are separable.*finite C"):
        BaggedLogisticRegression(C=np.inf).fit(X, X[:, 0] > 0)


def test_measured_correlation_follows_the_theory():
    model = BaggedLogisticRegression(
        10, 0.5, C=1 / (0.1 * 400), fit_intercept=False, random_state=0
    )
    measured = [model.fit(*table(800, 200, seed, kappa=1)).correlation_ for seed in range(10)]
    assert np.mean(measured) == pytest.approx(predict_bagging(2, 0.5, 1, 0.1).correlation, abs=0.02)
