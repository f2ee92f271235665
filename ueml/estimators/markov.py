"""Logistic regression on the ueMC sample of Qian, Xiao and Hu (2023)."""

import warnings
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval, StrOptions

from ueml.estimators.base import BLOCK_CELLS, gather_rows, make_rng
from ueml.estimators.kernel import KernelClassifier
from ueml.sampling.uemc import Chain, run_chain
from ueml.sampling.uniform import distinct, draw_uniform, prior_shift
from ueml.solvers.newton import fit_newton
from ueml.solvers.platt import fit_platt

# A class of share q is proposed with chance q, and at first accepted with a chance of only a few q.
# This fills half the sample at q = 1% in the first round, and at q = 0.1% in the second.
DRAWS_PER_ROW = 20_000
# On the mean loss. The solver still takes the step that promises less, so far less is left.
_TOLERANCE = 1e-7


class MarkovLogisticRegression(KernelClassifier):
    """Fit a uniform pilot, then fit again and again on rows that a Markov chain draws.

    The chain is steered by the latest fit, and takes as many rows from one class as from the other.

    Parameters
    ----------
    sample_size : rows in each round's sample, the paper's N. At most the table's rows are drawn.
    pilot_size : rows in the uniform pilot, the paper's m. Defaults to `sample_size`.
    n_rounds : rounds of the chain, the paper's k. With 0, the pilot's fit is the result.
    max_rejections : rejections in a row after which `boost` applies, the paper's n.
    boost : the factor on the chance of acceptance from then on, the paper's a.
    max_draws : candidates allowed in a round, by default 20,000 for each row of the sample.
        A round that runs out is fitted on the rows that it has, with a ConvergenceWarning.
    kernel : "linear", or "rbf" for Nyström features on columns standardised by the pilot.
    n_landmarks, gamma : the RBF kernel's landmarks, and its width; see `RBFFeatures.fit`.
    calibrate : refit slope and intercept on the pilot, so that probabilities are true to the
        table's class share. False gives the paper's raw fit.
    C : the inverse strength of the L2 penalty, as in scikit-learn.
    random_state : None, a seed, a Generator or a RandomState.

    Attributes
    ----------
    coef_, intercept_ : the model. With "rbf", `kernel_coef_` on `features_` replaces `coef_`.
    sample_indices_ : the pilot's rows and then each round's, with repeats.
    chains_ : each round's `Chain`, for `ueml.theory.ergodicity.diagnose`.
    n_rows_fitted_, n_rows_read_ : the length of `sample_indices_`; the distinct rows of X read.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "sample_size": [Interval(Integral, 2, None, closed="left")],
        "pilot_size": [Interval(Integral, 2, None, closed="left"), None],
        "n_rounds": [Interval(Integral, 0, None, closed="left")],
        "max_rejections": [Interval(Integral, 0, None, closed="left")],
        "boost": [Interval(Real, 0, None, closed="neither")],
        "max_draws": [Interval(Integral, 1, None, closed="left"), None],
        "kernel": [StrOptions({"linear", "rbf"})],
        "n_landmarks": [Interval(Integral, 1, None, closed="left")],
        "gamma": [Interval(Real, 0, None, closed="neither"), None],
        "calibrate": ["boolean"],
        "C": [Interval(Real, 0, None, closed="right")],
        "random_state": ["random_state", np.random.Generator],
    }

    def __init__(
        self,
        sample_size: int = 500,
        *,
        pilot_size: int | None = None,
        n_rounds: int = 2,
        max_rejections: int = 5,
        boost: float = 1.2,
        max_draws: int | None = None,
        kernel: str = "linear",
        n_landmarks: int = 300,
        gamma: float | None = None,
        calibrate: bool = True,
        C: float = 1.0,
        random_state: Any = None,
    ) -> None:
        self.sample_size = sample_size
        self.pilot_size = pilot_size
        self.n_rounds = n_rounds
        self.max_rejections = max_rejections
        self.boost = boost
        self.max_draws = max_draws
        self.kernel = kernel
        self.n_landmarks = n_landmarks
        self.gamma = gamma
        self.calibrate = calibrate
        self.C = C
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model. Of X, only the pilot and the chain's candidates are read and checked."""
        X, y = self._validate_fit(X, y, scan=False)
        rng = make_rng(self.random_state)
        size = min(int(self.sample_size), len(y))
        pilot = draw_uniform(y, self.pilot_size or size, rng)
        pilot_rows = gather_rows(X, pilot)
        self._fit_features(pilot_rows, rng)
        model = self._fit_sample(pilot_rows, y[pilot], None)

        read = [pilot]
        self.chains_: list[Chain] = []
        for _ in range(self.n_rounds):
            chain = run_chain(
                partial(self._score_candidates, X, model, read),
                y,
                size,
                rng,
                max_rejections=int(self.max_rejections),
                boost=self.boost,
                max_draws=self.max_draws or DRAWS_PER_ROW * size,
            )
            self.chains_.append(chain)
            if chain.labels.min() < chain.labels.max():
                model = self._fit_sample(gather_rows(X, chain.rows), chain.labels, model)
            if len(chain.rows) < size:
                _warn_short(chain, len(self.chains_), size)

        if self.calibrate:
            slope, shift, pilot_share = 1.0, 0.0, y[pilot].mean()
            if self.n_rounds:
                slope, shift, pilot_share = fit_platt(self._log_odds(pilot_rows, model), y[pilot])
            model = slope * model
            model[-1] += shift + prior_shift(np.count_nonzero(y) / len(y), pilot_share)
        self._store(model)
        self.sample_indices_ = np.concatenate([pilot, *(chain.rows for chain in self.chains_)])
        self.n_rows_fitted_ = len(self.sample_indices_)
        self.n_rows_read_ = len(distinct(read))
        return self

    def _fit_sample(self, rows: np.ndarray, y: np.ndarray, start: np.ndarray | None) -> np.ndarray:
        """Return the coefficients and then the intercept."""
        design = rows if self.features_ is None else self.features_.transform(rows)
        fit = fit_newton(design, y, C=self.C, start=start, tol=_TOLERANCE)
        if not fit.converged:
            reason = "is separable: give a finite C" if fit.separable else "did not converge"
            warnings.warn(f"The fit of a sample {reason}.", ConvergenceWarning, stacklevel=3)
        return np.append(fit.coef, fit.intercept)

    def _score_candidates(
        self, X: np.ndarray, model: np.ndarray, read: list[np.ndarray], rows: np.ndarray
    ) -> np.ndarray:
        read.append(rows)
        step = max(1, BLOCK_CELLS // X.shape[1])
        blocks = (gather_rows(X, rows[first : first + step]) for first in range(0, len(rows), step))
        return np.concatenate([self._log_odds(block, model) for block in blocks])

    def _log_odds(self, rows: np.ndarray, model: np.ndarray) -> np.ndarray:
        if self.features_ is None:
            return rows @ model[:-1] + model[-1]
        return self.features_.decision(rows, model[:-1]) + model[-1]


def _warn_short(chain: Chain, number: int, size: int) -> None:
    counts = np.bincount(chain.labels, minlength=2)
    outcome = "was fitted on those" if counts.min() else "kept the previous fit"
    warnings.warn(
        f"Round {number} drew {len(chain.rows)} of {size} rows in {chain.n_draws:,} draws, "
        f"{counts.min()} of them from its rarer class, and {outcome}. "
        "Raise max_draws or lower sample_size.",
        ConvergenceWarning,
        stacklevel=3,
    )
