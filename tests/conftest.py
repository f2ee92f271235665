import os
from pathlib import Path

import pytest

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


@pytest.fixture(scope="session")
def real_data():
    """The folder with the catalogue's files under their upstream names."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("UEML_DATA_MIRROR", default))
    if not (folder / "heart.csv").is_file():
        pytest.skip("needs the real data sets: set UEML_DATA_MIRROR to a folder that holds them")
    return folder
