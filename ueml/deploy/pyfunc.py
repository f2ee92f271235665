"""What MLflow calls when it loads or serves the model."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ueml.data.cells import Cells, compact, to_text
from ueml.data.formats import as_strings
from ueml.data.sheet import Sheet
from ueml.deploy.model import Model
from ueml.errors import UserError


class FrameModel:
    def __init__(self, model: Model) -> None:
        self.model = model

    def predict(self, frame: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        categories = {column.source for column in self.model.schema.categories}
        columns = {str(name): _cells(cells, name in categories) for name, cells in frame.items()}
        try:
            classes, probabilities = self.model.score(Sheet("The input", columns))
        except UserError as error:
            from mlflow.exceptions import MlflowException

            # The server answers this with status 400 and the message.
            raise MlflowException.invalid_parameter_value(str(error)) from None
        labels = typed_labels(self.model.schema.labels)[classes]
        return pd.DataFrame({"prediction": labels, "probability": probabilities}, frame.index)

    def get_raw_model(self) -> "FrameModel":
        """MLflow's way past its own check of every cell, which is slow on large frames."""
        return self


def _cells(series: pd.Series, verbatim: bool) -> Cells:
    try:
        array = pa.table({"cells": pa.array(series)})[0].combine_chunks()
    except (pa.ArrowException, TypeError, OverflowError):
        # Numbers and words together, as JSON with "?" among numbers gives.
        array = as_strings(series)
    return Cells([to_text(array) if verbatim else compact(array)])


def typed_labels(labels: list[str]) -> np.ndarray:
    """Return the labels as numbers or booleans if both are such, and otherwise as text."""
    try:
        values = np.array([json.loads(label.lower()) for label in labels])
    except ValueError:
        return np.array(labels, object)
    return values if values.ndim == 1 and values.dtype.kind in "bif" else np.array(labels, object)


def _load_pyfunc(parts: str) -> FrameModel:
    return FrameModel(Model.read(Path(parts)))
