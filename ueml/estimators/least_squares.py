"""Logistic regression fitted by least squares, as in Nicolas, *Scala for Machine Learning*."""

import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval, StrOptions

from ueml.estimators.base import BinaryClassifier
from ueml.solvers.least_squares import fit_least_squares


class LeastSquaresLogisticRegression(BinaryClassifier):
    """Minimise Σ (y − p)² over the rows, with no penalty.

    Parameters
    ----------
    solver : "lm" or "gauss-newton"
        Levenberg-Marquardt, or Gauss-Newton with step halving.
    margin : float
        `predict` gives the second class where its probability exceeds 0.5 + margin, and
        `decision_function` is zero there. The probabilities do not change.
    max_iter, max_evals : int
        Limits on the steps, and on the evaluations of the residuals.
    tol : float
        The fit ends once a step moves the vector of fitted probabilities by less than this.

    Attributes
    ----------
    rms_ : float
        The root mean square of y − p on the training rows.
    converged_ : bool
        False, with a ConvergenceWarning, if a limit ended the fit.
    separable_ : bool
        Whether every training row is on its side. The size of the weights then depends on `tol`.
    n_iter_, n_evals_ : int
    """

    _accept_sparse = "csr"
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "solver": [StrOptions({"lm", "gauss-newton"})],
        "margin": [Interval(Real, -0.5, 0.5, closed="neither")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "max_evals": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="neither")],
    }

    def __init__(
        self,
        solver: str = "lm",
        *,
        margin: float = 0.0,
        max_iter: int = 80,
        max_evals: int = 1000,
        tol: float = 1e-4,
    ) -> None:
        self.solver = solver
        self.margin = margin
        self.max_iter = max_iter
        self.max_evals = max_evals
        self.tol = tol

    def fit(self, X: Any, y: Any) -> Self:
        """Fit all the rows."""
        X, y = self._validate_fit(X, y)
        fit = fit_least_squares(
            X,
            y,
            damped=self.solver == "lm",
            tol=self.tol,
            max_iter=self.max_iter,
            max_evals=self.max_evals,
        )
        self.coef_, self.intercept_ = fit.coef[None], np.array([fit.intercept])
        self.rms_, self.n_iter_, self.n_evals_ = fit.rms, fit.n_iter, fit.n_evals
        self.converged_, self.separable_ = fit.stopped_by == "tol", fit.separable
        self.n_rows_fitted_ = self.n_rows_read_ = len(y)
        if not self.converged_:
            warnings.warn(
                f"The fit stopped at {fit.stopped_by}={getattr(self, fit.stopped_by)}, "
                f"before it reached tol={self.tol}. Raise {fit.stopped_by}.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the log-odds of `classes_[1]`, less those of the threshold 0.5 + margin."""
        return self._decide_table(X) - logit(0.5 + self.margin)
