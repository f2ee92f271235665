"""Newton's method for logistic regression."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ueml.solvers.design import DenseDesign, Design
from ueml.solvers.loss import logistic_loss, miss_chance
from ueml.solvers.steps import Steps


@dataclass(frozen=True)
class Fit:
    """`separable` means that no finite optimum exists, which needs C = ∞."""

    coef: np.ndarray
    intercept: float
    converged: bool
    separable: bool
    n_iter: int


class Minimum(NamedTuple):
    """A `Fit` in the design's own coefficients."""

    beta: np.ndarray
    converged: bool
    separable: bool
    n_iter: int

    def as_fit(self, design: Design) -> Fit:
        return Fit(*design.split(self.beta), self.converged, self.separable, self.n_iter)


def fit_newton(
    X: np.ndarray,
    y: np.ndarray,
    *,
    C: float = 1.0,
    weights: np.ndarray | None = None,
    offset: np.ndarray | float | None = None,
    start: np.ndarray | None = None,
    fit_intercept: bool = True,
    tol: float = 1e-10,
    max_iter: int = 200,
) -> Fit:
    """Minimise Σ weights·loss(offset + X·coef + intercept) + ‖coef‖²/(2C), for y in {0, 1}.

    `start` holds the coefficients and then the intercept. The last step is the first that
    promises to lower the mean loss by less than `tol`.
    """
    design = DenseDesign(X, fit_intercept)
    beta = None if start is None else design.join(start[: design.d], start[-1])
    problem = Problem(design, y, weights, design.penalty(C), offset)
    return problem.minimise(beta, tol, max_iter).as_fit(design)


class Problem:
    """The objective Σ weights·loss(offset + Z·beta) + Σ penalty·beta²/2 − tilt·beta."""

    def __init__(
        self,
        design: Design,
        y: np.ndarray,
        weights: np.ndarray | None,
        penalty: np.ndarray,
        offset: np.ndarray | float | None = None,
    ) -> None:
        self.design, self.penalty = design, penalty
        self.sign = 2.0 * y - 1.0
        self.weights = None if weights is None else np.asarray(weights, dtype=np.float64)
        self.total = design.n if self.weights is None else self.weights.sum()
        self.shift = 0.0 if offset is None else self.sign * offset
        self.tilt = np.zeros(design.width)
        self.steps = Steps(design, self.total)

    def weigh(self, values: np.ndarray) -> np.ndarray:
        return values if self.weights is None else self.weights * values

    def margins(self, beta: np.ndarray) -> np.ndarray:
        return self.sign * self.design.times(beta) + self.shift

    def value(self, beta: np.ndarray, margins: np.ndarray) -> float:
        rest = (self.penalty * beta / 2 - self.tilt).dot(beta)
        return self.weigh(logistic_loss(margins)).sum() + rest

    def descent(self, beta: np.ndarray, miss: np.ndarray) -> np.ndarray:
        """Return minus the gradient."""
        pull = self.design.transposed(self.weigh(self.sign * miss))
        return pull + self.tilt - self.penalty * beta

    def curvature(self, miss: np.ndarray) -> np.ndarray:
        # The floor keeps a step finite when every row is far on the wrong side.
        return self.weigh(miss * (1 + 1e-12 - miss))

    def minimise(self, start: np.ndarray | None, tol: float, max_iter: int) -> Minimum:
        """Take Newton steps, from `start` if that is better than zero."""
        beta, margins = np.zeros(self.design.width), np.zeros(self.design.n) + self.shift
        if start is not None:
            started = self.margins(start)
            if self.value(start, started) < self.value(beta, margins):
                beta, margins = start.copy(), started
            del started
        miss = miss_chance(margins)
        enough = 2 * tol * self.total
        for n_iter in range(1, max_iter + 1):
            descent = self.descent(beta, miss)
            step, settled = self._step(self.curvature(miss), descent, enough)
            move = self.sign * self.design.times(step)
            if settled and np.abs(move).max() < 1e-2:
                return Minimum(beta + step, True, False, n_iter)
            promise, tilt = descent.dot(step), self.tilt.dot(step)
            length, miss = search_line(
                margins, move, self.weights, self.penalty * step, beta, step, promise, tilt
            )
            if settled and length > 1 and not self.penalty[0]:
                # Only whole steps bring the other rows to rest, which `_separates` waits for.
                length, miss = 1.0, miss_chance(margins + move)
            beta += length * step
            margins += length * move
            if not self.penalty[0]:
                # With no ridge, only the short step above shows that an optimum exists.
                if self._separates(margins, move, settled):
                    return Minimum(beta, False, True, n_iter)
            # A step that had to be lengthened was held back by rows whose curvature is vanishing,
            # so its promise says nothing of what is left to gain.
            elif settled and length <= 1:
                return Minimum(beta, True, False, n_iter)
            del move
        return Minimum(beta, False, False, max_iter)

    def _step(
        self, curvature: np.ndarray, descent: np.ndarray, enough: float
    ) -> tuple[np.ndarray, bool]:
        """Return the Newton step, and whether it promises less than `enough`."""
        step = self.steps.solve(curvature, self.penalty, descent)
        if not descent.dot(step) <= enough:
            return step, False
        # A ridge bounds what is left to gain by ‖gradient‖²/ridge, whatever the solve missed.
        if self.steps.trusted or descent.dot(descent) <= 100 * enough * self.penalty[0]:
            return step, True
        step = self.steps.solve(curvature, self.penalty, descent, strict=True)
        return step, self.steps.trusted and descent.dot(step) <= enough

    def _separates(self, margins: np.ndarray, move: np.ndarray, settled: bool) -> bool:
        """Whether every row is classified correctly, or a free step harms none that matters."""
        counted = True if self.weights is None else self.weights > 0
        if (margins > self.shift).all(where=counted):
            return True
        return settled and move.min(where=(margins < 15) & counted, initial=0.0) > -1e-9


def search_line(
    margins: np.ndarray,
    move: np.ndarray,
    weights: np.ndarray | None,
    penalised_step: np.ndarray,
    beta: np.ndarray,
    step: np.ndarray,
    promise: float,
    tilt: float = 0.0,
) -> tuple[float, np.ndarray]:
    """Return a length at which the slope along `step` has mostly gone, and the miss chances there.

    The loss is convex, so slopes alone bracket its minimum; unlike differences of the loss, they
    stay accurate to the end.
    """
    weighted = move if weights is None else weights * move
    base, growth = penalised_step.dot(beta) - tilt, penalised_step.dot(step)

    def probe(length: float) -> tuple[float, np.ndarray]:
        miss = miss_chance(margins + length * move)
        return base + length * growth - weighted.dot(miss), miss

    low, high, length = 0.0, np.inf, 1.0
    for _ in range(60):
        slope, miss = probe(length)
        if slope < -0.2 * promise:
            low = length
        # Past the minimum the loss is still lower if the slope was steeper halfway there.
        elif slope <= 0 or (slope < 0.2 * promise and probe(length / 2)[0] < -slope):
            return length, miss
        else:
            high = length
        length = 2 * low if high == np.inf else (low + high) / 2 if low else high / 4
    return low, probe(low)[1]
