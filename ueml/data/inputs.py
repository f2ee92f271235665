"""Deciding what each column of a training table is: numbers, dates, a category, or no input."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ueml.data.cells import Cells, Reading
from ueml.data.encoding import MAX_LEVELS, frequent_levels
from ueml.data.formats import as_strings
from ueml.data.table import format_date
from ueml.errors import UserError

# "id" as a word of its own, as in customer_id and CustomerID, but not in "paid".
_ID_NAME = re.compile(r"(?i:(^|[\W_])(u?u?id|key)$|^id[\W_]|^unnamed: |^__index)|[a-z]I[Dd]$")
_COUNTER_NAME = re.compile(
    r"(?i)(^|[\W_])(index|no\.?|nr\.?|number|code)$|#|(?-i:[a-z](No|Number|Code))$"
)
_FEW_VALUES = 10
_FEW_STRAYS = 3


@dataclass
class Input:
    """A column of the labelled rows. A category's values are codes; a date's are days."""

    kind: str
    values: np.ndarray
    # A category's levels, or the words that stand for missing among numbers and dates.
    levels: list[str]
    spelling: str | None = None


def interpret(
    cells: Cells, rows: np.ndarray | slice, mark: str | None, where: str, notes: list[str]
) -> Input:
    """Read the column as numbers or dates if nearly all its cells are such, else as a category."""
    numbers = cells.numbers(mark)
    if _fits(numbers):
        kind, reading = "number", numbers
        if numbers.ambiguous:
            value = Cells([as_strings([numbers.ambiguous])]).numbers(".").values[0]
            notes.append(
                f"{where}: {numbers.ambiguous!r} reads two ways; it is taken as {value:g}."
            )
    elif _fits(reading := cells.dates(None)):
        kind = "date"
        if reading.ambiguous:
            raise UserError(
                f"{where}: the date {reading.ambiguous!r} is ambiguous, and no other cell shows "
                "whether the day or the month comes first. Write the dates as YYYY-MM-DD, or list "
                "the column under `drop`."
            )
    else:
        if numbers.stray_rows < np.isfinite(numbers.values).sum():
            notes.append(f"{where} is read as a category, since it holds {_some(numbers.strays)}.")
        levels, codes = cells.levels()
        used, codes = np.unique(np.append(codes[rows], -1), return_inverse=True)
        return Input("category", codes[:-1].astype(np.int32) - 1, [levels[i] for i in used[1:]])
    if reading.strays:
        notes.append(f"{where}: {describe_strays(reading, kind)}; they count as missing.")
    spelling = reading.spelling or ((mark or ".") if kind == "number" else None)
    return Input(kind, reading.values[rows], reading.strays[:MAX_LEVELS], spelling)


def _fits(reading: Reading) -> bool:
    """Whether the cells that cannot be read are slips or marks, rather than values like "5+"."""
    if not reading.strays:
        return True
    read = reading.values[~np.isnan(reading.values)]
    rare = reading.stray_rows <= 0.1 * len(read) or len(reading.strays) <= _FEW_STRAYS
    return rare and len(np.unique(read)) > _FEW_VALUES


def describe_strays(reading: Reading, kind: str) -> str:
    return f"{reading.stray_rows:,} of the cells are not a {kind} ({_some(reading.strays)})"


def _some(cells: list[str]) -> str:
    return ", ".join(repr(cell[:40]) for cell in cells[:3]) + (", ..." if len(cells) > 3 else "")


def examine(name: str, column: Input) -> tuple[dict[str, Any], str | None]:
    """Return the column's profile for the report, and the reason to leave it out, if any."""
    rows = len(column.values)
    if column.kind == "category":
        tally = np.bincount(column.values + 1)[1:]
        present, distinct = int(tally.sum()), len(tally)
        commonest = np.argsort(-tally, kind="stable")[:3]
        summary = ", ".join(f"{column.levels[i][:40]} ({tally[i] / rows:.0%})" for i in commonest)
        reason = _not_a_category(column.levels, tally) if distinct > _FEW_VALUES else None
    else:
        ordered = np.sort(column.values)
        present = int(np.searchsorted(ordered, np.nan))
        ordered = ordered[:present]
        distinct = int(np.count_nonzero(np.diff(ordered))) + (present > 0)
        summary, reason = "", None
        if present:
            show = format_date if column.kind == "date" else "{:.6g}".format
            median = (ordered[present // 2] + ordered[(present - 1) // 2]) / 2
            summary = f"{show(ordered[0])} to {show(ordered[-1])}, median {show(median)}"
        if column.kind == "number" and distinct > _FEW_VALUES:
            reason = _not_a_quantity(name, ordered, distinct)
    if not present:
        reason = "empty"
    elif distinct == 1 and present == rows:
        reason = "constant"
    profile = {"name": name, "kind": column.kind, "missing": rows - present, "distinct": distinct}
    return profile | {"summary": summary}, reason


def _not_a_category(levels: list[str], tally: np.ndarray) -> str | None:
    words = np.mean([level.count(" ") + 1 for level in levels[:: len(levels) // 1000 + 1]])
    mostly_unique = 2 * len(levels) > tally.sum()
    if words >= 4 and (mostly_unique or len(levels) > MAX_LEVELS):
        return "free text"
    if mostly_unique:
        return "identifier or free text: most values occur once"
    if not frequent_levels(tally).size:
        return f"identifier: none of its {len(levels):,} values is frequent enough to learn from"
    return None


def _not_a_quantity(name: str, ordered: np.ndarray, distinct: int) -> str | None:
    if (ordered != np.rint(ordered)).any():
        return None
    # Whole numbers that are measured would not fill so much of their range without a repeat.
    span = ordered[-1] - ordered[0] + 1
    if distinct == len(ordered) >= 20 and span <= max(distinct, distinct**2 / 30):
        return "row number" if span <= 2 * distinct else "identifier: no number repeats"
    if distinct > 0.9 * len(ordered) and (_ID_NAME.search(name) or _COUNTER_NAME.search(name)):
        return "identifier"
    if _ID_NAME.search(name):
        return "identifier; name it as `group` if rows that share it belong together"
    return None
