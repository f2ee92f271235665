"""Logistic regression averaged over subsamples of the rows."""

import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval

from ueml.estimators.base import BinaryClassifier, make_rng
from ueml.solvers.batched import fit_subsamples
from ueml.theory.bagging_correlation import mean_cosine


class BaggedLogisticRegression(BinaryClassifier):
    """Fit each of several subsamples, and average the coefficients.

    `predict_bagging` predicts `correlation_` and the errors of the average.

    Parameters
    ----------
    n_estimators : the number of fits.
    fraction : the share of each class's rows in a subsample, drawn without replacement.
    C : the inverse ridge penalty of each fit, as in scikit-learn. With `np.inf` a separable
        subsample has no fit: it is counted, and left out of the average.
    fit_intercept : whether each fit has an intercept, which is not penalised.
    tol : a fit stops at a Newton step that promises to lower its mean loss by less than this.
    random_state : seeds the subsamples.

    Attributes
    ----------
    coef_, intercept_ : the averages.
    estimator_coefs_, estimator_intercepts_ : one row for each fit in the average.
    estimators_samples_ : the rows of each of those fits.
    correlation_ : the mean cosine between two fits' coefficients; NaN for a single fit.
    n_separable_ : the number of separable subsamples.
    n_rows_fitted_, n_rows_read_ : the rows of the table.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_estimators": [Interval(Integral, 1, None, closed="left")],
        "fraction": [Interval(Real, 0, 1, closed="right")],
        "C": [Interval(Real, 0, None, closed="right")],
        "fit_intercept": ["boolean"],
        "tol": [Interval(Real, 0, None, closed="neither")],
        "random_state": ["random_state", np.random.Generator],
    }

    def __init__(
        self,
        n_estimators: int = 10,
        fraction: float = 0.5,
        *,
        C: float = 1.0,
        fit_intercept: bool = True,
        tol: float = 1e-8,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.fraction = fraction
        self.C = C
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Draw the subsamples, fit them, and average."""
        X, labels = self._validate_fit(X, y)
        samples, weights = self._draw(labels)
        fits, converged, separable = fit_subsamples(
            X, labels, samples, weights, C=self.C, fit_intercept=self.fit_intercept, tol=self.tol
        )
        if unfinished := np.count_nonzero(~(converged | separable)):
            message = f"{unfinished} of {len(fits)} fits did not converge. Lower C, or raise tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.n_separable_ = int(separable.sum())
        if self.n_separable_:
            message = (
                f"{self.n_separable_} of {len(fits)} subsamples are separable, so they have no "
                "unpenalised fit. Use a finite C, or a larger fraction."
            )
            if separable.all():
                raise ValueError(message)
            warnings.warn(f"{message} They are left out.", ConvergenceWarning, stacklevel=2)
            fits, samples = fits[~separable], samples[~separable]
        self.estimators_samples_ = samples
        self.estimator_coefs_, self.estimator_intercepts_ = fits[:, :-1], fits[:, -1]
        self.coef_ = self.estimator_coefs_.mean(axis=0, keepdims=True)
        self.intercept_ = self.estimator_intercepts_.mean(keepdims=True)
        self.correlation_ = mean_cosine(self.estimator_coefs_)
        self.n_rows_fitted_ = self.n_rows_read_ = len(labels)
        return self

    def _draw(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a row of indices for each fit, class by class, and the weight of each column."""
        rng = make_rng(self.random_state)
        samples, weights = [], []
        for label in (0, 1):
            rows = np.flatnonzero(labels == label)
            share = self.fraction * len(rows)
            size = max(1, round(share))
            draws = [
                rng.choice(rows, size, replace=False, shuffle=False)
                for _ in range(self.n_estimators)
            ]
            samples.append(np.sort(draws))
            # A class whose share is less than a row still gets one, at the weight of its share.
            weights.append(np.full(size, min(1.0, share)))
        return np.hstack(samples), np.concatenate(weights)
