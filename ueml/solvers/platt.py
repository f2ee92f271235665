"""Platt's calibration of a classifier's log-odds."""

from functools import partial

import numpy as np

from ueml.solvers.newton import fit_newton

# Calibration may flatten the fit, but never turn its ranking round.
_LEAST_SLOPE = 0.01


def fit_platt(log_odds: np.ndarray, y: np.ndarray) -> tuple[float, float, float]:
    """Return the slope and intercept that calibrate `log_odds`, and the class share they imply.

    Platt's targets, (n₊ + 1)/(n₊ + 2) and 1/(n₋ + 2), keep a separable sample's slope finite. A
    unit normal prior about the raw slope of 1 steadies it where one class has few rows.
    """
    positives = np.count_nonzero(y)
    targets = np.where(y, (positives + 1) / (positives + 2), 1 / (len(y) - positives + 2))
    # A soft target is a row that is counted under both labels.
    twice = np.tile(log_odds, 2)
    refit = partial(
        fit_newton, y=np.repeat([1, 0], len(y)), weights=np.concatenate([targets, 1 - targets])
    )
    fit = refit(twice[:, None], offset=twice)
    slope = 1 + fit.coef[0]
    if slope < _LEAST_SLOPE:
        slope = _LEAST_SLOPE
        fit = refit(np.zeros((len(twice), 1)), offset=slope * twice)
    return slope, fit.intercept, targets.mean()
