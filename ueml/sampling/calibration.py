"""Calibration (Deville and Särndal 1992) of a sample's weights to the gradient of all rows read.

Where the signal is weak every row is about equally informative, and no choice of rows beats a
uniform one by much. Weights that also reproduce the gradient of the rejected rows do.
"""

from dataclasses import dataclass, replace

import numpy as np

from ueml.sampling.curvature import Curvature, affine, total
from ueml.sampling.sample import Model, Sample, Source, measure_dilution, refit

# Each column is a constraint on the weights. With fewer rows, meeting them harms the fit.
LEAST_ROWS_PER_COLUMN = 3
# The ridge, as a share of the gradient's sampling variance, that keeps the weights from chasing a
# direction which few rows of the sample have.
_SLACK = 0.1
_LARGEST_FACTOR = 10.0


@dataclass(frozen=True)
class Calibration:
    """The regression of the sample's noise on the gradients (y − p)·x of an earlier `model`."""

    model: Model
    read_weights: np.ndarray

    @property
    def excess(self) -> np.ndarray:
        """The part of each weight that stands for rows which were read but not kept."""
        return np.maximum(self.model.sample.weights - self.read_weights, 0.0)

    def normal_equations(self) -> Curvature:
        model, slack = self.model, _SLACK * self.model.dilution
        noise = self.excess * model.sample.weights * model.residuals**2
        return Curvature(model.sample.Z, noise + slack * model.bends, slack * model.ridge)

    def weights(self, gradient: np.ndarray) -> np.ndarray:
        """Return weights near the sample's own, with Σ weights·(y − p)·x near `gradient`."""
        sample, residuals = self.model.sample, self.model.residuals
        shortfall = gradient - total(sample.Z, sample.weights * residuals)
        multipliers = self.normal_equations().solve(shortfall[:, None])[:, 0]
        factors = 1 + sample.weights * residuals * affine(sample.Z, multipliers)
        return sample.weights + self.excess * (
            np.clip(factors, 1 / _LARGEST_FACTOR, _LARGEST_FACTOR) - 1
        )


def calibrate(
    source: Source, model: Model, read: np.ndarray, C: float
) -> tuple[Model, Calibration]:
    """Refit the model's sample with calibrated weights; `read` is uniform within each class."""
    labels = source.y[read]
    by_class = source.counts / np.bincount(labels)
    weights = by_class[labels]
    gradient, residuals = np.zeros(source.width + 1), np.empty(len(read))
    beta = source.for_raw(model.beta)
    for part in source.blocks(len(read)):
        block = Sample(read[part], source.raw(read[part]), labels[part], weights[part])
        residuals[part] = block.residuals(beta)
        gradient += total(block.Z, block.weights * residuals[part])
    if source.basis is not None:
        gradient[:-1] = gradient[:-1] @ source.basis
    calibration = Calibration(model, by_class[model.sample.y])
    sample = replace(model.sample, weights=calibration.weights(gradient))
    return refit(sample, model, C, measure_dilution(weights, residuals)), calibration
