"""What bagging does to a logistic regression when rows and columns grow at a fixed ratio.

Equation numbers are those of Chang (2023). Rows are N(0, I/p), labels follow a logistic model
with coefficients β*, and there is no intercept. One fit behaves like αβ* plus noise of size σ in
each coordinate, and η is the cosine between the noise of two fits.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from ueml.theory.bagging_quadrature import (
    SCALE_WEIGHTS,
    SCALES,
    bend_knots,
    mean_curvature,
    mean_sigmoid,
    normal_rule,
    proximal_rule,
    step_knots,
)

DELTA_RANGE = (1e-6, 1e12)
LAMBDA_RANGE = (1e-12, 1e12)
MAX_KAPPA = 1e3


class NoFitError(ValueError):
    """Without a penalty, subsamples this small are separable. `smallest_delta` is the boundary."""

    def __init__(self, message: str, smallest_delta: float = math.nan) -> None:
        super().__init__(message)
        self.smallest_delta = smallest_delta


@dataclass(frozen=True)
class BaggingPrediction:
    """The limits for the average b of `n_estimators` fits' coefficients."""

    alpha: float
    sigma: float
    gamma: float
    eta: float
    kappa: float
    n_estimators: float

    @property
    def correlation(self) -> float:
        """The cosine between two fits, (7). It is η when there is no signal."""
        signal = (self.alpha * self.kappa) ** 2
        return (signal + self.eta * self.sigma**2) / (signal + self.sigma**2)

    @property
    def noise(self) -> float:
        """The size, in each coordinate, of the noise that averaging leaves."""
        return self.sigma * math.sqrt(self.eta + (1 - self.eta) / self.n_estimators)

    @property
    def mse(self) -> float:
        """‖b − β*‖²/p."""
        return ((self.alpha - 1) * self.kappa) ** 2 + self.noise**2

    @property
    def misclassification(self) -> float:
        """The share of new rows that the sign of xᵀb gets wrong."""
        signal = self.alpha * self.kappa
        return misclassification_rate(self.kappa, signal / math.hypot(signal, self.noise))


def predict_bagging(
    delta: float, c: float, kappa: float = 0, lam: float = 0, n_estimators: float = 1
) -> BaggingPrediction:
    """Predict the correlation between bagged fits, and the errors of their average.

    Parameters
    ----------
    delta : rows of one subsample for each column, c·n/p.
    c : the share of the rows in one subsample, drawn without replacement.
    kappa : the standard deviation of the true logit.
    lam : the ridge penalty λ of (3). For m rows of unit-variance columns, C = 1/(λm).
    n_estimators : how many fits are averaged; may be `math.inf`.

    Raises `NoFitError`, a `ValueError`, where `lam` is 0 and `delta` is too small for a fit.
    """
    delta, c, kappa, lam = float(delta), float(c), float(kappa), float(lam)
    check_fraction(c)
    if not n_estimators >= 1:
        raise ValueError(f"n_estimators must be at least 1, or math.inf; got {n_estimators}.")
    alpha, sigma, gamma = solve_one_fit(delta, kappa, lam)
    eta = solve_eta(c, kappa, alpha, sigma, gamma)
    return BaggingPrediction(alpha, sigma, gamma, eta, kappa, n_estimators)


def check_fraction(c: float) -> None:
    if not 0 < c <= 1:
        raise ValueError(f"c is the share of the rows in a subsample, in (0, 1]; got {c}.")


def misclassification_rate(kappa: float, cosine: float) -> float:
    """Return the error of a rule whose coefficients have this cosine with β*; 1 is Bayes' rule."""
    # Two normal variables of correlation r differ in sign with probability arccos(r)/π.
    return 0.5 - float(np.arcsin(cosine * kappa / np.hypot(kappa, SCALES)) @ SCALE_WEIGHTS) / np.pi


@functools.lru_cache(maxsize=256)
def existence_boundary(kappa: float) -> float:
    """Return the δ at and below which the rows are separable (Candès and Sur 2020).

    1/δ = min over t of E[2ρ'(κZ)(Z' − tZ)₊²], which is explicit for each normal part of ρ'.
    """
    if kappa == 0:
        return 2.0

    def objective(t: float) -> float:
        angle = np.arctan2(np.sqrt(kappa**2 + SCALES**2 * (1 + t * t)), t * kappa)
        return (1 + t * t) * float((angle - np.sin(2 * angle) / 2) @ SCALE_WEIGHTS) / np.pi

    best = minimize_scalar(objective, bounds=(0, kappa), options={"xatol": 1e-9})
    return 1 / float(best.fun)


def solve_one_fit(delta: float, kappa: float, lam: float) -> tuple[float, float, float]:
    """Return the α, σ and γ that solve (4)."""
    if not DELTA_RANGE[0] <= delta <= DELTA_RANGE[1]:
        raise ValueError(
            "delta must lie between {:g} and {:g}; got {}.".format(*DELTA_RANGE, delta)
        )
    if not 0 <= kappa <= MAX_KAPPA:
        raise ValueError(f"kappa must lie between 0 and {MAX_KAPPA:g}; got {kappa}.")
    if lam != 0 and not LAMBDA_RANGE[0] <= lam <= LAMBDA_RANGE[1]:
        raise ValueError(
            "lam must be 0 or between {:g} and {:g}; got {}.".format(*LAMBDA_RANGE, lam)
        )
    boundary = existence_boundary(kappa)
    if lam == 0 and delta <= boundary * (1 + 1e-9):
        raise NoFitError(
            f"At delta = {delta:g} and kappa = {kappa:g} a subsample is separable, so no fit "
            f"exists. Use delta above {boundary:.6f}, or a penalty lam > 0.",
            boundary,
        )

    point = _first_guess(delta, kappa, lam, boundary)
    for _ in range(100):
        misfit = _misfit(point, delta, kappa, lam)
        # The slope along log σ falls as 1/σ, so it needs a longer shift to beat rounding.
        shifts = np.array([1e-6, 1e-6 + 1e-10 * math.exp(point[1]), 1e-6])
        shifted = np.array([_misfit(point + shift, delta, kappa, lam) for shift in np.diag(shifts)])
        # Levenberg's damping, which vanishes with the misfit, keeps steps short where it is flat.
        damped = np.vstack([(shifted - misfit).T / shifts, 0.1 * abs(misfit).max() * np.eye(3)])
        step = np.linalg.lstsq(damped, np.append(-misfit, np.zeros(3)))[0]
        point += step
        if (abs(step) < 10 * shifts).all():
            return _unpack(point)
    raise ArithmeticError(f"(4) was not solved at delta={delta}, kappa={kappa}, lam={lam}.")


