"""Theorems 1 and 2 of Qian, Xiao and Hu (2023), as numbers."""

import math
from typing import NamedTuple

import numpy as np


class Rates(NamedTuple):
    """With λ = m^−`penalty`, the excess risk falls as m^−`risk`. The paper's ϑ and θ."""

    penalty: float
    risk: float


def mixing_factor(doeblin: float, steps: int = 1) -> float:
    """Return ‖Γ₀‖², the price of dependence, from Doeblin's μ₀ after `steps` steps.

    Lemma 3 gives √2/(1 − (1 − μ₀)^(1/2t)) for Γ₀, and Theorem 1 the same for its square. This
    follows Lemma 3, on which the proof rests. Independent rows have μ₀ = 1, and a factor of 2.
    """
    if not 0 < doeblin <= 1 or steps < 1:
        raise ValueError(f"Need 0 < doeblin ≤ 1 and steps ≥ 1, not {doeblin} and {steps}.")
    gap = 1.0 if doeblin == 1 else -math.expm1(math.log1p(-doeblin) / (2 * steps))
    return 2 / gap / gap


def excess_risk_bound(
    m: float,
    *,
    penalty: float,
    regularisation_error: float,
    radius: float,
    kernel_bound: float,
    target_bound: float,
    complexity: float,
    covering_constant: float,
    mixing: float = 2.0,
    delta: float = 0.05,
) -> float:
    """Return (3.11): a bound on the excess log-loss from m rows, with probability 1 − `delta`.

    In the paper's symbols `penalty` is λ, `regularisation_error` R_λ, `radius` U, `kernel_bound` κ,
    `target_bound` B, `complexity` s, `covering_constant` C_s and `mixing` ‖Γ₀‖². The loss is
    taken under the chain's stationary law.
    """
    _check_positive(
        m=m,
        penalty=penalty,
        radius=radius,
        kernel_bound=kernel_bound,
        complexity=complexity,
        covering_constant=covering_constant,
        mixing=mixing,
    )
    if not (regularisation_error >= 0 and target_bound >= 0 and 0 < delta < 1):
        raise ValueError("Need regularisation_error ≥ 0, target_bound ≥ 0 and 0 < delta < 1.")
    s, scale = complexity, 112 * mixing / m
    d = _loss_range(kernel_bound * math.sqrt(regularisation_error / penalty), target_bound)
    b = _loss_range(kernel_bound * radius, target_bound)
    epsilon_1 = scale * b * math.log(1 / delta)
    epsilon_2 = (scale * b * covering_constant * radius**s) ** (1 / (1 + s))
    return (
        3 * regularisation_error + 2 * max(epsilon_1, epsilon_2) + scale * d * math.log(1 / delta)
    )


def rate_exponents(approximation: float, complexity: float, slack: float = 0.0) -> Rates:
    """Return the exponents of (3.14), for the paper's β, s and ε.

    The theorem holds for every `slack` above 0; the default gives the limit. Of the two terms in
    each printed minimum the second is always the smaller, since s > 0.
    """
    _check_positive(complexity=complexity)
    if not (0 < approximation <= 1 and slack >= 0):
        raise ValueError(f"Need 0 < approximation ≤ 1 and slack ≥ 0, not {approximation}, {slack}.")
    penalty = 2 / ((1 + approximation) * (1 + complexity))
    return Rates(penalty, approximation * penalty - slack)


def excess_error_bound(excess_loss: float) -> float:
    """Return the most excess misclassification that an excess log-loss allows.

    The paper's (3.1) takes the excess loss itself, which is false for the logistic loss. Pinsker's
    inequality gives √(2·excess), and so halves Theorem 2's exponent.
    """
    if not excess_loss >= 0:
        raise ValueError(f"excess_loss must be at least 0, not {excess_loss}.")
    return math.sqrt(2 * excess_loss)


def _loss_range(largest: float, target_bound: float) -> float:
    """Return (3.3)'s bound on the difference of two losses, for |f| ≤ `largest`."""
    return float(sum(value + np.logaddexp(0, value) for value in (largest, target_bound)))


def _check_positive(**values: float) -> None:
    for name, value in values.items():
        if not value > 0:
            raise ValueError(f"{name} must be above 0, not {value}.")
