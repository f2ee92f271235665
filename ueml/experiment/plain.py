"""Logistic regression on the rows as given, without the cost of importing scikit-learn."""

from typing import Self

import numpy as np

from ueml.solvers.newton import fit_newton


class PlainLogisticRegression:
    def __init__(self, C: float = 1.0) -> None:
        if not (isinstance(C, int | float) and C > 0):
            raise ValueError(f"C must be a positive number, not {C!r}.")
        self.C = C

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        fit = fit_newton(X, y, C=self.C)
        if fit.separable:
            raise ValueError("The sample is separable, so no unpenalised fit exists. Lower C.")
        self.coef_, self.intercept_ = fit.coef[None], np.array([fit.intercept])
        return self
