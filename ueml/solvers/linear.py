"""Solving for a Newton step: by Cholesky's method, or by conjugate gradients."""

from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

Operator = Callable[[np.ndarray], np.ndarray]

TOO_LARGE = "X holds values too large to square. Rescale its columns."


def factorise(hessian: np.ndarray, damping: float = 1e-14) -> np.ndarray:
    """Return L, in the lower triangle, with LLᵀ = H + damping·diag H; more damping if it must.

    Damping in proportion to the diagonal leaves the result independent of the columns' units.
    """
    diagonal = hessian.diagonal()
    while damping < 1e3:
        damped = hessian.copy()
        damped.ravel()[:: len(diagonal) + 1] = diagonal * (1 + damping) + (diagonal == 0)
        factor, failed = dpotrf(damped.T, lower=True, clean=False, overwrite_a=True)
        if not failed and factor.trace() < np.inf:
            return factor
        damping *= 100
    raise ValueError(TOO_LARGE)


def invert(hessian: np.ndarray, damping: float = 1e-14) -> Operator:
    """Return v -> H⁻¹v, damped as in `factorise`."""
    factor = factorise(hessian, damping)
    return lambda vector: dpotrs(factor, vector, lower=True)[0]


def conjugate_gradients(
    multiply: Operator, precondition: Operator, target: np.ndarray, cut: float, max_iter: int
) -> tuple[np.ndarray, int]:
    """Solve H·x = target to `cut` times the first residual; return x and the products taken."""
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
