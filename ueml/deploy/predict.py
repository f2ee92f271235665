"""Scoring a file of new rows with a saved model."""

import csv
import io
import logging
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ueml.data.sheet import read_sheet
from ueml.deploy.model import PARTS, Model
from ueml.errors import UserError
from ueml.files import as_text, atomic

_BLOCK_ROWS = 1 << 16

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
    try:
        _write(out.resolve(), model.schema.labels, classes, probabilities)
    except OSError as error:
        raise UserError(f"Cannot write {out}: {error.strerror}.") from None
    return len(classes)


def _write(out: Path, labels: list[str], classes: np.ndarray, probabilities: np.ndarray) -> None:
    """Write the CSV file through Arrow, which spells floats much faster than Python does."""
    cells = pa.array(map(_csv_cell, labels))
    with atomic(out) as scratch, scratch.open("w", newline="", encoding="utf-8") as stream:
        stream.write("prediction,probability\n")
        for start in range(0, len(classes), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            numbers = pa.array(probabilities[block]).cast(pa.string())
            lines = pc.binary_join_element_wise(cells.take(classes[block]), numbers, ",")
            stream.write("\n".join(lines.to_pylist()) + "\n")


def _csv_cell(label: str) -> str:
    stream = io.StringIO()
    csv.writer(stream, lineterminator="").writerow([as_text(label)])
    return stream.getvalue()
