"""Scoring a file of new rows with a saved model."""

import logging
from pathlib import Path

import numpy as np

from ueml.data.sheet import read_sheet
from ueml.deploy.model import PARTS, Model
from ueml.errors import UserError
from ueml.files import write_csv

logger = logging.getLogger(__name__)


def predict_file(model_dir: Path, file: Path, out: Path) -> int:
    """Write a prediction and a probability for each row of `file`, and return how many."""
    file, out = Path(file), Path(out)
    if out.exists() and not out.is_file():
        raise UserError(f"{out} is not a file. Give -o a file name, such as predictions.csv.")
    if out.exists() and file.exists() and out.samefile(file):
        raise UserError(f"{out} is the input file. Give -o another name.")
    model = Model.read(Path(model_dir) / PARTS)
    categories = [column for column in model.schema.categories if not column.part]
    levels = {level for column in categories for level in column.levels}
    sheet = read_sheet(file, model.inputs, [column.source for column in categories], levels)
    for note in sheet.notes:
        logger.warning("%s: %s", file, note)
    classes, probabilities = model.score(sheet)
    labels = np.array(model.schema.labels, object)[classes]
    try:
        rows = zip(labels, probabilities.tolist(), strict=True)
        write_csv(out.resolve(), ("prediction", "probability"), rows)
    except OSError as error:
        raise UserError(f"Cannot write {out}: {error.strerror}.") from None
    return len(labels)
