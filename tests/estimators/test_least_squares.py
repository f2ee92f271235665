import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import least_squares
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

from ueml import LeastSquaresLogisticRegression

pytestmark = pytest.mark.filterwarnings("error")
both_solvers = pytest.mark.parametrize("solver", ["lm", "gauss-newton"])


def draw(n=500, d=4, seed=0):
    """The model is wrong for these labels, so least squares and likelihood disagree."""
    rng = np.random.default_rng(seed)
    X = rng.standard_t(5, (n, d))
    return X, rng.logistic(size=n) < X[:, 0] - X[:, 1] + X[:, 0] * X[:, 1] + 0.5


def scipy_probabilities(X, y):
    Z = np.column_stack([X, np.ones(len(y))])

    def jacobian(beta):
        return Z * (expit(Z @ beta) * expit(-Z @ beta))[:, None]

    start = np.zeros(Z.shape[1])
    return y + least_squares(lambda b: expit(Z @ b) - y, start, jacobian, ftol=1e-13).fun


@both_solvers
# Factored steps, conjugate gradients, and a table that is read in blocks.
@pytest.mark.parametrize("shape", [(200, 2), (2000, 55), (20_000, 14)])
def test_reaches_the_optimum_of_scipy_on_scaled_and_raw_columns(solver, shape):
    X, y = draw(*shape)
    expected = scipy_probabilities(X, y)
    for table in (X, (X + 1000) * np.logspace(-5, 7, shape[1])):
        model = LeastSquaresLogisticRegression(solver).fit(table, y)
        assert model.converged_
        assert model.rms_ == pytest.approx(np.sqrt(np.mean((y - expected) ** 2)), abs=1e-8)
        np.testing.assert_allclose(model.predict_proba(table)[:, 1], expected, atol=2e-4)


@both_solvers
def test_copied_and_constant_columns_and_a_sparse_layout_change_nothing(solver):
    X, y = draw()
    padded = sparse.csr_array(np.column_stack([X, X[:, 0], np.zeros(500), np.full(500, 0.1)]))
    model = LeastSquaresLogisticRegression(solver).fit(padded, y)
    np.testing.assert_allclose(
        model.predict_proba(padded)[:, 1], scipy_probabilities(X, y), atol=2e-4
    )


@both_solvers
@pytest.mark.parametrize(("limit", "count"), [("max_iter", "n_iter_"), ("max_evals", "n_evals_")])
def test_a_limit_ends_the_fit_and_is_named(solver, limit, count):
    X, y = draw()
    with pytest.warns(ConvergenceWarning, match=f"{limit}=2"):
        model = LeastSquaresLogisticRegression(solver, **{limit: 2}).fit(X, y)
    assert (model.converged_, getattr(model, count)) == (False, 2)
    assert model.rms_ == pytest.approx(np.sqrt(np.mean((y - model.predict_proba(X)[:, 1]) ** 2)))


def test_the_defaults_are_the_books():
    expected = {"solver": "lm", "margin": 0, "max_iter": 80, "max_evals": 1000, "tol": 1e-4}
    assert LeastSquaresLogisticRegression().get_params() == expected


@pytest.mark.parametrize("margin", [-0.2, 0.01, 0.3])
def test_the_margin_moves_the_threshold_and_not_the_probabilities(margin):
    X, y = draw()
    p = LeastSquaresLogisticRegression().fit(X, y).predict_proba(X)[:, 1]
    model = LeastSquaresLogisticRegression(margin=margin).fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(X)[:, 1], p)
    np.testing.assert_array_equal(model.predict(X), p > 0.5 + margin)


@both_solvers
def test_separable_rows_are_flagged_and_all_classified(solver):
    X, _ = draw()
    y = X[:, 0] > X[:, 1]
    model = LeastSquaresLogisticRegression(solver).fit(X, y)
    assert model.separable_
    assert model.score(X, y) == 1