def _unpack(point: np.ndarray) -> tuple[float, float, float]:
    """Newton's method works on log(α/σ), log σ and log(γ/σ).

    Towards the boundary all three of α, σ and γ diverge, and only the middle one of these does.
    """
    alpha, sigma, gamma = (math.exp(value) for value in point)
    return alpha * sigma, sigma, gamma * sigma


def _first_guess(delta: float, kappa: float, lam: float, boundary: float) -> np.ndarray:
    """Solve (4) as if all rows had one curvature, then correct by its limits at the boundary.

    The constants only save Newton steps.
    """
    curvature = 1 / math.sqrt(16 + 2 * math.pi * kappa**2)
    linear = lam * delta + curvature * (delta - boundary)
    quadratic = lam * delta * curvature * boundary
    root = math.sqrt(linear**2 + 4 * quadratic)
    gamma = 2 / (linear + root) if linear > 0 else (root - linear) / (2 * quadratic)
    load = gamma * curvature * boundary
    ridge = lam * delta * gamma * load / (1 + math.log1p(load))
    gamma *= 1 - 0.83 * (1 - (1 + load / 3) ** -0.5) / (1 + ridge)
    unit = math.sqrt(delta * curvature)
    gamma_over_sigma = (1 + ridge + 0.16 * math.log1p(load)) / unit
    return np.log([unit * (0.58 + 0.42 / (1 + load)), gamma / gamma_over_sigma, gamma_over_sigma])


def _truth_given(kappa: float, signal: float, noise: float) -> tuple[float, float]:
    """Return the slope and spread of the true logit κZ₁, given signal·Z₁ + noise·Z₂."""
    total = math.hypot(signal, noise)
    return kappa * signal / total**2, kappa * noise / total


def _label_knots(slope: float, spread: float, sd: float) -> np.ndarray:
    """Return panel ends for the step in the label's probability, if it is narrower than `sd`."""
    width = math.hypot(1, spread)
    return step_knots(width / slope) if 2 * sd * slope > width else np.empty(0)


def _misfit(point: np.ndarray, delta: float, kappa: float, lam: float) -> np.ndarray:
    """Return the log of each side's ratio in (4), rearranged to sums of positive terms."""
    alpha, sigma, gamma = _unpack(point)
    tau = math.hypot(alpha * kappa, sigma)
    slope, spread = _truth_given(kappa, alpha * kappa, sigma)
    knots = np.append(bend_knots(gamma, 0), _label_knots(slope, spread, tau))
    _, *rule = proximal_rule(np.zeros(1), tau, gamma, knots, order=14)
    w, residual, weights = (values.ravel() for values in rule)
    weights /= weights.sum()
    logit = -slope * w if kappa else np.zeros(1)
    labelled = 2 * weights * mean_sigmoid(logit, spread)
    stiffness = gamma * residual * (1 - residual)
    return np.log(
        [
            delta * (gamma / sigma) ** 2 * (labelled @ residual**2),
            2 * delta * gamma / alpha * ((weights * mean_curvature(logit, spread)) @ residual),
            delta * (lam * gamma + labelled @ (stiffness / (1 + stiffness))),
        ]
    )


def solve_eta(
    c: float, kappa: float, alpha: float, sigma: float, gamma: float, order: int = 6
) -> float:
    """Return the root of (8), generalised to η = c·E[r r̃]/E[r²] for a shared row's residuals.

    `order` is the number of Gauss-Legendre nodes in each panel.
    """
    if c == 1:
        return 1.0
    signal = alpha * kappa
    tau = math.hypot(signal, sigma)
    bends = bend_knots(gamma, 0)

    @functools.cache
    def ratio(eta: float) -> float:
        # Given the part S that the two logits share, the residuals are independent.
        # The floors keep panels wider than rounding, and move the ratio by about 1e-12.
        common = max(sigma * math.sqrt(eta), 1e-6 * tau)
        own = max(sigma * math.sqrt(1 - eta), 1e-6 * tau)
        sd = math.hypot(signal, common)
        slope, spread = _truth_given(kappa, signal, common)
        knots = np.append(bend_knots(gamma, own), _label_knots(slope, spread, sd))
        shared, outer = normal_rule(sd, knots, order)
        outer *= mean_sigmoid(-slope * shared, spread)
        owner, _, residual, weights = proximal_rule(shared, own, gamma, bends, order)
        mass, first, second = (
            np.bincount(owner, terms.sum(axis=0))
            for terms in (weights, weights * residual, weights * residual**2)
        )
        return min(1.0, float(outer @ (first / mass) ** 2 / (outer @ (second / mass))))

    return c * brentq(lambda share: ratio(c * share) - share, 0, 1, xtol=1e-9)
