"""Newton's method for several penalised fits at once, on subsamples of one wide table.

A pass over the table is bound by memory, so one matrix product serves all the fits for little
more than the cost of one. Each fit's conjugate gradients read only its rows with curvature.
"""

import numpy as np

from ueml.solvers.linear import conjugate_gradients
from ueml.solvers.newton import search_line

MAX_ITER = 40
MAX_PRODUCTS = 200
# Rows below this share of the mean curvature are left out of the Hessian, never of the gradient.
FAINT = 0.02


def fit_batch(
    X: np.ndarray,
    y: np.ndarray,
    samples: np.ndarray,
    weights: np.ndarray,
    *,
    C: float,
    fit_intercept: bool,
    tol: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Minimise the objective of `fit_newton`, for finite C, on each row of indices in `samples`.

    `weights` has one entry for each column of `samples`. Return a row of coefficients for each
    fit, with the intercept last, and which fits converged. One whose columns are too badly
    conditioned for conjugate gradients is left unfinished.
    """
    n, d = X.shape
    dtype = np.float32 if X.dtype == np.float32 else np.float64
    centre = (X.mean(axis=0, dtype=np.float64) * fit_intercept).astype(dtype)
    Z = np.empty((n, d + 1), dtype)
    np.subtract(X, centre, out=Z[:, :d])
    Z[:, d] = fit_intercept
    Z *= np.where(y, 1, -1).astype(dtype)[:, None]
    # Columns of at most 1 cannot overflow float32 when they are squared.
    scale = np.maximum(np.maximum(Z.max(axis=0), -Z.min(axis=0)), 1)
    Z /= scale
    penalty = np.append(np.full(d, 1 / C), 0.0 if fit_intercept else 1.0) / scale / scale
    goal = 2 * tol * weights.sum()
    diagonal = np.einsum("ij,ij->j", Z, Z) * (weights.sum() / (4 * n)) + penalty

    beta = np.zeros((len(samples), d + 1))
    margins = np.zeros(samples.shape)
    misses = np.full(samples.shape, 0.5)
    converged = np.zeros(len(samples), bool)
    running = np.arange(len(samples))
    for _ in range(MAX_ITER):
        pulls = np.zeros((len(running), n), dtype)
        # The floor keeps float32 away from subnormal numbers, which are very slow.
        np.put_along_axis(pulls, samples[running], weights * misses[running] + 1e-20, axis=1)
        descents = pulls @ Z - penalty * beta[running]
        solved = [
            _solve(
                Z,
                samples[fit],
                weights * misses[fit] * (1 - misses[fit]),
                penalty,
                diagonal,
                descent,
                goal,
            )
            for fit, descent in zip(running, descents, strict=True)
        ]
        kept = np.array([used < MAX_PRODUCTS for _, used in solved])
        steps = np.array([step for step, _ in solved])[kept]
        running, promises = running[kept], np.vecdot(steps, descents[kept])
        moves = steps.astype(dtype) @ Z.T
        for fit, step, promise, all_moves in zip(running, steps, promises, moves, strict=True):
            move = all_moves[samples[fit]].astype(np.float64)
            length, misses[fit] = search_line(
                margins[fit], move, weights, penalty * step, beta[fit], step, promise
            )
            beta[fit] += length * step
            margins[fit] += length * move
            converged[fit] = promise <= goal and length <= 1
        running = running[~converged[running]]
        if not len(running):
            break
    beta /= scale
    beta[:, d] -= beta[:, :d] @ centre
    return beta, converged


def _solve(
    Z: np.ndarray,
    rows: np.ndarray,
    curvature: np.ndarray,
    penalty: np.ndarray,
    diagonal: np.ndarray,
    descent: np.ndarray,
    goal: float,
) -> tuple[np.ndarray, int]:
    """Return one fit's Newton step, and the number of Hessian products that it took."""
    curved = curvature >= FAINT * curvature.mean()
    block, curvature = Z[rows[curved]], curvature[curved].astype(Z.dtype)

    def multiply(vector: np.ndarray) -> np.ndarray:
        return (curvature * (block @ vector.astype(Z.dtype))) @ block + penalty * vector

    # A rough solve misses the flat directions of collinear columns, so a last step is a close one.
    for cut in (0.1, 1e-3):
        step, used = conjugate_gradients(
            multiply, lambda v: v / diagonal, descent, cut, MAX_PRODUCTS
        )
        if step @ descent > goal:
            break
    return step, used
