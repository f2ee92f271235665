"""Gaussian integrals of the logistic function and of its proximal map.

ρ(t) = log(1 + eᵗ), so ρ' is the sigmoid. P is the proximal map of γρ.
"""

import functools
import math

import numpy as np
from scipy.special import expit, ndtr

# Panels of a standard normal variable. The mass outside them is 1e-15.
_NORMAL_KNOTS = np.array([-8.0, -5.5, -3.5, -1.7, 0.0, 1.7, 3.5, 5.5, 8.0])
_GRADED = np.array([1.0, 3.3, 10, 30, 120, 600, 3e3, 2e4, 1.5e5, 1e6, 1e7, 1e8])
_legendre = functools.cache(np.polynomial.legendre.leggauss)


def _logistic_mixture() -> tuple[np.ndarray, np.ndarray]:
    """Return scales v and weights w with ρ'(x) = Σ w Φ(x/v) to 1e-11.

    A logistic variable is a normal one times twice a Kolmogorov variable. Its density falls
    doubly exponentially in log v, where the trapezoid rule therefore needs few nodes.
    """
    scales = np.exp(np.linspace(-0.8, 2.0, 19))
    j = np.arange(1, 40)[:, None]
    weights = -((-1.0) ** j * (j * scales) ** 2 * np.exp(-0.5 * (j * scales) ** 2)).sum(axis=0)
    return scales, weights / weights.sum()


SCALES, SCALE_WEIGHTS = _logistic_mixture()


def mean_sigmoid(mean: np.ndarray, sd: float) -> np.ndarray:
    """Return E[ρ'(mean + sd·Z)]."""
    return ndtr(mean[:, None] / np.hypot(SCALES, sd)) @ SCALE_WEIGHTS


def mean_curvature(mean: np.ndarray, sd: float) -> np.ndarray:
    """Return E[ρ''(mean + sd·Z)]."""
    widths = np.hypot(SCALES, sd)
    weights = SCALE_WEIGHTS / (widths * math.sqrt(2 * math.pi))
    return np.exp(-0.5 * (mean[:, None] / widths) ** 2) @ weights


def proximal(v: np.ndarray, gamma: float) -> np.ndarray:
    """Return P(v), the root u of u + γρ'(u) = v, by Newton's method.

    From u = v Newton's method can cycle. For v ≤ γ/2 the equation is convex, so steps from an
    upper bound fall straight to the root; the rest follows from P(v) = −P(γ − v).
    """
    reflected = v > gamma / 2
    v = np.where(reflected, gamma - v, v)
    bound = np.log(2 * (np.maximum(v + math.log(gamma), 0) + 1) / gamma)
    u = np.minimum(np.minimum(v, 0), bound)
    while True:
        sigmoid = expit(u)
        pull = gamma * sigmoid
        step = (u + pull - v) / (1 + pull * (1 - sigmoid))
        u -= step
        # Convergence is quadratic, so the next step would be below rounding.
        if not step.max() > 1e-7:
            return np.where(reflected, -u, u)


def step_knots(width: float) -> np.ndarray:
    """Return panel ends for a step at 0 whose tails fall as exp(−|w|/width)."""
    return width * np.concatenate([-_GRADED[:4], _GRADED[:4]])


def bend_knots(gamma: float, blur: float) -> np.ndarray:
    """Return panel ends for ρ'(P(w)), smoothed over `blur`: a ramp that bends near 0 and near γ.

    Outside the ramp the bend dies exponentially, but along it only as log w.
    """
    lower = max(1.5, blur) * np.concatenate([-_GRADED[3::-1], _GRADED]) - math.log1p(gamma)
    lower = lower[lower < gamma / 2]
    return np.concatenate([lower, [gamma / 2], gamma - lower])


def normal_rule(sd: float, knots: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
    """Return nodes and weights for E[f(sd·Z)], where f is smooth between the knots."""
    ends = _panel_ends(np.zeros(1), sd, knots)
    _, nodes, weights = _gauss_legendre(ends, order)
    weights = weights * np.exp(-0.5 * (nodes / sd) ** 2)
    return nodes.ravel(), weights.ravel() / weights.sum()


def proximal_rule(
    means: np.ndarray, sd: float, gamma: float, knots: np.ndarray, order: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return a rule for E[f(W)], W ~ N(mean, sd²), for each mean, up to a constant factor.

    The result is each panel's index into `means`, then W, ρ'(P(W)) and the weight of its nodes.
    The nodes are laid in u = P(W), where W = u + γρ'(u) and its derivative are explicit.
    """
    owner, u, weights = _gauss_legendre(proximal(_panel_ends(means, sd, knots), gamma), order)
    sigmoid = expit(u)
    w = u + gamma * sigmoid
    weights *= (1 + gamma * sigmoid * (1 - sigmoid)) * np.exp(-0.5 * ((w - means[owner]) / sd) ** 2)
    return owner, w, sigmoid, weights


def _panel_ends(means: np.ndarray, sd: float, knots: np.ndarray) -> np.ndarray:
    """Return one sorted row for each mean: the normal's own knots and the others within them."""
    own = means[:, None] + sd * _NORMAL_KNOTS
    knots = knots[(knots > own.min()) & (knots < own.max())]
    return np.sort(np.hstack([own, np.clip(knots, own[:, :1], own[:, -1:])]))


def _gauss_legendre(ends: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the row of each panel that is not empty, and its nodes and weights as a column."""
    halves = np.diff(ends) / 2
    row, column = np.nonzero(halves > 0)
    half = halves[row, column]
    nodes, weights = _legendre(order)
    return row, ends[row, column] + half * (1 + nodes[:, None]), half * weights[:, None]
