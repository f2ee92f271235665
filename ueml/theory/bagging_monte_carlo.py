"""Chang's own way to η: averages over random draws, in a fixed-point iteration."""

import math

import numpy as np
from scipy.special import expit

from ueml.theory.bagging import check_fraction, solve_one_fit
from ueml.theory.bagging_quadrature import proximal


def monte_carlo_eta(
    delta: float,
    c: float,
    kappa: float = 0,
    lam: float = 0,
    *,
    draws: int = 10_000,
    random_state: int | np.random.Generator | None = None,
) -> float:
    """Estimate the η of `predict_bagging` by iterating (8) on one set of draws.

    As in the paper, α, σ and γ come from an equation solver. The paper has no signal and no
    penalty; with them, each draw is weighted by the chance of its label.
    """
    check_fraction(c)
    if draws < 1:
        raise ValueError(f"draws must be at least 1; got {draws}.")
    alpha, sigma, gamma = solve_one_fit(delta, kappa, lam)
    if c == 1:
        return 1.0
    truth, noise, fresh = np.random.default_rng(random_state).standard_normal((3, draws))
    signal = alpha * kappa * truth
    residual = expit(proximal(signal + sigma * noise, gamma))
    weighted = expit(-kappa * truth) * residual
    eta = c
    for _ in range(1000):
        other_noise = eta * noise + math.sqrt(1 - eta**2) * fresh
        other = expit(proximal(signal + sigma * other_noise, gamma))
        # Sampling error can take the ratio past 1, where no correlation lies.
        eta, previous = c * min(1.0, float(weighted @ other / (weighted @ residual))), eta
        if abs(eta - previous) < 1e-5:
            return eta
    raise ArithmeticError(f"The iteration for eta did not settle on {draws} draws. Use more.")
