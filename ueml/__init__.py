"""Which rows should a logistic regression be trained on, and is the gain real?"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that a job or command pays only for the imports it needs.
_HOMES = {
    "BaggedLogisticRegression": "ueml.estimators.bagged",
    "LeastSquaresLogisticRegression": "ueml.estimators.least_squares",
    "MarkovLogisticRegression": "ueml.estimators.markov",
    "RefinedLogisticRegression": "ueml.estimators.refined",
    "SubsampledLogisticRegression": "ueml.estimators.subsampled",
    "predict_bagging": "ueml.theory.bagging",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ueml' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
