"""The exact logistic regression on all the rows."""

import warnings
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import assert_all_finite
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import _check_sample_weight, check_is_fitted

from ueml.estimators.base import BinaryClassifier, make_rng
from ueml.estimators.inference import coefficient_table, standard_errors
from ueml.solvers.refine import fit_refined

if TYPE_CHECKING:
    import pandas as pd


class RefinedLogisticRegression(BinaryClassifier):
    """The optimum of scikit-learn's LogisticRegression, from a subsample and a few passes.

    Arrays of any numeric type or order, memory maps and CSR matrices are read in place.

    Parameters
    ----------
    C : float
        Inverse strength of the ridge on the summed loss; `numpy.inf` for none.
    fit_intercept : bool
    class_weight : dict, "balanced" or None
        As in scikit-learn; it multiplies `sample_weight`.
    tol : float
        How far the mean penalised loss may be left above its minimum.
    max_iter : int
        Limit on the passes and Newton steps together.
    random_state : int, Generator, RandomState or None
        Draws the subsample, which changes the path but not the optimum.

    Attributes
    ----------
    converged_ : bool
    separable_ : bool
        With C = ∞: the classes are completely or quasi-completely separated, so no optimum exists.
    n_iter_ : int
    """

    _accept_sparse = "csr"
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "C": [Interval(Real, 0, None, closed="right")],
        "fit_intercept": ["boolean"],
        "class_weight": [dict, StrOptions({"balanced"}), None],
        "tol": [Interval(Real, 0, None, closed="neither")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state", np.random.Generator],
    }

    def __init__(
        self,
        C: float = 1.0,
        *,
        fit_intercept: bool = True,
        class_weight: dict[Any, float] | str | None = None,
        tol: float = 1e-8,
        max_iter: int = 300,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit all the rows. A weight of 2 counts as two copies of its row."""
        X, y = self._validate_fit(X, y, scan=False)
        weights = self._weights(X, y, sample_weight)
        try:
            with np.errstate(invalid="ignore", over="ignore"):
                fit = fit_refined(
                    X,
                    y,
                    C=self.C,
                    weights=weights,
                    fit_intercept=self.fit_intercept,
                    tol=self.tol,
                    max_iter=self.max_iter,
                    rng=make_rng(self.random_state),
                )
        except ValueError:
            # NaN or infinity spoils the solver's sums, so only a failed fit pays for this pass.
            assert_all_finite(X, input_name="X")
            raise
        self.coef_, self.intercept_ = fit.coef[None], np.array([fit.intercept])
        self.converged_, self.separable_, self.n_iter_ = fit.converged, fit.separable, fit.n_iter
        self.n_rows_fitted_ = self.n_rows_read_ = len(y)
        if not fit.converged:
            message = (
                "The classes are separated, so with C=inf some coefficients grow without bound "
                "and their values here are arbitrary. Use a finite C."
                if fit.separable
                else f"The fit stopped at max_iter={self.max_iter}, short of tol. Raise max_iter."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def summary(
        self, X: Any, y: Any, sample_weight: Any = None, *, alpha: float = 0.05
    ) -> "pd.DataFrame":
        """Return the coefficient table, given the same data as `fit`; the model keeps no copy.

        It has a row for each column and then the intercept, and the columns `coef`, `std_error`,
        `z`, `p_value`, `ci_low` and `ci_high`.
        """
        check_is_fitted(self)
        if self.separable_:
            raise ValueError("Separated classes have no standard errors. Fit with a finite C.")
        X, y = self._validate_table(X, reset=False), np.ravel(y)
        assert_all_finite(X, input_name="X")
        if not X.shape[0] == len(y) == self.n_rows_fitted_:
            raise ValueError(f"summary needs the {self.n_rows_fitted_} rows that were fitted.")
        weights = self._weights(X, (y == self.classes_[1]).view(np.int8), sample_weight)
        intercept = self.intercept_[0] if self.fit_intercept else None
        errors = standard_errors(X, self.coef_[0], intercept, C=self.C, weights=weights)
        columns = getattr(self, "feature_names_in_", [f"x{j}" for j in range(X.shape[1])])
        names, estimates = [*columns, "intercept"], np.append(self.coef_, self.intercept_)
        return coefficient_table(names[: len(errors)], estimates[: len(errors)], errors, alpha)

    def _weights(self, X: Any, y: np.ndarray, sample_weight: Any) -> np.ndarray | None:
        if sample_weight is None and self.class_weight is None:
            return None
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        totals = np.array([weights.sum(where=y == 0), weights.sum(where=y == 1)])
        if self.class_weight is not None and totals.all():
            # One row for each class, carrying its total, spares a sort of all the labels.
            factors = compute_class_weight(
                self.class_weight, classes=self.classes_, y=self.classes_, sample_weight=totals
            )
            if not (np.isfinite(factors) & (factors >= 0)).all():
                raise ValueError(f"class_weight must hold positive numbers: {self.class_weight}.")
            totals, weights = totals * factors, weights * np.where(y, factors[1], factors[0])
        if not totals.all():
            raise ValueError("The weights leave only one class. A fit needs two.")
        return weights
