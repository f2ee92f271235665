"""A fitted method as the evaluator and the saved model see it: rows in, log-odds out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

# A forest can vote unanimously; its log-odds must stay finite.
_LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class LinearScorer:
    coef: np.ndarray
    intercept: float

    def log_odds(self, X: np.ndarray) -> np.ndarray:
        return (X @ self.coef.astype(X.dtype)).astype(np.float64) + self.intercept


@dataclass(frozen=True)
class ClassifierScorer:
    """Any fitted scikit-learn classifier of labels 0 and 1, with its log-odds recalibrated."""

    classifier: Any
    offset: float
    slope: float = 1.0

    def log_odds(self, X: np.ndarray) -> np.ndarray:
        return self.slope * self._raw_log_odds(X) + self.offset

    def _raw_log_odds(self, X: np.ndarray) -> np.ndarray:
        if not hasattr(self.classifier, "predict_proba"):
            return self.classifier.decision_function(X).astype(np.float64)
        p = self.classifier.predict_proba(X)[:, 1].astype(np.float64)
        p = np.clip(p, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        return np.log(p) - np.log1p(-p)


Scorer = LinearScorer | ClassifierScorer
