"""Finding the table in a file: its header, and the rows that are data."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ueml.data.cells import MISSING, Cells, compact, looks_like_value, name_key, to_text
from ueml.data.formats import Batch, check_size, open_grid
from ueml.errors import UserError

# The header is looked for among this many rows, and judged against this many cells below it.
_TOP_ROWS = 50
_HEAD_CELLS = 20_000
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)

Row = list[str]


@dataclass
class Sheet:
    """Named columns of cells. `origin` names the file in messages."""

    origin: str
    columns: dict[str, Cells]
    has_header: bool = True
    notes: list[str] = field(default_factory=list)
    # Rows of bare separators between the data rows.
    empty_rows: int = 0

    def find(self, name: str) -> str | None:
        """Return the column of that name, or else of that name in another case or spacing."""
        return name if name in self.columns else self._by_key.get(name_key(name))

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {name_key(name): name for name in reversed(self.columns)}

    def decimal_mark(self) -> str | None:
        """The mark that most columns prove, for those that cannot, such as one of 1,234."""
        if all(cells.plain for cells in self.columns.values()):
            return None
        votes = Counter(cells.decimal_mark for cells in self.columns.values())
        return None if votes["."] == votes[","] else max(".,", key=votes.__getitem__)


def read_sheet(
    path: Path, names: Iterable[str], verbatim: Iterable[str], values: Collection[str] = ()
) -> Sheet:
    """Read a file whose header, if it has one, holds some of `names`.

    The columns in `verbatim` (names, positions from 1 or "last") keep their text even if it
    looks like numbers. A row that holds one of `values` is not taken for an unknown header.
    """
    with open_grid(path) as grid:
        first = next(grid.batches, None)
        if first is None:
            raise UserError(f"{path} has no rows.")
        notes = [grid.note] if grid.note else []
        header, start = grid.names, 0
        if header is None:
            header, start = _find_header(first, {name_key(name) for name in names}, values, notes)
        width = len(header or _trim(_rows(first, start, 200)))
        columns = _name_columns(header or [""] * width)
        wanted = {name_key(name) for name in verbatim}
        keep_text = [
            bool(wanted & {name_key(name), str(j), "last" if j == width else None})
            for j, name in enumerate(columns, 1)
        ]
        sheet = Sheet(str(path), {}, header is not None, notes)
        batches: Iterator[Batch] = chain([[cells[start:] for cells in first]], grid.batches)
        if grid.names is None:
            batches = _data_rows(batches, header, width, sheet)
        chunks: list[list[pa.Array]] = [[] for _ in columns]
        count = 0
        for batch in batches:
            count += len(batch[0])
            check_size(path, count, width)
            for column, cells, text in zip(chunks, batch, keep_text, strict=True):
                column.append(to_text(cells) if text else compact(cells, grid.typed))
    if not count:
        raise UserError(f"{path} has a header but no rows.")
    sheet.columns = dict(zip(columns, map(Cells, chunks), strict=True))
    return sheet


def _rows(batch: Batch, start: int, count: int) -> list[Row]:
    columns = [cells[start : start + count].to_pylist() for cells in batch]
    return [[(cell or "").strip() for cell in row] for row in zip(*columns, strict=True)]


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _trim(rows: list[Row]) -> range:
    """The columns up to the last that holds anything."""
    used = [j for j, column in enumerate(zip(*rows, strict=True), 1) if any(column)]
    return range(max(used, default=1))


def _find_header(
    batch: Batch, names: set[str], values: Collection[str], notes: list[str]
) -> tuple[Row | None, int]:
    """Return the header, or None if there is none, and the index of the first row of data."""
    rows = _rows(batch, 0, max(_TOP_ROWS, _HEAD_CELLS // len(batch)))
    usual = np.median([_filled(row) for row in rows if any(row)] or [0])
    top = range(min(_TOP_ROWS, len(rows)))

    def is_title(i: int) -> bool:
        return 2 * _filled(rows[i]) <= usual and not looks_like_value(rows[i][0])

    def is_labels(i: int) -> bool:
        """Whether the row holds no number, no date and nothing that its columns hold again."""
        words = [(j, cell) for j, cell in enumerate(rows[i]) if cell.lower() not in MISSING]
        below = [row for row in rows[i + 1 :] if row != rows[i]]
        return not any(
            looks_like_value(cell) or cell in values or any(row[j] == cell for row in below)
            for j, cell in words
        )

    words = {name for name in names if not looks_like_value(name)}
    matches = [0 if is_title(i) else len(words & set(map(name_key, rows[i]))) for i in top]
    start = next((i for i in top if not is_title(i)), 0)
    has_values = any(map(looks_like_value, chain(*rows[start + 1 :])))
    counting = [cell for cell in rows[start] if cell]
    if any(matches):
        at = matches.index(max(matches))
    elif len(counting) > 2 and counting == list(map(str, range(len(counting)))):
        at = start  # pandas numbers the columns that have no name
    elif is_labels(start):
        # A row of group names may stand above the column names.
        below = start + 1
        two = has_values and is_labels(below) and _filled(rows[below]) >= _filled(rows[start])
        at = below if two else start
    else:
        notes += _skipped(rows[:start], "above the table")
        notes.append("The file has no header, so its columns are named by their position.")
        return None, start

    notes += _skipped(rows[:at], "above the header")
    start = next((i for i in range(at + 1, len(rows)) if any(rows[i])), at + 1)
    if start + 1 < len(rows) and _is_units(rows[start], rows[start + 1]) and is_labels(start):
        notes += _skipped(rows[start : start + 1], "of units below the header")
        start += 1
    header = rows[at][: len(_trim([rows[at], *rows[start:]]))]
    if _lacks_row_name(batch, at, len(header), rows[start:]):
        header = ["", *header[:-1]]
    elif batch[len(header) - 1][at].as_py() is None:
        header = header[: len(_trim([header]))]
    return header, start


def _is_units(row: Row, below: Row) -> bool:
    """Whether the row has words or only dashes where the next has numbers."""
    above = [cell for cell, under in zip(row, below, strict=True) if looks_like_value(under)]
    return set(row) - {""} == {"-"} or any(cell.lower() not in MISSING for cell in above)


def _lacks_row_name(batch: Batch, at: int, width: int, body: list[Row]) -> bool:
    """Whether the header is one cell short, as R's write.table leaves it over row names."""
    reach = sum(cells[at].as_py() is not None for cells in batch)
    distinct = len({row[0] for row in body if row[width - 1]})
    return 1 < reach == width - 1 and distinct == sum(map(any, body))


