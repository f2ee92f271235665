"""Nyström features of the RBF kernel, which turn the kernel fit (2.6) into a linear one."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack

from ueml.estimators.base import BinaryClassifier

# A landmark this close to the span of the others adds only rounding error.
_REDUNDANT = 1e-8
_BLOCK_CELLS = 2**17


@dataclass(frozen=True)
class RBFFeatures:
    """A map whose inner products approximate exp(−gamma·|x − x'|²) on standardised columns.

    It is learnt from a uniform sample alone, so its cost does not depend on the table's size.
    """

    low: np.ndarray
    high: np.ndarray
    center: np.ndarray
    stretch: np.ndarray
    landmarks: np.ndarray
    whitener: np.ndarray

    @classmethod
    def fit(
        cls,
        sample: np.ndarray,
        rng: np.random.Generator,
        n_landmarks: int = 300,
        gamma: float | None = None,
    ) -> Self:
        """Learn the scaling and landmarks from float64 rows; `gamma` defaults to 1/d.

        A column that has one value in most rows counts for less, in the distance and in d: for
        twice the share of its other rows. So a column that is constant in the sample is left out.
        """
        low, high = sample.min(axis=0), sample.max(axis=0)
        center, spread = sample.mean(axis=0), sample.std(axis=0)
        varies = (high > low) & (spread > 0)
        # Standardising would put a rare level, or a pixel that is seldom inked, 1/√share units from
        # the usual value, and its row out of every landmark's reach. These weights undo that.
        unusual = np.mean(sample != np.median(sample, axis=0), axis=0)
        weights = np.minimum(1, 2 * unusual) * varies
        if gamma is None:
            gamma = 1 / (weights.sum() or 1)
        stretch = np.sqrt(gamma * weights) / np.where(varies, spread, 1)
        chosen = rng.choice(len(sample), min(n_landmarks, len(sample)), replace=False)
        landmarks = (sample[chosen] - center) * stretch
        # Pivoting drops copies and near copies, and costs a tenth of an eigendecomposition.
        factor, order, rank, _ = lapack.dpstrf(_gaussian(landmarks, landmarks), tol=_REDUNDANT)
        whitener = lapack.dtrtri(np.triu(factor[:rank, :rank]))[0]
        kept = landmarks[order[:rank] - 1]
        return cls(low - spread, high + spread, center, stretch, kept, whitener)

    def transform(self, rows: np.ndarray) -> np.ndarray:
        """Return the float64 features of a few rows, one column for each landmark."""
        return self.similarities(rows) @ self.whitener

    def decision(self, X: np.ndarray, coef: np.ndarray) -> np.ndarray:
        """Return `transform(X) @ coef` block by block, without forming the features."""
        dual = self.whitener @ coef
        step = max(64, _BLOCK_CELLS // max(self.landmarks.shape))
        values = np.empty(X.shape[0])
        for start in range(0, len(values), step):
            values[start : start + step] = self.similarities(X[start : start + step]) @ dual
        return values

    def similarities(self, rows: np.ndarray) -> np.ndarray:
        """Return the kernel between each row and each landmark."""
        # One cell far outside the sample's range would put its row out of every landmark's reach,
        # and so erase what its other columns say.
        scaled = (np.clip(rows, self.low, self.high) - self.center) * self.stretch
        return _gaussian(scaled, self.landmarks)


class KernelClassifier(BinaryClassifier):
    """A model that is linear in X, or with `kernel="rbf"` in features learnt from a pilot."""

    kernel: str
    n_landmarks: int
    gamma: float | None

    def _fit_features(self, pilot: np.ndarray, rng: np.random.Generator) -> None:
        self.features_ = None
        if self.kernel == "rbf":
            self.features_ = RBFFeatures.fit(pilot, rng, self.n_landmarks, self.gamma)

    def _store(self, beta: np.ndarray) -> None:
        """Keep the coefficients, and drop those of an earlier fit with the other kernel."""
        for name in ("coef_", "kernel_coef_"):
            self.__dict__.pop(name, None)
        if self.features_ is None:
            self.coef_ = beta[None, :-1]
        else:
            self.kernel_coef_ = beta[:-1]
        self.intercept_ = beta[-1:]

    def _decide(self, rows: np.ndarray) -> np.ndarray:
        if self.features_ is None:
            return super()._decide(rows)
        return self.features_.decision(rows, self.kernel_coef_) + self.intercept_[0]


def _gaussian(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return exp(−|a_i − b_j|²)."""
    exponent = a @ (2 * b.T)
    exponent -= np.einsum("ij,ij->i", a, a)[:, None]
    exponent -= np.einsum("ij,ij->i", b, b)
    return np.exp(exponent, out=exponent)
