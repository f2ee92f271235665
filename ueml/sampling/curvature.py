"""The Hessian of a weighted sample, for tables of any width."""

import numpy as np

from ueml.solvers.linear import invert

# Leverages are then within about 30%, which costs a sampler 2% of variance.
_PROBES = 24


class Curvature:
    """H = Σ weights·x·xᵀ + diag(ridge) over rows x = (Z's row, 1), with no ridge on the intercept.

    A vector holds the coefficients and then the intercept.
    """

    def __init__(self, Z: np.ndarray, weights: np.ndarray, ridge: np.ndarray) -> None:
        # Centring parts the intercept from the columns.
        self.total = weights.sum()
        self.centre = weights @ Z / self.total
        self.root = Z - self.centre
        self.root *= np.sqrt(weights)[:, None]
        diagonal = np.einsum("ij,ij->j", self.root, self.root)
        # Without a penalty, a column that is constant or collinear here must stay invertible.
        self.ridge = ridge + 1e-10 * (diagonal + 1e-10 * self.total * self.centre**2)
        self.ridge[self.ridge == 0] = self.total
        self.wide = Z.shape[1] > len(Z)
        if self.wide:
            scaled = self.root / np.sqrt(self.ridge)
            self.inverse = invert(scaled @ scaled.T + np.eye(len(Z)))
        else:
            self.inverse = invert(self.root.T @ self.root + np.diag(self.ridge))

    def solve(self, vectors: np.ndarray) -> np.ndarray:
        """Return H⁻¹·vectors, for vectors in columns."""
        centred = vectors[:-1] - np.outer(self.centre, vectors[-1])
        return self._solve_centred(centred, vectors[-1])

    def probes(self, rng: np.random.Generator) -> np.ndarray:
        """Return a few random columns P with E[P·Pᵀ] = H⁻¹, so that ‖xᵀP‖² estimates xᵀH⁻¹x."""
        m, d = self.root.shape
        signs = (2.0 * rng.integers(2, size=(m + d + 1, _PROBES), dtype=bool) - 1) / _PROBES**0.5
        centred = self.root.T @ signs[:m] + np.sqrt(self.ridge)[:, None] * signs[m:-1]
        return self._solve_centred(centred, self.total**0.5 * signs[-1])

    def _solve_centred(self, centred: np.ndarray, last: np.ndarray) -> np.ndarray:
        if self.wide:  # Woodbury's identity
            ridge = self.ridge[:, None]
            coef = (centred - self.root.T @ self.inverse(self.root @ (centred / ridge))) / ridge
        else:
            coef = self.inverse(centred)
        return np.vstack([coef, last / self.total - self.centre @ coef])


def affine(Z: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Return (Z, 1)·vectors."""
    product = Z @ vectors[:-1]
    product += vectors[-1]
    return product


def total(Z: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return (Z, 1)ᵀ·values, for one value or one row of values for each row of Z."""
    return np.concatenate([Z.T @ values, values.sum(axis=0, keepdims=True)])
