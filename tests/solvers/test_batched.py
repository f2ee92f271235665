import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.linear_model import LogisticRegression

from ueml.solvers.batched import fit_subsamples


def test_unpenalised_fits_exist_exactly_where_no_plane_separates():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((200, 50), dtype=np.float32), rng.random(200) < 0.5
    samples = np.array([rng.choice(200, 105, replace=False) for _ in range(20)])
    fits = fit_subsamples(
        X, y, samples, np.ones(105), C=np.inf, fit_intercept=False, tol=1e-8, isotropic=True
    )
    assert 0 < fits.separable.sum() < 20
    peer = LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    for rows, coefs, converged, separable in zip(samples, *fits, strict=True):
        signed = X[rows] * np.where(y[rows], 1.0, -1.0)[:, None]
        plane = linprog(np.zeros(50), -signed, -np.ones(105), bounds=(None, None))
        assert separable == plane.success != converged
        if converged:
            exact = peer.fit(X[rows].astype(float), y[rows]).coef_[0]
            assert np.linalg.norm(coefs[:-1] - exact) < 1e-4 * np.linalg.norm(exact)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_level_seen_in_one_class_alone_has_no_unpenalised_fit(dtype):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((1000, 50)).astype(dtype), rng.random(1000) < 0.5
    X[:, 0] = y & (rng.random(1000) < 0.05)
    samples = np.array([rng.choice(1000, 600, replace=False) for _ in range(4)])
    fits = fit_subsamples(X, y, samples, np.ones(600), C=np.inf, fit_intercept=True, tol=1e-8)
    assert fits.separable.all()
    assert not fits.converged.any()
