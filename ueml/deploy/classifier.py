"""Storing a fitted classifier without pickle, so that loading it runs no code from the file."""

import os
import pkgutil
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import skops.io

from ueml.errors import UserError

# What scikit-learn's classifiers hold, beyond the types that skops trusts by itself.
_TRUSTED = {
    "functools.partial",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels.ConstantKernel",
    "sklearn.gaussian_process.kernels.Product",
    "sklearn.gaussian_process.kernels.RBF",
    "sklearn.metrics._dist_metrics.ChebyshevDistance64",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.metrics._dist_metrics.MinkowskiDistance64",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
}
# These packages take arrays and return arrays; nothing in them touches a file or a process.
_OUR_PACKAGES = ("ueml.estimators.", "ueml.sampling.", "ueml.solvers.")


def save_classifier(classifier: Any, path: Path) -> None:
    try:
        skops.io.dump(classifier, path)
    except TypeError as error:
        raise UserError(
            f"{type(classifier).__name__} cannot be saved without pickle ({error}). "
            "Take it out of `methods` to get a saved model."
        ) from None


def load_classifier(path: Path) -> Any:
    try:
        types = skops.io.get_untrusted_types(file=path)
    except (OSError, BadZipFile):
        raise UserError(f"Cannot read {path}. Copy the model's whole folder again.") from None
    allowed = _TRUSTED | set(os.environ.get("UEML_TRUSTED_TYPES", "").replace(",", " ").split())
    if unknown := [name for name in types if name not in allowed and not _is_ours(name)]:
        raise UserError(
            f"{path} holds types that ueml does not know, and loading them runs their code. If "
            f"you trust them and the model's author, set UEML_TRUSTED_TYPES={','.join(unknown)}"
        )
    return skops.io.load(path, trusted=types)


def _is_ours(name: str) -> bool:
    """Whether our numerical code defines the name, rather than merely imports it."""
    if not name.startswith(_OUR_PACKAGES):
        return False
    return getattr(pkgutil.resolve_name(name), "__module__", None) == name.rpartition(".")[0]
