"""The saved model: raw cells in, the user's labels and probabilities out."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from ueml.data.cells import Cells, Reading, date_part, name_key
from ueml.data.encoding import Encoder
from ueml.data.inputs import describe_strays
from ueml.data.sheet import Sheet
from ueml.data.table import Column, Schema, Table, stack_columns
from ueml.errors import UserError, suggest
from ueml.experiment.scorer import ClassifierScorer, LinearScorer, Scorer
from ueml.files import read_json, write_json

FORMAT = 1
# Where MLflow keeps our files inside the model's folder.
PARTS = Path("data", "ueml")
_BLOCK_CELLS = 1 << 20
# A kernel or a forest widens each row again, by its landmarks or its trees.
_MOST_BLOCK_ROWS = 1 << 14

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    schema: Schema
    encoder: Encoder
    scorer: Scorer
    threshold: float
    description: dict[str, Any]

    @property
    def inputs(self) -> list[str]:
        """The columns that new rows must have, in the training file's order."""
        used = dict.fromkeys(c.source for c in (*self.schema.numbers, *self.schema.categories))
        return [name for name in self.schema.file_columns or used if name in used]

    def write(self, parts: Path) -> None:
        # The profile and the notes quote the training cells, and a model gets passed around.
        schema = replace(self.schema, profile=[], notes=[])
        scorer: dict[str, Any]
        if isinstance(self.scorer, LinearScorer):
            scorer = {"coef": self.scorer.coef, "intercept": self.scorer.intercept}
        else:
            from ueml.deploy.classifier import save_classifier

            save_classifier(self.scorer.classifier, parts / "classifier.skops")
            scorer = {"offset": self.scorer.offset, "slope": self.scorer.slope}
        content = {
            "format": FORMAT,
            "description": self.description,
            "threshold": self.threshold,
            "scorer": scorer,
            "encoder": self.encoder.to_dict(),
            "schema": schema.to_dict(),
        }
        write_json(parts / "model.json", content)

    @classmethod
    def read(cls, parts: Path) -> Self:
        try:
            content = read_json(parts / "model.json")
        except (OSError, ValueError):
            raise UserError(
                f"Cannot read {parts / 'model.json'}. Name a folder that ueml saved a model in, "
                "such as results/EXPERIMENT/models/DATASET."
            ) from None
        if content.get("format") != FORMAT:
            raise UserError(
                f"{parts} holds a model of format {content.get('format')}, and this ueml reads "
                f"format {FORMAT}. Install the version in the model's requirements.txt."
            )
        fields = content["scorer"]
        scorer: Scorer
        if "coef" in fields:
            scorer = LinearScorer(np.array(fields["coef"]), fields["intercept"])
        else:
            from ueml.deploy.classifier import load_classifier

            scorer = ClassifierScorer(load_classifier(parts / "classifier.skops"), **fields)
        schema, encoder = Schema.from_dict(content["schema"]), Encoder.from_dict(content["encoder"])
        return cls(schema, encoder, scorer, content["threshold"], content["description"])

    def score(self, sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's class, 0 or 1, and its probability of class 1."""
        table = self._read(sheet)
        log_odds = np.empty(len(table))
        step = min(_MOST_BLOCK_ROWS, _BLOCK_CELLS // self.encoder.width + 1)
        for start in range(0, len(table), step):
            rows = np.arange(start, min(start + step, len(table)))
            X = self.encoder.transform(table, rows)
            # A float32 sum depends on where in the block the row stands.
            exact = isinstance(self.scorer, LinearScorer)
            log_odds[rows] = self.scorer.log_odds(X.astype(np.float64) if exact else X)
        probability = np.exp(-np.logaddexp(0, -log_odds))
        return (probability >= self.threshold).astype(np.intp), probability

    def _read(self, sheet: Sheet) -> Table:
        """Read each column as the kind that it was in training, emptying the sheet as it goes."""
        mark, columns = sheet.decimal_mark(), self._columns(sheet)
        sheet.columns.clear()
        rows = len(next(iter(columns.values())))
        numbers = {
            column.source: _read_numbers(column, columns.pop(column.source), mark, sheet.origin)
            for column in self.schema.numbers
        }
        codes = [
            date_part(numbers[column.source], column.part)
            if column.part
            else _read_codes(column, columns.pop(column.source), sheet.origin)
            for column in self.schema.categories
        ]
        return Table(
            stack_columns(list(numbers.values()), rows, np.float64),
            stack_columns(codes, rows, np.int32),
            np.empty(0, np.int8),
            self.schema,
        )

    def _columns(self, sheet: Sheet) -> dict[str, Cells]:
        inputs, trained = self.inputs, self.schema.file_columns
        if not sheet.has_header:
            for names in (trained, [n for n in trained if n != self.schema.target], inputs):
                if len(names) == len(sheet.columns):
                    placed = zip(names, sheet.columns.values(), strict=True)
                    needed = set(inputs)
                    return {name: cells for name, cells in placed if name in needed}
            raise UserError(
                f"{sheet.origin} has no header and {len(sheet.columns)} columns. Add a header, or "
                f"give the training file's {len(trained)} columns in order, with or without the "
                "target."
            )
        found = {name: match for name in inputs if (match := sheet.find(name))}
        if missing := [name for name in inputs if name not in found]:
            listing = ", ".join(map(repr, missing[:20])) + ", ..." * (len(missing) > 20)
            spare = sheet.columns.keys() - found.values()
            raise UserError(
                f"{sheet.origin} lacks {listing}, which the model needs. Add each as a column; "
                f"its cells may be empty.{suggest(missing[0], spare)}"
            )
        return {name: sheet.columns[match] for name, match in found.items()}


def _read_numbers(column: Column, cells: Cells, mark: str | None, origin: str) -> np.ndarray:
    where = f"{origin}: column {column.source!r}"
    reading: Reading
    if column.part:
        kind, reading = "date", cells.dates(column.spelling)
        if reading.ambiguous:
            raise UserError(
                f"{where}: the date {reading.ambiguous!r} could have the day or the month first. "
                "Write it as YYYY-MM-DD."
            )
    else:
        kind, reading = "number", cells.numbers(mark or column.spelling)
    if not set(reading.strays) <= set(column.levels):
        problem = f"{where}: {describe_strays(reading, kind)}"
        if reading.stray_rows > np.isfinite(reading.values).sum():
            raise UserError(f"{problem}. The model was trained on {kind}s there.")
        logger.warning("%s; they count as missing.", problem)
    return reading.values


def _read_codes(column: Column, cells: Cells, origin: str) -> np.ndarray:
    levels, codes = cells.levels()
    unseen = len(column.levels)
    exact = {level: code for code, level in enumerate(column.levels)}
    folded = {name_key(level): code for level, code in exact.items()}
    known = [exact.get(level, folded.get(name_key(level), unseen)) for level in levels]
    codes = np.array([*known, -1], np.int32)[codes]
    if unseen in known:
        logger.warning(
            "%s: column %r has a value that training never saw, such as %r, in %d of the rows.",
            origin,
            column.source,
            levels[known.index(unseen)][:40],
            (codes == unseen).sum(),
        )
    return codes
