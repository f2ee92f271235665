import numpy as np
import pytest

from ueml.sampling.curvature import Curvature, affine, total


def problem(rows, columns):
    rng = np.random.default_rng(0)
    Z = rng.normal(3, 1, size=(rows, columns))
    weights, ridge = rng.uniform(0.1, 2, rows), rng.uniform(0.5, 2, columns)
    design = np.column_stack([Z, np.ones(rows)])
    hessian = design.T @ (weights[:, None] * design) + np.diag([*ridge, 0])
    return Curvature(Z, weights, ridge), design, hessian


@pytest.mark.parametrize("shape", [(60, 5), (8, 30)])
def test_solve_agrees_with_the_dense_hessian(shape):
    curvature, design, hessian = problem(*shape)
    expected = np.linalg.solve(hessian, design.T)
    np.testing.assert_allclose(curvature.solve(design.T), expected, atol=1e-7)


@pytest.mark.parametrize("shape", [(60, 5), (8, 30)])
def test_probes_estimate_leverages_without_bias(shape):
    curvature, design, hessian = problem(*shape)
    rng = np.random.default_rng(1)
    estimates = [((design @ curvature.probes(rng)) ** 2).sum(axis=1) for _ in range(400)]
    exact = np.diag(design @ np.linalg.solve(hessian, design.T))
    np.testing.assert_allclose(np.mean(estimates, axis=0), exact, rtol=0.06)


def test_products_include_the_intercept():
    _, design, hessian = problem(9, 4)
    np.testing.assert_allclose(affine(design[:, :-1], hessian), design @ hessian)
    np.testing.assert_allclose(total(design[:, :-1], design), design.T @ design)
