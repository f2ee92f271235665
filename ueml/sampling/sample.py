"""What every sampler shares: the table as it may read it, a weighted sample, and its fit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ueml.sampling.curvature import Curvature, affine
from ueml.sampling.uniform import prior_shift
from ueml.solvers.loss import miss_chance
from ueml.solvers.newton import Fit, fit_newton

# A block of this many cells stays in the processor's cache.
_BLOCK_CELLS = 2**17
_ROWS_PER_COEFFICIENT = 10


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
    _members: dict[int, np.ndarray] = field(default_factory=dict)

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

    def members(self, label: int) -> np.ndarray:
        """Return the rows of a class, which are listed once for all rounds."""
        if label not in self._members:
            self._members[label] = np.flatnonzero(self.y.view(bool) if label else self.y == 0)
        return self._members[label]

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
    """The minimiser of Σ weights·loss + Σ ridge·coef²/2 on a sample.

    Its covariance is about `dilution`·H⁻¹: the sample tells as much as 1/`dilution` of the table.
    `spans` are the squared ranges of the pilot's columns, up to 1; kernel features have none.
    """

    sample: Sample
    fit: Fit
    ridge: np.ndarray
    dilution: float
    spans: np.ndarray | None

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
    def freedom(self) -> float:
        """The effective number of coefficients: the sum of the rows' leverages."""
        moves = self.curvature.root @ self.probes[:-1]
        return float(np.vdot(moves, moves))


def fit_uniform(source: Source, rows: np.ndarray, C: float) -> Model:
    """Return the plain fit on uniform rows, with its intercept moved to the table's class share."""
    Z, y, dilution = source.read(rows), source.y[rows], len(source.y) / len(rows)
    shift = prior_shift(source.counts[1] / len(source.y), np.count_nonzero(y) / len(y))
    sample = Sample(rows, Z, y, np.full(len(y), dilution), -shift)
    spans = None
    if source.basis is None:
        ranges = np.minimum(np.ptp(Z, axis=0), 1.0)
        spans = np.where(ranges > 0, ranges**2, 1.0)
    fit = fit_newton(Z, y, C=C, offset=-shift)
    return Model(sample, fit, np.full(source.width, dilution / C), dilution, spans)


def refit(sample: Sample, previous: Model, C: float, dilution: float | None = None) -> Model:
    """Fit a weighted sample, starting from the previous model.

    The table's own penalty, 1/C, would leave a small sample nearly unpenalised. So the penalty is
    that of a table as informative as the sample, relaxed towards 1/C where it would bias the fit:
    if the coefficients are clearly larger than C allows, and for columns in small units.
    """
    if dilution is None:
        dilution = measure_dilution(sample.weights, sample.residuals(previous.beta))
    precision = _prior_precision(previous, C)
    if previous.spans is None:
        # A kernel's amplitude is arbitrary, so here the estimate replaces the table's penalty too.
        ridge = np.full(sample.Z.shape[1], dilution * precision)
    else:
        ridge = 1 / C + (dilution - 1) * precision * previous.spans
    # The solver has one penalty for all columns, so the columns are rescaled to suit it.
    scale = np.sqrt(C * ridge) if np.isfinite(C) else np.ones(len(ridge))
    fit = fit_newton(
        sample.Z / scale,
        sample.y,
        C=C,
        weights=sample.weights,
        offset=sample.offset,
        # Coefficients that were heading for infinity are a worse start than none.
        start=None if previous.fit.separable else previous.beta * np.append(scale, 1.0),
        tol=1e-8,
    )
    return Model(sample, replace(fit, coef=fit.coef / scale), ridge, dilution, previous.spans)


def _prior_precision(model: Model, C: float) -> float:
    """Return MacKay's (1992) estimate of 1/(the coefficients' mean square), at most 1/C.

    The limit is lifted for a sample with too few rows for its columns, which 1/C lets overfit.
    """
    size = np.sum(model.fit.coef**2 * (1 if model.spans is None else model.spans))
    if np.isinf(C) or size == 0:
        return 1 / C
    estimate = model.freedom / size
    crowded = _ROWS_PER_COEFFICIENT * model.freedom > len(model.sample.rows)
    return estimate if crowded else min(1 / C, estimate)


def measure_dilution(weights: np.ndarray, residuals: np.ndarray) -> float:
    """Return the mean weight of the rows that carry the fit (Kish's ratio, weighted by |y − p|)."""
    pull = weights * np.abs(residuals)
    return max(1.0, float(pull @ weights / pull.sum()))
