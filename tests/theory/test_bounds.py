import math

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import rel_entr

from ueml.theory.bounds import excess_error_bound, excess_risk_bound, mixing_factor, rate_exponents

CONSTANTS = {
    "penalty": 0.01,
    "regularisation_error": 0.04,
    "radius": 3.0,
    "kernel_bound": 1.0,
    "target_bound": 1.5,
    "complexity": 0.5,
    "covering_constant": 4.0,
    "mixing": 7.0,
    "delta": 0.1,
}


def test_mixing_factor_follows_lemma_3():
    assert mixing_factor(1.0) == 2
    assert mixing_factor(0.75) == pytest.approx(8)
    assert mixing_factor(15 / 16, steps=2) == pytest.approx(8)
    assert mixing_factor(1e-20) == pytest.approx(8e40)


@pytest.mark.parametrize("m", [10, 1e4, 1e8])
def test_the_bound_covers_the_root_of_equation_3_10(m):
    tail = 1.5 + math.log1p(math.exp(1.5))
    b, d = 3 + math.log1p(math.exp(3)) + tail, 2 + math.log1p(math.exp(2)) + tail
    root = brentq(lambda e: 4 * (3 / e) ** 0.5 - e * m / (56 * b * 7) - math.log(0.1), 1e-9, 1e9)
    epsilon = (excess_risk_bound(m, **CONSTANTS) - 0.12 - 112 * d * 7 * math.log(10) / m) / 2
    assert root <= epsilon <= 2 * root
    printed = max(112 * b * 7 * math.log(10) / m, (112 * 4 * 3**0.5 * b * 7 / m) ** (1 / 1.5))
    assert epsilon == pytest.approx(printed)


def test_exponents_equal_the_printed_minima():
    for beta, s, slack in np.random.default_rng(0).uniform(0.01, [1, 5, 0.1], (50, 3)):
        rates = rate_exponents(beta, s, slack)
        assert rates.penalty == pytest.approx(min(2 / (beta + 1), 2 / ((1 + beta) * (1 + s))))
        expected = min(2 * beta / (beta + 1), 2 * beta / ((1 + beta) * (1 + s)) - slack)
        assert rates.risk == pytest.approx(expected)


def test_equation_3_1_fails_and_the_square_root_holds():
    # The true chance is p, and the fit answers just under one half.
    for p in np.linspace(0.51, 0.99, 25):
        loss, error = rel_entr([p, 1 - p], 0.5).sum(), 2 * p - 1
        assert loss < error <= excess_error_bound(loss)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: excess_risk_bound(0, **CONSTANTS), "m must"),
        (lambda: excess_risk_bound(9, **CONSTANTS | {"delta": 1}), "delta"),
        (lambda: excess_risk_bound(9, **CONSTANTS | {"radius": math.nan}), "radius"),
        (lambda: mixing_factor(0), "doeblin"),
        (lambda: rate_exponents(2, 1), "approximation"),
        (lambda: excess_error_bound(-1), "excess_loss"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
