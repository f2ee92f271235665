"""Logistic regression by least squares: minimise Σ (y − σ(Z·beta))²."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ueml.solvers.blocks import open_design
from ueml.solvers.loss import miss_chance
from ueml.solvers.secant import Secants
from ueml.solvers.steps import Steps

# Marquardt's damping, as a share of the diagonal of JᵀJ at the start.
FIRST_DAMPING = 1e-3
# JᵀJ leaves out the residuals' own curvature, which slows the last digits wherever the model is
# wrong for the data. Once a step gains less than this share, the last few steps make up for it.
CLOSE = 1e-2


@dataclass(frozen=True)
class LeastSquaresFit:
    """`stopped_by` names the setting that ended the fit: "tol", "max_iter" or "max_evals"."""

    coef: np.ndarray
    intercept: float
    rms: float
    stopped_by: str
    separable: bool
    n_iter: int
    n_evals: int


def fit_least_squares(
    X: Any, y: np.ndarray, *, damped: bool, tol: float, max_iter: int, max_evals: int
) -> LeastSquaresFit:
    """Run Levenberg-Marquardt if `damped`, or else Gauss-Newton with step halving, from zero.

    With q = |y − p|, the Jacobian is J = diag(q(1 − q))·Z. It is never stored. The fit has
    converged when a step moves the vector of fitted probabilities by less than `tol`.
    """
    # The vectors below outweigh a narrow table, and its copy is quicker to read.
    with open_design(X, fit_intercept=True, copied_columns=10) as design:
        steps, sign = Steps(design, design.n), 2.0 * y - 1.0
        beta, margins = np.zeros(design.width), np.zeros(design.n)
        miss = miss_chance(margins)
        scale = design.diagonal(np.full(design.n, 1 / 16))
        damping = FIRST_DAMPING if damped else 0.0
        secants, last = Secants(4), None
        n_iter, n_evals, stopped_by = 0, 1, ""
        while not stopped_by:
            n_iter += 1
            slope = miss * (1 - miss)
            curvature, descent = slope * slope, design.transposed(sign * miss * slope)
            if last is None:
                secants.pairs.clear()
            else:
                secants.add(last[0], last[1] - descent)
            solve = partial(steps.solve, curvature)
            step, growth = secants.correct(partial(solve, damping * scale), descent), 2.0
            while n_evals < max_evals:
                n_evals += 1
                moved = margins + sign * design.times(step)
                trial = miss_chance(moved)
                change = miss - trial
                gain, small = change.dot(miss) + change.dot(trial), change.dot(change) < tol**2
                if gain > 0 or small:
                    break
                if secants.pairs:
                    secants.pairs.clear()
                    step = solve(damping * scale, descent)
                elif damped:
                    damping, growth = damping * growth, 2 * growth
                    step = solve(damping * scale, descent)
                else:
                    step /= 2
            else:
                stopped_by = "max_evals"
                break
            if gain > 0:
                promise = step.dot(descent + damping * scale * step)
                # Nielsen's rule, but quicker to let go of a damping that is not needed.
                damping *= max(0.05, 1 - (2 * gain / max(promise, gain) - 1) ** 3)
                beta, margins, miss = beta + step, moved, trial
                last = (step, descent) if gain < CLOSE * miss.dot(miss) else None
            if small:
                # Damping, or a loose solve, can also make a step small: ask for one with neither.
                damping *= 1e-6
                full = solve(damping * scale, descent, strict=True)
                if gain <= 0 or descent.dot(full) < 100 * tol**2:
                    stopped_by = "tol"
            if not stopped_by and n_iter == max_iter:
                stopped_by = "max_iter"
        rms = float(np.sqrt(miss.dot(miss) / design.n))
        separable = bool((margins > 0).all())
        return LeastSquaresFit(*design.split(beta), rms, stopped_by, separable, n_iter, n_evals)
