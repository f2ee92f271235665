"""Logistic regression on a few well-chosen rows, weighted to stand for the whole table."""

import warnings
from collections.abc import Callable
from functools import partial
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from ueml.estimators.base import gather_rows, make_rng
from ueml.estimators.kernel import KernelClassifier
from ueml.sampling.calibration import LEAST_ROWS_PER_COLUMN, calibrate
from ueml.sampling.peers import fit_lcc, fit_osmac
from ueml.sampling.sample import Model, Source, fit_uniform, refit
from ueml.sampling.uniform import draw_uniform
from ueml.sampling.variance import independent_errors, stratified_errors
from ueml.sampling.weighted_markov import fit_weighted_markov

if TYPE_CHECKING:
    import pandas as pd


class SubsampledLogisticRegression(KernelClassifier):
    """Estimate the all-rows logistic regression from a uniform pilot and a few rounds of rows.

    Each round draws the rows that the latest fit finds most informative, and all rounds are fitted
    together. Probabilities are true to the table's class share. A table with no more rows than
    `pilot_size + n_rounds * sample_size` is fitted whole.

    Parameters
    ----------
    sampler : "markov_weighted" reads about ten rows for each that it keeps, however long the table
        is. "osmac" and "lcc" read every row in every round. "uniform" fits `sample_size` rows once.
    sample_size : rows added in each round: at most, or for "osmac" and "lcc" on average.
    pilot_size : rows in the uniform pilot. Defaults to `sample_size`.
    n_rounds : rounds after the pilot. With 0, the pilot's fit is the result.
    C : the inverse strength of the L2 penalty, as in scikit-learn. With "rbf", the rounds
        estimate the penalty, starting from C.
    kernel : "linear", or "rbf" for Nyström features on columns standardised by the pilot.
    n_landmarks, gamma : the RBF kernel's landmarks, and its width; see `RBFFeatures.fit`.
    random_state : None, a seed, a Generator or a RandomState.

    Attributes
    ----------
    coef_, intercept_ : the model. With "rbf", `kernel_coef_` on `features_` replaces `coef_`.
    sample_indices_ : the pilot's rows and then each round's. Only "lcc" can repeat a row.
    sample_weights_ : their weights in the last fit, in rows of the table.
    n_rows_fitted_, n_rows_read_ : the length of `sample_indices_`; the distinct rows of X read.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "sampler": [StrOptions({"markov_weighted", "osmac", "lcc", "uniform"})],
        "sample_size": [Interval(Integral, 2, None, closed="left")],
        "pilot_size": [Interval(Integral, 2, None, closed="left"), None],
        "n_rounds": [Interval(Integral, 0, None, closed="left")],
        "C": [Interval(Real, 0, np.inf, closed="right")],
        "kernel": [StrOptions({"linear", "rbf"})],
        "gamma": [Interval(Real, 0, None, closed="neither"), None],
        "n_landmarks": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state", np.random.Generator],
    }

    def __init__(
        self,
        sampler: str = "markov_weighted",
        *,
        sample_size: int = 500,
        pilot_size: int | None = None,
        n_rounds: int = 2,
        C: float = 1.0,
        kernel: str = "linear",
        gamma: float | None = None,
        n_landmarks: int = 300,
        random_state: Any = None,
    ) -> None:
        self.sampler = sampler
        self.sample_size = sample_size
        self.pilot_size = pilot_size
        self.n_rounds = n_rounds
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model. Of X, only the rows that the sampler reads are checked."""
        X, y = self._validate_fit(X, y, scan=False)
        rng = make_rng(self.random_state)
        if self.sampler == "uniform":
            pilot_size, n_rounds = self.sample_size, 0
        else:
            pilot_size, n_rounds = self.pilot_size or self.sample_size, self.n_rounds
        rows = draw_uniform(y, pilot_size, rng)
        self._fit_features(gather_rows(X, rows), rng)
        if int(pilot_size) + int(n_rounds) * int(self.sample_size) >= len(y):
            rows = np.arange(len(y))

        source = self._source(X, y)
        pilot = fit_uniform(source, rows, self.C)
        model, errors, self.n_rows_read_ = self._run_rounds(source, pilot, n_rounds, rng)
        if not model.fit.converged:
            reason = "is separable: give a finite C" if model.fit.separable else "did not converge"
            warnings.warn(f"The fit of the sample {reason}.", ConvergenceWarning, stacklevel=2)

        self._store(model.beta)
        # Put off until asked for: on a wide table they cost more than the fit.
        has_errors = self.features_ is None and model.fit.converged
        self._errors = partial(errors, model) if has_errors else None
        self.sample_indices_ = model.sample.rows
        self.sample_weights_ = model.sample.weights
        self.n_rows_fitted_ = len(model.sample.rows)
        return self

    def summary(self, alpha: float = 0.05) -> "pd.DataFrame":
        """Return the coefficient table, with 1 − alpha intervals.

        Its standard errors count the noise of the draws as well as that of the table itself.
        """
        from ueml.estimators.inference import coefficient_table

        check_is_fitted(self)
        if self._errors is None:
            raise ValueError('Standard errors need kernel="linear" and a fit that converged.')
        positions = (f"x{column}" for column in range(self.n_features_in_))
        names = [*getattr(self, "feature_names_in_", positions), "intercept"]
        estimates = np.append(self.coef_, self.intercept_)
        return coefficient_table(names, estimates, self._errors(), alpha)

    def _run_rounds(
        self, source: Source, pilot: Model, n_rounds: int, rng: np.random.Generator
    ) -> tuple[Model, Callable[[Model], np.ndarray], int]:
        """Return the last fit, the formula for its standard errors, and the count of rows read."""
        if n_rounds == 0 or len(pilot.sample.rows) == len(source.y):
            # With no rows left to draw, the rounds still estimate a kernel's penalty.
            for _ in range(n_rounds if self.kernel == "rbf" else 0):
                pilot = refit(pilot.sample, pilot, self.C)
            return pilot, stratified_errors, len(pilot.sample.rows)
        settings = (source, pilot, int(self.sample_size), n_rounds, self.C, rng)
        if self.sampler != "markov_weighted":
            fit_rounds = fit_osmac if self.sampler == "osmac" else fit_lcc
            return fit_rounds(*settings), independent_errors, len(source.y)
        model, read = fit_weighted_markov(*settings)
        if len(model.sample.rows) < LEAST_ROWS_PER_COLUMN * source.width:
            return model, independent_errors, len(read)
        model, calibration = calibrate(source, model, read, self.C)
        return model, partial(stratified_errors, calibration=calibration), len(read)

    def _source(self, X: np.ndarray, y: np.ndarray) -> Source:
        features, read = self.features_, partial(gather_rows, X)
        if features is None:
            scan = X.__getitem__ if X.dtype in (np.float32, np.float64) else read
            return Source(read, scan, y, X.shape[1])
        return Source(
            lambda rows: features.similarities(read(rows)),
            lambda part: features.transform(read(part)),
            y,
            len(features.landmarks),
            features.whitener,
        )
