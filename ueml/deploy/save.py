"""Writing the model as an MLflow model."""

import logging
import os
import shutil
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ueml.data.encoding import Encoder
from ueml.data.table import Schema
from ueml.deploy.model import PARTS, Model
from ueml.deploy.pyfunc import typed_labels
from ueml.errors import UserError
from ueml.experiment.scorer import Scorer

_REQUIREMENTS = ("ueml", "mlflow", "numpy", "scikit-learn", "skops")
_LABEL_TYPES = {"b": "boolean", "i": "long", "f": "double", "O": "string"}


def save_model(
    folder: Path,
    schema: Schema,
    encoder: Encoder,
    scorer: Scorer,
    threshold: float,
    description: dict[str, Any],
) -> None:
    """Write a model that predicts the positive label where its probability reaches `threshold`.

    An earlier model in `folder` is replaced, and only once the new one is complete.
    """
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    # MLflow would copy the working folder's uv project files into the model.
    os.environ.setdefault("MLFLOW_UV_AUTO_DETECT", "false")
    import mlflow.pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types import schema as types

    # It warns, to no purpose, in environments that have no pip.
    logging.getLogger("mlflow.utils.environment").setLevel(logging.ERROR)
    folder = Path(folder)
    if folder.is_dir() and any(folder.glob("[!.]*")) and not (folder / "MLmodel").exists():
        raise UserError(f"{folder} holds files that are not a model. Move them elsewhere.")
    model = Model(schema, encoder, scorer, float(threshold), description)
    label_type = _LABEL_TYPES[typed_labels(schema.labels).dtype.kind]
    signature = ModelSignature(
        # With `double` MLflow refuses integers, with `long` fractions, and with `string` codes
        # that pandas read as numbers. The model reads the cells itself.
        types.Schema([types.ColSpec(types.AnyType(), name) for name in model.inputs]),
        types.Schema(
            [types.ColSpec(label_type, "prediction"), types.ColSpec("double", "probability")]
        ),
    )
    scratch = folder.with_name(f".partial-{os.getpid()}-{folder.name}")
    try:
        (scratch / PARTS.name).mkdir(parents=True, exist_ok=True)
        model.write(scratch / PARTS.name)
        with warnings.catch_warnings():
            # An example would put a training row in the model.
            warnings.filterwarnings("ignore", ".*An input example was not provided")
            mlflow.pyfunc.save_model(
                scratch / "model",
                loader_module="ueml.deploy.pyfunc",
                data_path=str(scratch / PARTS.name),
                signature=signature,
                pip_requirements=[f"{name}=={version(name)}" for name in _REQUIREMENTS],
            )
        if folder.exists():
            folder.replace(scratch / "earlier")
        (scratch / "model").replace(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
