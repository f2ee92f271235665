"""Newton's method for fits on several subsamples of one table.

A pass over a wide table is bound by memory, so one matrix product serves all the fits for little
more than the cost of one. Each fit's conjugate gradients read only its rows with curvature, in
single precision: a rough Hessian slows Newton's method a little, but does not move its end.
"""

from typing import NamedTuple

import numpy as np

from ueml.solvers.linear import Operator, conjugate_gradients, invert
from ueml.solvers.loss import miss_chance
from ueml.solvers.newton import fit_newton, search_line

# Below this many columns, a factorisation for each fit is as quick as a batch.
FEW_COLUMNS = 16
# Rows for each column.
TALL = 20
MAX_ITER = 40
# Rows below this share of the mean curvature are left out of the Hessian, never of the gradient.
FAINT = 0.02
# A fit keeps its copy of those rows between steps only up to this size.
KEPT_BYTES = 4 << 20


class Fits(NamedTuple):
    """One entry for each subsample; a row of `coefs` ends with the intercept."""

    coefs: np.ndarray
    converged: np.ndarray
    separable: np.ndarray


def fit_subsamples(
    X: np.ndarray,
    y: np.ndarray,
    samples: np.ndarray,
    weights: np.ndarray,
    *,
    C: float,
    fit_intercept: bool,
    tol: float,
    isotropic: bool = False,
) -> Fits:
    """Minimise the objective of `fit_newton` on each row of distinct indices in `samples`.

    `weights` has one entry for each column of `samples`. `isotropic` promises rows from a round
    normal law: no columns are collinear, and a subsample is wholly separable or not at all.
    """
    n, d = X.shape
    coefs = np.zeros((len(samples), d + 1))
    converged, separable = np.zeros((2, len(samples)), bool)

    def fit_one(index: int, start: np.ndarray | None) -> np.ndarray | None:
        rows = samples[index]
        fit = fit_newton(
            X[rows],
            y[rows],
            C=C,
            weights=weights,
            start=start,
            fit_intercept=fit_intercept,
            tol=tol,
        )
        coefs[index] = np.append(fit.coef, fit.intercept)
        converged[index], separable[index] = fit.converged, fit.separable
        return coefs[index] if fit.converged else None

    # On a tall table the fits are alike, so the first gives the others a start and a Hessian.
    tall = n >= TALL * d
    start = fit_one(0, None) if tall else None
    # Each fit of a batch holds a few vectors as long as the table, so narrow tables get fewer.
    size = min(16, d // 4)
    # A batch reads the whole table, which pays only where the subsamples cover it. It cannot tell
    # partial separation from convergence, so it needs a ridge or the promise.
    if d >= FEW_COLUMNS and samples[tall:][:size].size >= n and (np.inf > C or isotropic):
        batch = _Batch(X, y, weights, C, fit_intercept, tol, isotropic)
        for first in range(tall, len(samples), size) if batch.prepare(start) else ():
            part = slice(first, first + size)
            coefs[part], converged[part] = batch.fit(samples[part])
    for index in np.flatnonzero(~converged[tall:]) + tall:
        start = fit_one(index, start)
    return Fits(coefs, converged, separable)


class _Batch:
    """A fit that is separable, or too badly conditioned, is left unfinished for `fit_newton`."""

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        C: float,
        fit_intercept: bool,
        tol: float,
        isotropic: bool,
    ) -> None:
        n, d = X.shape
        dtype: type = np.float32 if X.dtype == np.float32 else np.float64
        centre = X.mean(axis=0, dtype=float) if fit_intercept else np.zeros(d)
        self.centre: np.ndarray = centre.astype(dtype)
        self.Z = Z = np.empty((n, d + 1), dtype)
        np.subtract(X, self.centre, out=Z[:, :d])
        Z[:, d] = fit_intercept
        self.penalty = np.append(np.full(d, 1 / C), 0.0 if fit_intercept else 1.0)
        self.sign, self.weights = np.where(y, 1.0, -1.0), weights
        self.goal, self.isotropic = 2 * tol * weights.sum(), isotropic

    def prepare(self, start: np.ndarray | None) -> bool:
        """Set the start and the preconditioner; return whether single precision holds the table."""
        Z, share = self.Z, self.weights.sum() / len(self.Z)
        diagonal = np.einsum("ij,ij->j", Z, Z) * (share / 4) + self.penalty
        if not 1e-20 < diagonal.min() <= diagonal.max() < 1e25:
            return False
        self.start, self.margins = np.zeros(Z.shape[1]), np.zeros(len(Z))
        self.precondition: Operator = lambda vector: vector / diagonal
        if start is not None:
            self.start = np.append(start[:-1], start[-1] + self.centre @ start[:-1])
            self.margins = self.sign * (Z @ self.start.astype(Z.dtype))
            miss = miss_chance(self.margins)
            rooted = Z * np.sqrt(share * miss * (1 - miss) + 1e-10).astype(Z.dtype)[:, None]
            self.precondition = invert(rooted.T @ rooted + np.diag(self.penalty), 1e-6)
        return True

    def fit(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each fit's coefficients, and which fits converged."""
        Z, weights, penalty = self.Z, self.weights, self.penalty
        beta = np.tile(self.start, (len(samples), 1))
        converged = np.zeros(len(samples), bool)
        signs = self.sign[samples]
        margins = self.margins[samples]
        misses = miss_chance(margins)
        hessians = [_Hessian(self, rows) for rows in samples]
        running = list(range(len(samples)))
        for _ in range(MAX_ITER):
            pulls = np.zeros((len(running), len(Z)), Z.dtype)
            for pull, fit in zip(pulls, running, strict=True):
                # The floor keeps float32 away from subnormal numbers, which are very slow.
                pull[samples[fit]] = signs[fit] * (weights * misses[fit] + 1e-20)
            descents = _product(pulls, Z) - penalty * beta[running]
            steps = np.zeros_like(descents)
            solved = np.zeros(len(running), bool)
            for index, fit in enumerate(running):
                steps[index], solved[index] = hessians[fit].solve(misses[fit], descents[index])
                if not solved[index]:
                    # The other subsamples of the table are as badly conditioned.
                    break
            moves = _product(steps.astype(Z.dtype), Z.T)
            unfinished = []
            for index in np.flatnonzero(solved).tolist():
                fit, step = running[index], steps[index]
                promise = step @ descents[index]
                move = signs[fit] * moves[index, samples[fit]]
                length, misses[fit] = search_line(
                    margins[fit], move, weights, penalty * step, beta[fit], step, promise
                )
                beta[fit] += length * step
                margins[fit] += length * move
                if not penalty[0] and margins[fit].min() > 0:
                    continue
                converged[fit] = promise <= self.goal and length <= 1
                if not converged[fit]:
                    unfinished.append(fit)
            if not (running := unfinished):
                break
        beta[:, -1] -= beta[:, :-1] @ self.centre
        return beta, converged


def _product(vectors: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    # BLAS copies the matrix for a general product, which a few vectors do not repay.
    return np.array([row @ matrix for row in vectors]) if len(vectors) < 4 else vectors @ matrix


class _Hessian:
    """One fit's Hessian, as a single-precision copy of its rows with curvature."""

    def __init__(self, batch: _Batch, rows: np.ndarray) -> None:
        self.batch, self.rows = batch, rows
        self.kept: tuple[np.ndarray, np.ndarray] | None = None

    def _gather(self, curvature: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a mask that covers the rows with curvature, and the rows that it selects."""
        faint = FAINT * curvature.mean()
        if self.kept:
            curved, held = curvature >= faint, self.kept[0]
            if held[curved].all() and curved.sum() > 0.7 * held.sum():
                return self.kept
        held = curvature >= faint / 2
        block = self.batch.Z[self.rows[held]].astype(np.float32, copy=False)
        self.kept = (held, block) if block.nbytes <= KEPT_BYTES else None
        return held, block

    def solve(self, miss: np.ndarray, descent: np.ndarray) -> tuple[np.ndarray, bool]:
        """Return the Newton step, and whether conjugate gradients reached it."""
        batch = self.batch
        penalty, goal = batch.penalty, batch.goal
        curvature = batch.weights * miss * (1 - miss)
        held, block = self._gather(curvature)
        curvature = (curvature[held] + 1e-20).astype(np.float32)
        budget = min(200, 2 * len(descent))

        def multiply(vector: np.ndarray) -> np.ndarray:
            return (curvature * (block @ vector.astype(np.float32))) @ block + penalty * vector

        # A rough solve misses the flat directions of collinear columns, so a last step is a close
        # one, unless the ridge bounds what it could miss.
        for cut in (0.1,) if batch.isotropic else (0.1, 1e-3):
            step, used = conjugate_gradients(multiply, batch.precondition, descent, cut, budget)
            if step @ descent > goal or descent @ descent <= 100 * goal * penalty[0]:
                break
        return step, used < budget
