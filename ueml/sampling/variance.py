"""Sandwich covariance of a subsample fit: the table's own noise, plus that of the draws."""

import numpy as np

from ueml.sampling.calibration import Calibration
from ueml.sampling.curvature import affine, total
from ueml.sampling.sample import Model


def independent_errors(model: Model) -> np.ndarray:
    """Return standard errors for rows that were drawn independently, perhaps more than once."""
    distinct, position = np.unique(model.sample.rows, return_inverse=True)
    by_row = np.zeros((len(distinct), len(model.beta)))
    np.add.at(by_row, position, model.sample.weights[:, None] * _influences(model))
    return np.linalg.norm(by_row, axis=0)


def stratified_errors(model: Model, calibration: Calibration | None = None) -> np.ndarray:
    """Return standard errors for rows that were read uniformly within each class.

    All of them were fitted, unless a `calibration` says how the fit stands in for them.
    """
    sample, influences = model.sample, _influences(model)
    read_weights = sample.weights if calibration is None else calibration.read_weights
    variance = sample.weights @ influences**2
    for label in (0, 1):
        chosen = sample.y == label
        weights, own = sample.weights[chosen], influences[chosen]
        spread = own - np.average(own, axis=0, weights=weights)
        variance += weights * (read_weights[chosen] - 1) @ spread**2
    if calibration is not None:
        earlier = calibration.model
        noise = calibration.excess * earlier.sample.weights
        moments = total(sample.Z, (noise * earlier.residuals)[:, None] * influences)
        explained = affine(sample.Z, calibration.normal_equations().solve(moments))
        variance += noise @ (influences - earlier.residuals[:, None] * explained) ** 2
    return np.sqrt(variance)


def _influences(model: Model) -> np.ndarray:
    """Return H⁻¹·(y − p)·x for each row of the sample."""
    Z = model.sample.Z
    return model.curvature.solve(np.vstack([Z.T, np.ones(len(Z))]) * model.residuals).T
