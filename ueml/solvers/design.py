"""The design matrix Z = [X − centre, 1] as the solvers see it: through products alone."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Literal

import numpy as np

from ueml.solvers.linear import Operator

# Up to this many columns, factoring the Hessian costs less than conjugate gradients; on a long
# table, up to half as many.
NARROW = 48


class Design(ABC):
    """Coefficients `beta` belong to Z; `split` and `join` convert to and from those of X.

    Centring keeps a column such as a timestamp from being collinear with the intercept. Without
    an intercept, `centre` is None and Z is X.
    """

    #: The cost of factoring the Hessian, in products with it.
    budget: int

    def __init__(self, shape: tuple[int, int], centre: np.ndarray | None) -> None:
        self.n, self.d = shape
        self.centre = centre
        self.width = self.d + (centre is not None)

    def split(self, beta: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the coefficients and the intercept on the columns of X."""
        coef = beta[: self.d]
        return coef, 0.0 if self.centre is None else float(beta[-1] - self.centre @ coef)

    def join(self, coef: np.ndarray, intercept: float) -> np.ndarray:
        """Return the `beta` that `split` takes to these."""
        if self.centre is None:
            return np.array(coef, dtype=np.float64)
        return np.append(coef, intercept + self.centre @ coef)

    def penalty(self, C: float) -> np.ndarray:
        """Return the ridge on each column of Z; the intercept has none."""
        penalty = np.zeros(self.width)
        penalty[: self.d] = 1 / C
        return penalty

    @abstractmethod
    def times(self, beta: np.ndarray) -> np.ndarray:
        """Return Z·beta."""

    @abstractmethod
    def transposed(self, values: np.ndarray) -> np.ndarray:
        """Return Zᵀ·values."""

    @abstractmethod
    def gram(self, curvature: np.ndarray) -> np.ndarray:
        """Return Zᵀ·diag(curvature)·Z."""

    @abstractmethod
    def diagonal(self, curvature: np.ndarray) -> np.ndarray:
        """Return the diagonal of `gram`."""

    @abstractmethod
    def product(self, curvature: np.ndarray) -> Operator:
        """Return v -> gram·v, without forming the matrix."""


def central_values(rows: np.ndarray) -> np.ndarray:
    """Return the column means, held within a few rows' range so that no outlier drags them."""
    few = rows[:: max(1, len(rows) // 8)]
    mean = np.full(len(rows), 1 / len(rows)) @ rows
    return np.minimum(np.maximum(mean, few.min(axis=0)), few.max(axis=0))


class DenseDesign(Design):
    """Z held in memory as float64, for samples and small tables."""

    def __init__(self, X: np.ndarray, fit_intercept: bool) -> None:
        n, d = X.shape
        direct = d <= NARROW and (2 * d <= NARROW or n * d < 50_000)
        self.budget = 0 if direct else int((d + d * d / (3 * n)) / 6)
        # Scaling the rows of a narrow table is quicker column by column.
        order: Literal["C", "F"] = "C" if self.budget else "F"
        centre = None
        if fit_intercept:
            self.Z = np.empty((n, d + 1), order=order)
            self.Z[:, :d], self.Z[:, d] = X, 0.0
            centre = central_values(self.Z)
            centre[d] = -1.0
            self.Z -= centre
            centre = centre[:d]
        else:
            self.Z = np.asarray(X, dtype=np.float64, order=order)
        super().__init__((n, d), centre)

    @cached_property
    def _squares(self) -> np.ndarray:
        return self.Z * self.Z

    def times(self, beta: np.ndarray) -> np.ndarray:
        return self.Z.dot(beta)

    def transposed(self, values: np.ndarray) -> np.ndarray:
        return values.dot(self.Z)

    def gram(self, curvature: np.ndarray) -> np.ndarray:
        rooted = self.Z.T * np.sqrt(curvature)
        return rooted.dot(rooted.T)

    def diagonal(self, curvature: np.ndarray) -> np.ndarray:
        return curvature.dot(self._squares)

    def product(self, curvature: np.ndarray) -> Operator:
        return lambda vector: (curvature * self.Z.dot(vector)).dot(self.Z)
