"""Newton's method for logistic regression on a sample that fits in memory."""

from dataclasses import dataclass

import numpy as np

from ueml.solvers.linear import conjugate_gradients, invert
from ueml.solvers.loss import miss_chance

# Up to this many columns, factoring the Hessian costs less than conjugate gradients.
NARROW = 64


@dataclass(frozen=True)
class Fit:
    """`separable` means that no finite optimum exists, which needs C = ∞."""

    coef: np.ndarray
    intercept: float
    converged: bool
    separable: bool
    n_iter: int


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
    n, d = X.shape
    sign = 2.0 * y - 1.0
    weights = np.ones(n) if weights is None else np.asarray(weights, dtype=np.float64)
    total = weights.sum()
    penalty = np.full(d + fit_intercept, 1 / C)
    beta = np.zeros(len(penalty)) if start is None else np.array(start[: len(penalty)], dtype=float)
    if fit_intercept:
        # Centring keeps a column such as a timestamp from being collinear with the intercept.
        Z = np.empty((n, d + 1))
        Z[:, :d], Z[:, d] = X, 0.0
        centre = weights @ Z / total
        centre[d] = -1.0
        Z -= centre
        penalty[d] = 0.0
        beta[d] += centre[:d] @ beta[:d]
    else:
        Z = np.asarray(X, dtype=np.float64)
    shift = 0.0 if offset is None else sign * offset
    margins = sign * (Z @ beta) + shift
    miss = miss_chance(margins)
    pull = weights * sign
    steps = _DirectSteps(Z, penalty) if d <= NARROW else _IterativeSteps(Z, penalty)

    converged = separable = False
    n_iter = 0
    while n_iter < max_iter and not (converged or separable):
        n_iter += 1
        descent = (pull * miss) @ Z - penalty * beta
        step = steps.solve(weights * miss * (1 + 1e-12 - miss), descent)
        promise = descent @ step
        move = sign * (Z @ step)
        settled = promise <= 2 * tol * total
        if settled and np.abs(move).max() < 1e-2:
            beta += step
            converged = True
            break
        length, miss = search_line(margins, move, weights, penalty * step, beta, step, promise)
        beta += length * step
        margins += length * move
        # A step that had to be lengthened was held back by rows whose curvature is vanishing, so
        # its promise says nothing of what is left to gain.
        converged = settled and length <= 1
        if C == np.inf:
            separable = bool((margins - shift > 0).all(where=weights > 0)) or (
                settled and not converged and harms_no_row(margins, move, weights)
            )
    intercept = beta[d] - centre[:d] @ beta[:d] if fit_intercept else 0.0
    return Fit(
        beta[:d], float(intercept), bool(converged and not separable), bool(separable), n_iter
    )


def harms_no_row(margins: np.ndarray, move: np.ndarray, weights: np.ndarray) -> bool:
    """Whether a step raises some margins and lowers none that matter: quasi-complete separation."""
    return bool(move.min(where=(margins < 15) & (weights > 0), initial=0.0) > -1e-9)


def search_line(
    margins: np.ndarray,
    move: np.ndarray,
    weights: np.ndarray,
    penalised_step: np.ndarray,
    beta: np.ndarray,
    step: np.ndarray,
    promise: float,
) -> tuple[float, np.ndarray]:
    """Return a length at which the slope along `step` has mostly gone, and the miss chances there.

    The loss is convex, so slopes alone bracket its minimum; unlike differences of the loss they
    stay accurate to the end.
    """
    weighted = weights * move
    base, growth = penalised_step @ beta, penalised_step @ step
    low, high, length = 0.0, np.inf, 1.0
    for _ in range(100):
        miss = miss_chance(margins + length * move)
        slope = base + length * growth - weighted @ miss
        if slope < -0.25 * promise:
            low = length
        elif slope > 0.1 * promise:
            high = length
        else:
            return length, miss
        length = 2 * low if high == np.inf else (low + high) / 2 if low else high / 4
    return low, miss_chance(margins + low * move)


class _DirectSteps:
    def __init__(self, Z: np.ndarray, penalty: np.ndarray) -> None:
        self.Z, self.penalty = Z, penalty

    def solve(self, curvature: np.ndarray, descent: np.ndarray) -> np.ndarray:
        rooted = self.Z * np.sqrt(curvature)[:, None]
        hessian = rooted.T @ rooted
        hessian.ravel()[:: len(hessian) + 1] += self.penalty
        self.inverse = invert(hessian)
        return self.inverse(descent)


class _IterativeSteps(_DirectSteps):
    """Conjugate gradients; where they cost more than a factorisation, one preconditions the rest."""

    def __init__(self, Z: np.ndarray, penalty: np.ndarray) -> None:
        super().__init__(Z, penalty)
        n, d = Z.shape
        self.budget = int((d + d * d / (3 * n)) / 6)
        diagonal = np.einsum("ij,ij->j", Z, Z) / 4 + penalty
        diagonal[diagonal == 0] = 1.0
        self.inverse = lambda vector: vector / diagonal

    def solve(self, curvature: np.ndarray, descent: np.ndarray) -> np.ndarray:
        def multiply(vector: np.ndarray) -> np.ndarray:
            return (curvature * (self.Z @ vector)) @ self.Z + self.penalty * vector

        step, used = conjugate_gradients(multiply, self.inverse, descent, 0.1, self.budget)
        return step if used < self.budget else super().solve(curvature, descent)