def _skipped(rows: list[Row], where: str) -> list[str]:
    texts = [", ".join(filter(None, row))[:60] for row in rows if any(row)]
    return [f"Skipped a row {where}: {text!r}." for text in texts]


def _name_columns(header: Row) -> list[str]:
    names: dict[str, None] = {}
    for j, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"column {j}"
        names[f"{name} (column {j})" if name in names else name] = None
    return list(names)


def _data_rows(
    batches: Iterator[Batch], header: Row | None, width: int, sheet: Sheet
) -> Iterator[Batch]:
    """Leave out blank lines, repeats of the header and what stands below the table."""
    held: Batch = []
    seen = short = 0
    for batch in batches:
        for cells in batch[width:]:
            if (extra := np.flatnonzero(~_equals(cells, ""))).size:
                row = ", ".join(filter(None, _rows(batch, extra[0], 1)[0]))
                raise UserError(
                    f"{sheet.origin}: data row {seen + extra[0] + 1:,} has more than {width} cells "
                    f"({row[:80]!r}). Put quotes around any cell that holds the separator."
                )
        seen += len(batch[0])
        batch = batch[:width]
        skip = np.zeros(len(batch[0]), bool)
        if width > 1 and batch[1].null_count:
            skip = _matching(batch, [""] * width) & ~np.asarray(batch[1].is_valid())
        if header:
            skip |= _matching(batch, header)
        if skip.any():
            batch = [cells.filter(~skip) for cells in batch]
        if not held:
            held = batch
        elif len(batch[0]) < _TOP_ROWS or _matching(batch, [""] * width).all():
            held = [pa.concat_arrays(pair) for pair in zip(held, batch, strict=True)]
        else:
            short += held[-1].null_count
            sheet.empty_rows += int(_matching(held, [""] * width).sum())
            yield held
            held = batch
    held = _without_footer(held, sheet.notes)
    sheet.empty_rows += int(_matching(held, [""] * width).sum())
    if short := short + held[-1].null_count:
        sheet.notes.append(f"{short:,} of the rows end early; their last cells count as missing.")
    yield held


def _equals(cells: pa.Array, text: str) -> np.ndarray:
    same = pc.equal(pc.utf8_trim_whitespace(cells), pa.scalar(text)).fill_null(text == "")
    return same.to_numpy(zero_copy_only=False)


def _matching(batch: Batch, row: Row) -> np.ndarray:
    same = np.ones(len(batch[0]), bool)
    for cells, text in zip(batch, row, strict=True):
        if not same.any():
            break
        same &= _equals(cells, text)
    return same


def _without_footer(batch: Batch, notes: list[str]) -> Batch:
    """Cut empty rows, a row of totals and lines of remarks from the end."""
    used = np.flatnonzero(~_matching(batch, [""] * len(batch))).tolist()
    while len(used) > 1:
        row = _rows(batch, used[-1], 1)[0]
        j, word = next((j, cell) for j, cell in enumerate(row) if cell)
        # A remark stops short of the row's end, or stands apart from the table.
        apart = not batch[-1][used[-1]].is_valid or used[-1] - used[-2] > 1
        remark = apart and _filled(row) == 1 and len(row) > 1 and not looks_like_value(word)
        if not (remark or _TOTAL.fullmatch(word)) or _equals(batch[j], word).sum() > 1:
            break
        notes += _skipped([row], "below the table")
        used.pop()
    return [cells[: used[-1] + 1 if used else 0] for cells in batch]
