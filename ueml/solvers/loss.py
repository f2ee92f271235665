"""The logistic loss as a function of the margin M = y·f(x), for y in {−1, +1}."""

import numpy as np

# exp overflows past 709, and arithmetic on the subnormal numbers near there is very slow.
LARGEST_MARGIN = 300.0


def logistic_loss(margins: np.ndarray) -> np.ndarray:
    """Return log(1 + e^−M) without overflow."""
    return np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0.0)


def miss_chance(margins: np.ndarray) -> np.ndarray:
    """Return q = 1/(1 + e^M): the loss has slope −q and curvature q(1 − q)."""
    chance = np.minimum(margins, LARGEST_MARGIN)
    np.exp(chance, out=chance)
    chance += 1.0
    return np.reciprocal(chance, out=chance)
