"""The exact fit to a long table, from a subsample and a few passes.

Each pass computes the table's gradient. The subsample's loss, tilted so that its gradient is the
table's, then stands in for the table's loss and is minimised. Rows of high leverage (outliers,
rare levels, a rare class) are all in the subsample, so their part of the loss is exact however
far a step goes; only the curvature of the ordinary rows is an estimate.
"""

import threading
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from ueml.solvers.blocks import MOST_BLOCK_ROWS, BlockDesign, Link, open_design
from ueml.solvers.linear import factorise
from ueml.solvers.loss import miss_chance
from ueml.solvers.newton import Fit, Minimum, Problem
from ueml.solvers.secant import descend_while_quick

# Rows of the subsample for each column. A pass cuts what is left to gain by about this factor.
ROWS_PER_COLUMN = 200
LEAST_ROWS_PER_COLUMN = 25
# The subsample is a copy, so its share of the table bounds the extra memory.
LARGEST_SHARE = 1 / 12
MOST_SUBSAMPLES = 5
MOST_COLUMNS = 1500
# Random projections that estimate a row's leverage.
PROJECTIONS = 4


def fit_refined(
    X: Any,
    y: np.ndarray,
    *,
    C: float,
    weights: np.ndarray | None,
    fit_intercept: bool,
    tol: float,
    max_iter: int,
    rng: np.random.Generator,
) -> Fit:
    """Minimise what `fit_newton` does, for an array or CSR matrix of any size, without a copy.

    A table too wide for a subsample to help starts with L-BFGS instead. Whichever way it starts,
    Newton's method on all the rows finishes a fit that stalls.
    """
    with open_design(X, fit_intercept) as design:
        penalty = design.penalty(C)
        early = Minimum(np.zeros(design.width), False, False, 0)
        if isinstance(design, BlockDesign):
            passes = _Passes(design, y, weights, penalty, rng)
            long = passes.size >= max(LEAST_ROWS_PER_COLUMN * design.width, 500)
            begin = passes.refine if long and design.d <= MOST_COLUMNS else passes.descend
            early = begin(tol, max_iter)
            if early.converged:
                return early.as_fit(design)
        start = early.beta if early.n_iter else None
        found = Problem(design, y, weights, penalty).minimise(start, tol, max_iter - early.n_iter)
        return found._replace(n_iter=early.n_iter + found.n_iter).as_fit(design)


