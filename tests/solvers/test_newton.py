import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import linprog, minimize
from scipy.special import expit

from ueml.solvers.loss import logistic_loss, miss_chance
from ueml.solvers.newton import fit_newton


def draw(n, d, seed=0, signal=1.5):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    return X, rng.logistic(size=n) < X @ rng.normal(size=d) * signal / np.sqrt(d) + 0.5


def joined(fit):
    return np.append(fit.coef, fit.intercept)


def test_the_loss_is_accurate_at_any_margin():
    margins = np.array([-1e6, -800, -30, 0, 30, 200, 1e6])
    np.testing.assert_allclose(logistic_loss(margins), np.logaddexp(0, -margins), rtol=1e-14)
    np.testing.assert_allclose(miss_chance(margins), expit(-margins), rtol=1e-14, atol=1e-100)


# Factored steps, conjugate gradients, and more columns than rows.
@pytest.mark.parametrize("shape", [(200, 4), (500, 70), (40, 90)])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_matches_bfgs_with_weights_an_offset_and_a_ridge(shape, fit_intercept):
    X, y = draw(*shape)
    rng = np.random.default_rng(1)
    weights, offset = rng.exponential(size=len(y)), rng.normal(size=len(y))
    Z = np.column_stack([X, np.full(len(y), float(fit_intercept))])

    def objective(beta):
        odds, ridge = Z @ beta + offset, np.append(beta[:-1], 0) / 0.3
        value = weights @ (np.logaddexp(0, odds) - y * odds) + ridge @ beta / 2
        return value, (weights * (expit(odds) - y)) @ Z + ridge

    expected = minimize(objective, np.zeros(Z.shape[1]), jac=True, method="BFGS", tol=1e-9).x
    fit = fit_newton(X, y, C=0.3, weights=weights, offset=offset, fit_intercept=fit_intercept)
    assert fit.converged
    np.testing.assert_allclose(joined(fit), expected, atol=1e-5)


@pytest.mark.parametrize("d", [3, 60])
def test_matches_statsmodels_whatever_the_units_of_the_columns(d):
    X, y = draw(1000, d)
    expected = sm.Logit(y, sm.add_constant(X)).fit(disp=False).predict()
    raw = (X + 1e4) * np.logspace(-6, 9, d)
    fit = fit_newton(raw, y, C=np.inf)
    assert fit.converged
    np.testing.assert_allclose(expit(raw @ fit.coef + fit.intercept), expected, atol=2e-6)


def test_the_start_does_not_move_the_end():
    X, y = draw(300, 5)
    cold = fit_newton(X, y)
    assert fit_newton(X, y, start=joined(cold)).n_iter == 1
    np.testing.assert_allclose(joined(fit_newton(X, y, start=np.full(6, 1e3))), joined(cold))


def test_a_fit_that_is_cut_short_says_so():
    fit = fit_newton(*draw(300, 5), max_iter=1)
    assert (fit.converged, fit.separable, fit.n_iter) == (False, False, 1)


def has_no_optimum(X, y):
    """Whether some direction raises a margin and lowers none (Albert and Anderson 1984)."""
    signed = sm.add_constant(X) * (2.0 * y - 1)[:, None]
    return linprog(-signed.sum(axis=0), -signed, np.zeros(len(y)), bounds=(-1, 1)).fun < -1e-6


@pytest.mark.parametrize("shape", [(25, 6), (160, 55)])
def test_separation_is_found_exactly_where_a_linear_program_finds_it(shape):
    verdicts = []
    for seed in range(20):
        X, y = draw(*shape, seed, signal=3)
        fit = fit_newton(X, y, C=np.inf)
        verdicts.append(has_no_optimum(X, y))
        assert (fit.separable, fit.converged) == (verdicts[-1], not verdicts[-1])
        assert fit_newton(X, y, C=1e6).converged
    assert 0 < sum(verdicts) < 20


@pytest.mark.parametrize("d", [3, 60])
def test_a_level_with_one_class_is_separation_unless_a_row_of_the_other_counts(d):
    X, y = draw(800, d)
    X[:, 0] = np.arange(800) < 6
    y[:6] = [0, 1, 1, 1, 1, 1]
    assert fit_newton(X, y, C=np.inf).converged
    assert fit_newton(X[1:], y[1:], C=np.inf).separable
    assert fit_newton(X, y, C=np.inf, weights=np.arange(800) > 0).separable
