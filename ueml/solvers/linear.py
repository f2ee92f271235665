"""Solving for a Newton step: by Cholesky's method, or by conjugate gradients."""

from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

Operator = Callable[[np.ndarray], np.ndarray]


def invert(hessian: np.ndarray, damping: float = 1e-14) -> Operator:
    """Return v -> (H + damping·diag H)⁻¹v, with more damping where H is singular.

    Damping in proportion to the diagonal leaves the result independent of the columns' units.
    """
    diagonal = hessian.diagonal()
    while damping < 1e3:
        damped = hessian.copy()
        damped.ravel()[:: len(diagonal) + 1] = diagonal * (1 + damping) + (diagonal == 0)
        factor, failed = dpotrf(damped.T, lower=True, clean=False, overwrite_a=True)
        if not failed:
            break
        damping *= 100
    if failed or not factor[-1, -1] < np.inf:
        raise ValueError("X holds values too large to square. Rescale its columns.")
    return lambda vector: dpotrs(factor, vector, lower=True)[0]


def conjugate_gradients(
    multiply: Operator, precondition: Operator, target: np.ndarray, cut: float, max_iter: int
) -> tuple[np.ndarray, int]:
    """Solve H·x = target until the residual is `cut` times its start; return x and the iterations."""
    solution = np.zeros_like(target)
    residual = target.copy()
    direction = precondition(residual)
    size = residual @ direction
    goal = cut**2 * size
    for iteration in range(max_iter):
        if size <= goal:
            return solution, iteration
        product = multiply(direction)
        curvature = direction @ product
        if not curvature > 0:
            break
        solution += size / curvature * direction
        residual -= size / curvature * product
        scaled = precondition(residual)
        size, previous = residual @ scaled, size
        direction = scaled + size / previous * direction
    return solution, max_iter
