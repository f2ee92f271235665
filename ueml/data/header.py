"""Telling a file's header from titles, units and data."""

import re
from collections.abc import Collection
from itertools import chain

import numpy as np

from ueml.data.cells import MISSING, SINGLE_QUOTED, looks_like_value, name_key
from ueml.data.formats import Batch

# The top of a file is this many rows or cells, whichever is more.
_TOP_ROWS = 50
_HEAD_CELLS = 20_000

Row = list[str]


def text_rows(batch: Batch, start: int, count: int) -> list[Row]:
    columns = [cells[start : start + count].to_pylist() for cells in batch]
    return [[(cell or "").strip() for cell in row] for row in zip(*columns, strict=True)]


def filled(row: Row) -> int:
    return len(row) - row.count("")


def used_columns(rows: list[Row]) -> range:
    """The columns up to the last that holds anything."""
    used = [j for j, column in enumerate(zip(*rows, strict=True), 1) if any(column)]
    return range(max(used, default=1))


def find_header(
    batch: Batch, names: set[str], values: Collection[str], notes: list[str]
) -> tuple[Row | None, int]:
    """Return the header, or None if there is none, and the index of the first row of data."""
    rows = text_rows(batch, 0, max(_TOP_ROWS, _HEAD_CELLS // len(batch)))
    usual = np.median([filled(row) for row in rows if any(row)] or [0])
    top = range(len(rows))

    def is_title(i: int) -> bool:
        return 2 * filled(rows[i]) <= usual and not looks_like_value(rows[i][0])

    def is_labels(i: int) -> bool:
        """Whether the row holds no number, no date and nothing that its columns hold again."""
        words = [(j, cell) for j, cell in enumerate(rows[i]) if cell.lower() not in MISSING]
        return not any(
            looks_like_value(cell) or cell in values or recurs(i, j) for j, cell in words
        )

    def recurs(i: int, j: int) -> bool:
        """A header may be repeated whole, as where files were joined, but not often."""
        again = [row for row in rows[i + 1 :] if row[j] == rows[i][j]]
        return len(again) > max(2, len(rows) / 10) or any(row != rows[i] for row in again)

    def names_in(i: int) -> int:
        """Further down, a name that its column holds again is a category that is spelt alike."""
        found = {
            key: j for j, cell in enumerate(rows[i]) if (key := name_key(_bare(cell))) in names
        }
        return sum(i == start or not (recurs(i, j) or held_above(i, j)) for j in found.values())

    def held_above(i: int, j: int) -> bool:
        return any(row[j] == rows[i][j] for row in rows[start + 2 : i])

    start = next((i for i in top if not is_title(i)), 0)
    # A small whole number is a position, or just a value.
    names = {name for name in names if not (name.isdecimal() and int(name) <= len(batch))}
    # A title may hold a name too, so it counts for less.
    matches = [names_in(i) / (1 + is_title(i)) for i in top[: start + _TOP_ROWS]]
    has_values = any(map(looks_like_value, chain(*rows[start + 1 :])))
    if any(matches):
        at = matches.index(max(matches))
    elif _counts_up(rows[start]) and not all(recurs(start, j) for j in used_columns([rows[start]])):
        at = start
    elif is_labels(start) or _mostly_words_above(rows[start], rows[start + 1 :]):
        # A row of group names may stand above the column names.
        below = start + 1
        two = has_values and is_labels(below) and filled(rows[below]) >= filled(rows[start])
        at = below if two else start
    else:
        notes += skipped(rows[:start], "above the table")
        notes.append("The file has no header, so its columns are named by their position.")
        return None, start

    notes += skipped(rows[:at], "above the header")
    start = next((i for i in range(at + 1, len(rows)) if any(rows[i])), at + 1)
    if start + 1 < len(rows) and _is_units(rows[start], rows[start + 1]) and is_labels(start):
        notes += skipped(rows[start : start + 1], "of units below the header")
        start += 1
    header = rows[at][: len(used_columns([rows[at], *rows[start:]]))]
    if _lacks_row_name(batch, at, len(header), rows[start:]):
        header = ["", *header[:-1]]
    elif batch[len(header) - 1][at].as_py() is None:
        header = header[: len(used_columns([header]))]
    return header, start


def _bare(name: str) -> str:
    return " ".join(re.sub(SINGLE_QUOTED, r"\1", name).split())


def _counts_up(row: Row) -> bool:
    """Whether the row numbers the columns from 0, as pandas does, or names them by year."""
    numbers = [cell for cell in row if looks_like_value(cell)]
    if len(numbers) < 3 or not re.fullmatch(r"0|(19|20)\d\d", numbers[0]):
        return False
    counted = [str(int(numbers[0]) + j) for j in range(len(numbers))]
    return numbers == counted and (numbers[0] != "0" or len(numbers) == filled(row))


def _mostly_words_above(row: Row, below: list[Row]) -> bool:
    """Whether the row has words over most of the columns of numbers and dates."""
    columns = zip(row, *below[:10], strict=True)
    above = [cell for cell, *under in columns if under and all(map(looks_like_value, under))]
    words = sum(cell.lower() not in MISSING and not re.search(r"^\W*\d", cell) for cell in above)
    return words > max(1, len(above) / 2)


def _is_units(row: Row, below: Row) -> bool:
    """Whether the row has words or only dashes where the next has numbers."""
    above = [cell for cell, under in zip(row, below, strict=True) if looks_like_value(under)]
    return set(row) - {""} == {"-"} or any(cell.lower() not in MISSING for cell in above)


def _lacks_row_name(batch: Batch, at: int, width: int, body: list[Row]) -> bool:
    """Whether the header is one cell short, as R's write.table leaves it over row names."""
    reach = sum(cells[at].as_py() is not None for cells in batch)
    distinct = len({row[0] for row in body if row[width - 1]})
    return 1 < reach == width - 1 and distinct == sum(map(any, body))


def skipped(rows: list[Row], where: str) -> list[str]:
    texts = [", ".join(filter(None, row))[:60] for row in rows if any(row)]
    if len(texts) > 3:
        return [f"Skipped {len(texts)} rows {where}, from {texts[0]!r} to {texts[-1]!r}."]
    return [f"Skipped a row {where}: {text!r}." for text in texts]


def name_columns(header: Row) -> list[str]:
    names: dict[str, None] = {}
    for j, cell in enumerate(header, 1):
        name = _bare(cell) or f"column {j}"
        names[f"{name} (column {j})" if name in names else name] = None
    return list(names)
