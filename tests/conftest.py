import os
from pathlib import Path

import numpy as np
import pytest

from ueml.data.table import Column, Schema, Table

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


@pytest.fixture(scope="session")
def real_data():
    """The folder with the catalogue's files under their upstream names."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("UEML_DATA_MIRROR", default))
    if not (folder / "heart.csv").is_file():
        pytest.skip("needs the real data sets: set UEML_DATA_MIRROR to a folder that holds them")
    return folder


@pytest.fixture(scope="session")
def make_table():
    """Build a table from labels, numbers and, if given, the codes of one category."""

    def make(y, numbers, codes=None, **extra):
        numbers = np.asarray(numbers, float).reshape(len(y), -1)
        columns = [Column(f"x{j}") for j in range(numbers.shape[1])]
        categories = [] if codes is None else [Column("kind", levels=list("abcd"))]
        codes = np.array([] if codes is None else codes, np.int32).reshape(len(y), len(categories))
        schema = Schema(columns, categories, "y", ["no", "yes"])
        return Table(numbers, codes, np.asarray(y, np.int8), schema, **extra)

    return make
