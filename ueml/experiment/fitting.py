"""Fitting one method once, with its probabilities brought to the real class share."""

import inspect
import pkgutil
import warnings
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ueml.errors import UserError, suggest
from ueml.experiment.methods import ALL_ROWS, Method
from ueml.experiment.scorer import ClassifierScorer, LinearScorer, Scorer
from ueml.experiment.training import Training
from ueml.sampling.uniform import draw_uniform, prior_shift

_CALIBRATION_FOLDS = 3


@dataclass(frozen=True)
class Fitted:
    scorer: Scorer
    rows_fitted: int
    rows_read: int


def check_method(name: str, method: Method) -> None:
    """Import a method's estimator, and check the names of the arguments that the config gives."""
    try:
        found = pkgutil.resolve_name(method.estimator)
    except (ImportError, AttributeError) as error:
        raise UserError(
            f"Config: method {name!r} cannot import {method.estimator} ({error}). "
            "Check the spelling, and that its package is installed."
        ) from error
    if not (inspect.isclass(found) and hasattr(found, "fit")):
        raise UserError(f"Config: method {name!r}: {method.estimator} is not an estimator class.")
    known = inspect.signature(found).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values()):
        for key in method.arguments.keys() - known.keys():
            hint = suggest(key, known) or f" The keys are: {', '.join(known)}."
            raise UserError(f"Config: unknown key {key!r} in params.{name}.{hint}")


def fit_method(method: Method, training: Training, rows: int, seed: int, calibrate: bool) -> Fitted:
    """Fit on a sample of `rows` rows (a round, where the estimator samples), or on all of them."""
    X, y = training.X, training.y
    if method.is_handed_rows:
        sample = draw_uniform(y, rows, np.random.default_rng(seed))
        X, y = X[sample], y[sample]
    kind = pkgutil.resolve_name(method.estimator)
    offered = {"random_state": seed, "calibrate": calibrate, "sample_size": rows or None}
    accepted = inspect.signature(kind).parameters
    arguments = {key: v for key, v in offered.items() if key in accepted and v is not None}
    estimator = kind(**arguments | method.arguments)
    if method.is_baseline:
        estimator = _as_baseline(estimator, y, calibrate)
    estimator.fit(X, y)
    # Undoes SMOTE's shift of the prior, and a uniform sample's chance deviation from it.
    offset = prior_shift(training.share, np.count_nonzero(y) / len(y)) if calibrate else 0.0
    scorer: Scorer = (
        LinearScorer(estimator.coef_[0], float(estimator.intercept_[0]) + offset)
        if method.is_linear
        else ClassifierScorer(estimator, offset)
    )
    return Fitted(
        scorer,
        int(getattr(estimator, "n_rows_fitted_", len(y))),
        int(getattr(estimator, "n_rows_read_", len(y))),
    )


def _as_baseline(estimator: Any, y: np.ndarray, calibrate: bool) -> Any:
    """Add a sigmoid to classifiers whose scores are not probabilities, AdaBoost's among them."""
    from sklearn.base import is_classifier
    from sklearn.calibration import CalibratedClassifierCV

    kind = type(estimator).__name__
    if not is_classifier(estimator):
        raise ValueError(f"{kind} is not a classifier. Name a scikit-learn classifier.")
    if not calibrate or (hasattr(estimator, "predict_proba") and kind != "AdaBoostClassifier"):
        return estimator
    folds = min(_CALIBRATION_FOLDS, int(np.bincount(y).min()))
    return CalibratedClassifierCV(estimator, method="sigmoid", cv=folds, ensemble=False)


def warm_up(method: Method, lock: AbstractContextManager[Any]) -> None:
    """Import the estimator and fit a toy table, so that start-up is not timed as a fit.

    Under `lock`, one process compiles the kernels and the others wait for its cache.
    """
    pkgutil.resolve_name(method.estimator)
    if method.is_handed_rows:
        return
    rng = np.random.default_rng(0)
    X = rng.standard_normal((2_000, 3), dtype=np.float32)
    y = (X[:, 0] + rng.standard_normal(len(X)) > 0).astype(np.int8)
    with lock, warnings.catch_warnings(action="ignore"):
        rows = ALL_ROWS if method.rows == "all" else 40
        fit_method(method, Training(X, y, 0.5), rows, 0, calibrate=True)
