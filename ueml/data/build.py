"""From a sheet and a data set's settings to a table."""

from typing import Any

import numpy as np
import pyarrow as pa

from ueml.data.cells import DATE_PARTS, date_part
from ueml.data.encoding import frequent_levels
from ueml.data.formats import MAX_CELLS, MAX_COLUMNS
from ueml.data.inputs import Input, examine, interpret
from ueml.data.labels import read_labels
from ueml.data.leaks import SUSPECT_ACCURACY, accuracy_alone, sample_rows
from ueml.data.sheet import Sheet
from ueml.data.table import Column, Schema, Table, stack_columns
from ueml.errors import UserError, suggest


def build_table(sheet: Sheet, spec: dict[str, Any], curated: bool = False) -> Table:
    """Build the table, emptying the sheet as it goes so that the data is held once.

    A curated data set keeps all its columns, and is not searched for leaks.
    """
    origin = sheet.origin
    target = _locate(sheet, spec["target"], "target")
    roles = _roles(sheet, spec, target)
    y, labels = read_labels(
        sheet.columns[target], spec.get("positive"), f"{origin}: the target {target!r}"
    )
    labelled = np.flatnonzero(y >= 0)
    rows = labelled if len(labelled) < len(y) else slice(None)
    schema = Schema([], [], target, labels, list(sheet.columns), notes=sheet.notes)
    schema.unlabelled = len(y) - len(labelled) - sheet.empty_rows
    y = y[rows]
    sample = sample_rows(y)
    mark = sheet.decimal_mark()
    numbers: list[np.ndarray] = []
    codes: list[np.ndarray] = []
    group = time = None
    if spec.get("time") is not None and "time" not in roles.values():
        time, schema.time_kind = labelled + 1.0, "row"

    del sheet.columns[target]
    for name in list(sheet.columns):
        cells, role = sheet.columns.pop(name), roles.get(name)
        if role == "group":
            group = _groups(cells.levels()[1][rows])
        if role in ("drop", "group"):
            schema.left_out[name] = _ROLES[role]
            continue
        try:
            column = interpret(cells, rows, mark, f"Column {name!r}", schema.notes)
        except UserError as error:
            raise UserError(f"{origin}: {error}") from None
        if role == "time":
            time, schema.time_kind = _times(column, f"{origin}: the time column {name!r}")
            schema.left_out[name] = _ROLES[role]
            continue
        profile, reason = examine(name, column)
        if reason and not curated:
            schema.left_out[name] = reason
            continue
        schema.profile.append(profile)
        _add(name, column, schema, numbers, codes)
        if not curated:
            accuracy = accuracy_alone(column.values[sample], y[sample], column.kind != "category")
            if accuracy >= SUSPECT_ACCURACY:
                schema.suspected_leaks[name] = accuracy
        if len(y) > 100_000:
            pa.default_memory_pool().release_unused()

    _check_inputs(origin, schema, numbers, codes)
    return Table(
        stack_columns(numbers, len(y), np.float64),
        stack_columns(codes, len(y), np.int32),
        y,
        schema,
        group,
        time,
    )


_ROLES = {
    "drop": "listed under `drop`",
    "group": "the `group` column, which the splits respect",
    "time": "the `time` column, which the splits respect",
}


def _locate(sheet: Sheet, given: Any, key: str) -> str:
    """Return the column that a setting names: by name, else by position from 1 or "last"."""
    word, names = str(given), list(sheet.columns)
    if found := sheet.find(word):
        return found
    if word.lower() == "last":
        return names[-1]
    padded = [name for name in names if word.isdecimal() and name.lstrip("0") == word]
    if word.isdecimal() and 1 <= int(word) <= len(names) and not padded:
        return names[int(word) - 1]
    message = f"{sheet.origin} has no column {word!r} for `{key}`."
    if not sheet.has_header:
        raise UserError(
            f"{message} It has no header, so give a position from 1 to {len(names)}, or 'last'."
        )
    listing = ", ".join(repr(name[:40]) for name in names[:20]) + ", ..." * (len(names) > 20)
    message += suggest(padded[0] if padded else word, names) or f" Its columns are {listing}."
    if padded or not isinstance(given, str):
        message += " `--config` turns a name such as 007 into 7: put it in quotes in a config file."
    raise UserError(message)


def _roles(sheet: Sheet, spec: dict[str, Any], target: str) -> dict[str, str]:
    roles = {_locate(sheet, name, "drop"): "drop" for name in spec.get("drop") or ()}
    for key in ("group", "time"):
        given = spec.get(key)
        if given is None or (key == "time" and given == "row" and not sheet.find("row")):
            continue
        name = _locate(sheet, given, key)
        if roles.get(name) == "group":
            raise UserError(f"{sheet.origin}: {name!r} cannot be both `group` and `time`.")
        roles[name] = key
    if target in roles:
        raise UserError(
            f"{sheet.origin}: {target!r} cannot be both `target` and `{roles[target]}`."
        )
    return roles


def _groups(codes: np.ndarray) -> np.ndarray:
    """Number the groups from 0. A row with no group is a group of its own."""
    alone = codes.max() + 1 + np.arange(len(codes))
    return np.unique(np.where(codes < 0, alone, codes), return_inverse=True)[1].astype(np.int32)


def _times(column: Input, where: str) -> tuple[np.ndarray, str]:
    if column.kind == "category":
        raise UserError(f"{where} must hold dates or numbers, not {column.levels[0]!r}.")
    if missing := np.isnan(column.values).sum():
        raise UserError(f"{where} has no time in {missing:,} of the rows. Fill or remove them.")
    return column.values, column.kind


def _add(
    name: str, column: Input, schema: Schema, numbers: list[np.ndarray], codes: list[np.ndarray]
) -> None:
    if column.kind == "category":
        schema.categories.append(Column(name, levels=column.levels))
        codes.append(column.values)
        return
    numbers.append(column.values)
    if column.kind == "number":
        schema.numbers.append(Column(name, name, None, column.levels, column.spelling))
        return
    schema.numbers.append(Column(f"{name} (days)", name, "days", column.levels, column.spelling))
    for part, levels in DATE_PARTS.items():
        values = date_part(column.values, part)
        if np.ptp(values[values >= 0]):
            schema.categories.append(Column(f"{name} ({part})", name, part, levels))
            codes.append(values)


def _check_inputs(
    origin: str, schema: Schema, numbers: list[np.ndarray], codes: list[np.ndarray]
) -> None:
    if not numbers and not codes:
        reasons = "".join(f"\n  {name}: {why}" for name, why in list(schema.left_out.items())[:20])
        raise UserError(f"{origin} has no column to learn from beside the target.{reasons}")
    width = sum(1 + bool(np.isnan(values).any()) for values in numbers)
    width += sum(len(frequent_levels(np.bincount(values + 1))) + 1 for values in codes)
    rows = len((numbers or codes)[0])
    # A file at the limit of columns may still have gaps in each of them.
    if width > 2 * MAX_COLUMNS or rows * width > 2 * MAX_CELLS:
        raise UserError(
            f"{origin} would have {rows:,} rows of {width:,} columns once its categories are "
            f"one-hot encoded; the limits are {2 * MAX_COLUMNS:,} columns and {2 * MAX_CELLS:,} "
            "cells. List some categories under `drop`."
        )