class _Passes:
    """Fits by whole passes over the table, which keep nothing for each row."""

    def __init__(
        self,
        design: BlockDesign,
        y: np.ndarray,
        weights: np.ndarray | None,
        penalty: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.design, self.y, self.penalty, self.rng = design, y, penalty, rng
        self.weights = np.broadcast_to(1.0, design.n) if weights is None else weights
        self.total = design.n if weights is None else weights.sum()
        # Beside a narrow table, the vectors of a fiftieth of its rows would weigh too much.
        wanted = max(ROWS_PER_COLUMN * design.width, design.n * min(design.d, 6) / 300)
        self.size = int(min(wanted, LARGEST_SHARE * design.n))

    def descend(self, tol: float, max_iter: int) -> Minimum:
        """Return the optimum if the columns are well conditioned, or else a start for Newton."""
        diagonal = self.design.diagonal(self.weights / 4) + self.penalty
        diagonal[diagonal == 0] = 1.0
        # A ridge bounds what is left to gain by ‖gradient‖²/(2·ridge).
        small = 2 * tol * self.total * self.penalty[0]
        beta, converged, n_iter = descend_while_quick(
            self._descent, diagonal, lambda descent: descent.dot(descent) < small, max_iter // 4
        )
        return Minimum(beta, bool(converged), False, n_iter)

    def refine(self, tol: float, max_iter: int) -> Minimum:
        """Return the optimum, or the best point so far once another subsample will not help."""
        beta, hessian = self._pilot()
        passes = 0
        for redrawn in range(MOST_SUBSAMPLES):
            if passes == max_iter:
                break
            descent, problem = self._draw(beta, hessian)
            passes += 1
            margins = problem.margins(beta)
            problem.steps.factor(problem.curvature(miss_chance(margins)), self.penalty)
            last_gain = np.inf
            while True:
                problem.tilt += descent - problem.descent(beta, miss_chance(margins))
                # The next pass will undo any accuracy beyond this.
                found = problem.minimise(beta, np.clip(last_gain / self.total / 1e3, tol, 1e-4), 60)
                if not found.converged and redrawn:
                    return Minimum(beta, False, False, passes)
                if not found.converged:
                    break
                moved = problem.margins(found.beta)
                gain = problem.value(beta, margins) - problem.value(found.beta, moved)
                # With no penalty, a tiny gain for a long step is a sign of separation.
                finite = self.penalty[0] or np.allclose(moved, margins, rtol=1e-3, atol=0.1)
                quick = last_gain < np.inf and gain < last_gain / 20
                if finite and gain <= tol * self.total * (10 if quick else 0.1):
                    return found._replace(n_iter=passes)
                if passes == max_iter:
                    return Minimum(found.beta, False, False, passes)
                ahead = self._descent(found.beta)
                passes += 1
                if -ahead.dot(found.beta - beta) > 2 * gain:
                    break  # The step overshot: the subsample lacks rows that it moved.
                beta, margins, descent = found.beta, moved, ahead
                if gain > last_gain / 8:
                    break
                last_gain = gain
            hessian = problem.steps.hessian(problem.curvature(miss_chance(margins)), self.penalty)
            del problem
        return Minimum(beta, False, False, passes)

    def _pilot(self) -> tuple[np.ndarray, np.ndarray]:
        """Return a rough fit to uniform rows of each class, and its guess at the Hessian."""
        n, wanted = self.design.n, self.size // 12
        drawn, weights = [], []
        for label in (0, 1):
            member = self.y == label
            member &= self.weights > 0
            count = np.count_nonzero(member)
            if count < 8 * wanted:
                rows = self.rng.permutation(np.flatnonzero(member))[:wanted]
            else:
                rows = self.rng.integers(n, size=wanted * n // count)
                rows = rows[member[rows]]
            drawn.append(np.sort(rows))
            weights.append(self.weights[drawn[-1]] * (count / len(rows)))
        rows, weight = np.concatenate(drawn), np.concatenate(weights)
        design = self.design.subset(rows)
        # So few rows need a ridge of their own: C = 1, were the columns standardised.
        ridge = design.diagonal(weight) / len(rows)
        ridge[design.d :] = 0.0
        problem = Problem(design, self.y[rows], weight, self.penalty + ridge)
        beta = problem.minimise(None, 1e-4, 20).beta
        curvature = problem.curvature(miss_chance(problem.margins(beta)))
        return beta, problem.steps.hessian(curvature, self.penalty)

    def _residuals(self, rows: slice, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return one block's weighted residuals, and its part of the descent."""
        values = np.array(self.weights[rows], dtype=np.float64)
        return values, self.design.sweep(rows, beta, values, Link.RESIDUAL, self.y)

    def _descent(self, beta: np.ndarray) -> np.ndarray:
        return self.design.total(lambda rows: self._residuals(rows, beta)[1]) - self.penalty * beta

    def _draw(self, beta: np.ndarray, hessian: np.ndarray) -> tuple[np.ndarray, Problem]:
        """In one pass, compute the descent and draw rows by residual times leverage."""
        design = self.design
        noise = self.rng.standard_normal((design.width, PROJECTIONS))
        directions = solve_triangular(factorise(hessian, 1e-10), noise, lower=True, trans="T")
        directions /= np.sqrt(PROJECTIONS)
        slopes, shifts = map(np.array, zip(*map(design.split, directions.T), strict=True))
        curvature = hessian[-1, -1] if design.centre is not None else self.total / 4
        usual_leverage, least_residual = design.width / curvature, 0.2 * curvature / self.total
        reservoir, seed = _Reservoir(self.size), self.rng.integers(2**63)

        def task(rows: slice) -> np.ndarray:
            residuals, descent = self._residuals(rows, beta)
            scores = design.project(rows, slopes, shifts) + usual_leverage
            scores *= np.abs(residuals) + least_residual * self.weights[rows]
            reservoir.offer(rows.start, scores, np.random.default_rng([seed, rows.start]))
            return descent

        # Short blocks are still in the cache when they are read the second time.
        descent = (
            design.total(task, min(2 * design.block_rows, MOST_BLOCK_ROWS)) - self.penalty * beta
        )
        rows, chances = reservoir.result()
        weights = self.weights[rows] / chances
        return descent, Problem(design.subset(rows), self.y[rows], weights, self.penalty)


class _Reservoir:
    """Priority sampling (Duffield, Lund and Thorup 2007): the `size` rows of largest score/uniform.

    The result does not depend on the order in which threads offer their blocks.
    """

    def __init__(self, size: int) -> None:
        self.size, self.threshold = size, 0.0
        self._parts: list[np.ndarray] = []
        self._held = 0
        self._lock = threading.Lock()

    def offer(self, first_row: int, scores: np.ndarray, rng: np.random.Generator) -> None:
        priorities = scores / (1.0 - rng.random(len(scores)))
        kept = np.flatnonzero(priorities > self.threshold)
        with self._lock:
            self._parts.append(np.stack([priorities[kept], scores[kept], kept + first_row]))
            self._held += len(kept)
            if self._held > 1.5 * self.size:
                self._trim()

    def _trim(self) -> None:
        held = np.concatenate(self._parts, axis=1)
        self._parts.clear()
        if held.shape[1] > self.size:
            cut = np.partition(held[0], -self.size - 1)[-self.size - 1]
            self.threshold = max(self.threshold, cut)
        self._parts.append(held.compress(held[0] > self.threshold, axis=1))
        self._held = self._parts[0].shape[1]

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows in order, and the chance that each had of being kept."""
        self._trim()
        _, scores, rows = self._parts[0][:, np.argsort(self._parts[0][2])]
        return rows.astype(np.intp), scores / np.maximum(scores, self.threshold)
