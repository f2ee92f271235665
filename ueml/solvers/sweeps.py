"""Compiled single passes over a C-ordered table, accumulated in float64 whatever its type."""

import numpy as np

from ueml.solvers.compiled import njit

# Sums may be reordered, but NaN and infinity must still spread: that is how bad input is found.
REORDER = {"reassoc", "contract"}


@njit(fastmath=REORDER)
def sweep(
    X: np.ndarray, coef: np.ndarray, intercept: float, y: np.ndarray, values: np.ndarray, link: int
) -> np.ndarray:
    """Update `values` as `ueml.solvers.blocks.Link` describes, and return values·X.

    The rows are read as four distant streams, which doubles what one core gets from memory.
    """
    n, d = X.shape
    total = np.zeros(d)
    r = np.zeros(4)
    quarter = (n + 3) // 4
    for i in range(quarter):
        x0, x1 = X[i], X[min(i + quarter, n - 1)]
        x2, x3 = X[min(i + 2 * quarter, n - 1)], X[min(i + 3 * quarter, n - 1)]
        z0 = z1 = z2 = z3 = intercept
        if link != 0:
            for j in range(d):
                z0 += x0[j] * coef[j]
                z1 += x1[j] * coef[j]
                z2 += x2[j] * coef[j]
                z3 += x3[j] * coef[j]
        r[0], r[1], r[2], r[3] = z0, z1, z2, z3
        for k in range(4):
            row = i + k * quarter
            if row >= n:
                r[k] = 0.0
                continue
            if link == 1:
                values[row] *= r[k]
            elif link == 2:
                sign = 2.0 * y[row] - 1.0
                values[row] *= sign / (1.0 + np.exp(min(sign * r[k], 300.0)))
            r[k] = values[row]
        r0, r1, r2, r3 = r[0], r[1], r[2], r[3]
        for j in range(d):
            total[j] += r0 * x0[j] + r1 * x1[j] + r2 * x2[j] + r3 * x3[j]
    return total


@njit(fastmath=REORDER)
def sum_squares(X: np.ndarray, centre: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return values·(X − centre)²."""
    total = np.zeros(X.shape[1])
    for i in range(X.shape[0]):
        value = values[i]
        for j in range(X.shape[1]):
            total[j] += value * (X[i, j] - centre[j]) ** 2
    return total


@njit(fastmath=REORDER)
def project(X: np.ndarray, slopes: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Return ‖slopes·x + shifts‖² for each row x, given four rows of slopes."""
    lengths = np.empty(X.shape[0])
    for i in range(X.shape[0]):
        z0, z1, z2, z3 = shifts[0], shifts[1], shifts[2], shifts[3]
        for j in range(X.shape[1]):
            z0 += X[i, j] * slopes[0, j]
            z1 += X[i, j] * slopes[1, j]
            z2 += X[i, j] * slopes[2, j]
            z3 += X[i, j] * slopes[3, j]
        lengths[i] = z0 * z0 + z1 * z1 + z2 * z2 + z3 * z3
    return lengths
