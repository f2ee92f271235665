"""The rows that a method is given to choose from."""

from dataclasses import dataclass

import numpy as np

from ueml.data.encoding import Encoder
from ueml.data.smote import Recipe
from ueml.data.table import Table


@dataclass(frozen=True)
class Training:
    """Encoded rows, any synthetic ones last, and the positive share of the real ones."""

    X: np.ndarray
    y: np.ndarray
    share: float


def training_rows(
    table: Table, rows: np.ndarray, encoder: Encoder, smote: Recipe | None
) -> Training:
    y = table.y[rows]
    X = np.empty((len(rows) + (smote.count if smote else 0), encoder.width), dtype=np.float32)
    real = encoder.transform(table, rows, out=X[: len(rows)])
    if smote:
        smote.fill(real, encoder.discrete, out=X[len(rows) :])
    return Training(X, smote.labels(y) if smote else y, float(y.mean()))
