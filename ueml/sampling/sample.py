"""What every sampler shares: the table as it may read it, a weighted sample, and its fit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ueml.sampling.curvature import Curvature, affine
from ueml.sampling.uniform import prior_shift
from ueml.solvers.loss import miss_chance
from ueml.solvers.newton import Fit, fit_newton

# A block of this many cells stays in the processor's cache.
_BLOCK_CELLS = 2**17


@dataclass(frozen=True)
class Source:
    """A table with labels `y` in {0, 1}, whose features are read on demand.

    `raw` returns checked float64 rows, and the features are those times `basis`, if there is one.
    `scan` returns the features of a slice unchecked and, where it can, uncopied.
    """

    raw: Callable[[np.ndarray], np.ndarray]
    scan: Callable[[slice], np.ndarray]
    y: np.ndarray
    width: int
    basis: np.ndarray | None = None

    def read(self, rows: np.ndarray) -> np.ndarray:
        return self.raw(rows) if self.basis is None else self.raw(rows) @ self.basis

    def for_raw(self, vectors: np.ndarray) -> np.ndarray:
        """Restate coefficients for raw rows, which is far cheaper than forming their features."""
        if self.basis is None:
            return vectors
        return np.concatenate([self.basis @ vectors[:-1], vectors[-1:]])

    @cached_property
    def counts(self) -> np.ndarray:
        positives = np.count_nonzero(self.y)
        return np.array([len(self.y) - positives, positives])

    def blocks(self, length: int) -> Iterator[slice]:
        step = max(256, _BLOCK_CELLS // self.width)
        return (slice(first, first + step) for first in range(0, length, step))


@dataclass(frozen=True)
class Sample:
    """Rows with their features `Z`. Each stands for `weights` rows of the table."""

    rows: np.ndarray
    Z: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    offset: np.ndarray | float = 0.0

    def residuals(self, beta: np.ndarray) -> np.ndarray:
        """Return y − p."""
        sign = 2.0 * self.y - 1
        return sign * miss_chance(sign * (affine(self.Z, beta) + self.offset))


@dataclass(frozen=True)
class Model:
    """The minimiser of Σ weights·loss + ridge·‖coef‖²/2 on a sample.

    Its covariance is about `dilution`·H⁻¹: the sample tells as much as 1/`dilution` of the table.
    """

    sample: Sample
    fit: Fit
    ridge: float
    dilution: float

    @cached_property
    def beta(self) -> np.ndarray:
        return np.append(self.fit.coef, self.fit.intercept)

    @cached_property
    def residuals(self) -> np.ndarray:
        return self.sample.residuals(self.beta)

    @cached_property
    def bends(self) -> np.ndarray:
        """Each row's weight in the Hessian."""
        miss = np.abs(self.residuals)
        return self.sample.weights * (miss * (1 - miss) + 1e-12)

    @cached_property
    def curvature(self) -> Curvature:
        return Curvature(self.sample.Z, self.bends, self.ridge)

    @cached_property
    def probes(self) -> np.ndarray:
        # Fixed, so that they are a function of the model and take none of the samplers' draws.
        return self.curvature.probes(np.random.default_rng(0))

    @cached_property
    def precision(self) -> float:
        """MacKay's (1992) estimate of 1/(the coefficients' mean square), from this fit."""
        moves = self.curvature.root @ self.probes[:-1]
        size = self.fit.coef @ self.fit.coef
        return float(np.vdot(moves, moves) / size) if size > 0 else np.inf


def fit_uniform(source: Source, rows: np.ndarray, Z: np.ndarray, C: float) -> Model:
    """Return the plain fit on uniform rows, with its intercept moved to the table's class share."""
    y, dilution = source.y[rows], len(source.y) / len(rows)
    shift = prior_shift(source.counts[1] / len(source.y), np.count_nonzero(y) / len(y))
    sample = Sample(rows, Z, y, np.full(len(y), dilution), -shift)
    return Model(sample, fit_newton(Z, y, C=C, offset=-shift), dilution / C, dilution)


def refit(sample: Sample, previous: Model, C: float, dilution: float | None = None) -> Model:
    """Fit a weighted sample, starting from the previous model.

    The table's own penalty, 1/C, would leave a small sample nearly unpenalised. So the penalty is
    that of a table as informative as the sample, relaxed towards 1/C if the coefficients are
    clearly larger than C allows.
    """
    if dilution is None:
        dilution = measure_dilution(sample.weights, sample.residuals(previous.beta))
    ridge = max(1 / C, dilution * min(1 / C, previous.precision))
    fit = fit_newton(
        sample.Z,
        sample.y,
        C=1 / ridge if ridge else np.inf,
        weights=sample.weights,
        offset=sample.offset,
        # Coefficients that were heading for infinity are a worse start than none.
        start=None if previous.fit.separable else previous.beta,
        tol=1e-8,
    )
    return Model(sample, fit, ridge, dilution)


def measure_dilution(weights: np.ndarray, residuals: np.ndarray) -> float:
    """Return the mean weight of the rows that carry the fit (Kish's ratio, weighted by |y − p|)."""
    pull = weights * np.abs(residuals)
    return max(1.0, float(pull @ weights / pull.sum()))
