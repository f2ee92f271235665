"""Newton steps by the cheapest method that the table allows."""

import numpy as np

from ueml.solvers.design import Design
from ueml.solvers.linear import TOO_LARGE, Operator, conjugate_gradients, invert

# A Hessian of this width takes 300 MB. Wider ones are never formed.
WIDEST_FACTOR = 6000
MOST_PRODUCTS = 2000


class Steps:
    """Solves (Zᵀ·diag(curvature)·Z + diag(penalty))·step = descent, time after time.

    Conjugate gradients come first, scaled by the diagonal. Once a solve costs as much as factoring
    the Hessian would, it is factored, and that factor preconditions the later solves.
    """

    def __init__(self, design: Design, total: float) -> None:
        """`total` is the rows' summed weight."""
        self.design = design
        # A squared gradient this small hides no gain that float64 could resolve.
        self._negligible = 1e-16 * total
        self._inverse: Operator | None = None
        #: Whether the last step was exact, or came from a preconditioner that can hide nothing.
        self.trusted = False

    def hessian(self, curvature: np.ndarray, penalty: np.ndarray) -> np.ndarray:
        """Return the matrix itself."""
        hessian = self.design.gram(curvature)
        hessian.ravel()[:: len(hessian) + 1] += penalty
        return hessian

    def factor(self, curvature: np.ndarray, penalty: np.ndarray) -> Operator:
        """Factor the matrix for this and later solves, and return its inverse."""
        self._inverse = invert(self.hessian(curvature, penalty))
        self._curvature, self._penalty = curvature, penalty
        return self._inverse

    def solve(
        self, curvature: np.ndarray, penalty: np.ndarray, descent: np.ndarray, strict: bool = False
    ) -> np.ndarray:
        """Return the step. A `strict` one is fit to prove convergence.

        A loose solve can miss a direction of very low curvature, such as the difference of two
        nearly equal columns, or one whose curvature has collapsed since it was factored.
        """
        design = self.design
        self.trusted = True
        if not design.budget:
            return self.factor(curvature, penalty)(descent)
        if self._inverse is None:
            diagonal = design.diagonal(curvature) + penalty
            if not diagonal.sum() < np.inf:
                raise ValueError(TOO_LARGE)
            diagonal[diagonal == 0] = 1.0
            precondition: Operator = lambda vector: vector / diagonal  # noqa: E731
            self.trusted = strict
        else:
            precondition = self._inverse
            self.trusted = bool(
                (self._curvature <= 4 * curvature).all() and (self._penalty <= 1e3 * penalty).all()
            )
            if strict and not self.trusted:
                self.trusted = True
                return self.factor(curvature, penalty)(descent)
        cut = 0.15
        if strict and self._inverse is None:
            cut = np.sqrt(
                self._negligible / (descent.dot(precondition(descent)) + self._negligible)
            )
        product = design.product(curvature)
        factorable = design.width <= WIDEST_FACTOR
        budget = min(design.budget, MOST_PRODUCTS) if factorable else MOST_PRODUCTS
        step, used = conjugate_gradients(
            lambda vector: product(vector) + penalty * vector, precondition, descent, cut, budget
        )
        if used == budget:
            self.trusted = factorable
            if factorable:
                return self.factor(curvature, penalty)(descent)
        return step
