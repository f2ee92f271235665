"""Finding the table in a file: its named columns, and the rows that are data."""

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

from ueml.data.cells import Cells, compact, looks_like_value, name_key, to_text
from ueml.data.formats import Batch, check_size, open_grid
from ueml.data.header import (
    Row,
    filled,
    find_header,
    name_columns,
    skipped,
    text_rows,
    used_columns,
)
from ueml.errors import UserError

# A last batch this short may be all footer.
_FOOTER_ROWS = 50
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


@dataclass
class Sheet:
    """Named columns of cells. `origin` names the file in messages."""

    origin: str
    columns: dict[str, Cells]
    has_header: bool = True
    notes: list[str] = field(default_factory=list)
    # Rows of bare separators between the data rows.
    empty_rows: int = 0
    # Numbers stored as numbers say nothing of how those stored as text are spelt.
    typed: bool = True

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
        voters = (cells for cells in self.columns.values() if not (self.typed and cells.plain))
        votes = Counter(cells.decimal_mark for cells in voters)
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
            header, start = find_header(first, {name_key(name) for name in names}, values, notes)
        width = len(header) if header else _usual_width(first, start)
        columns = name_columns(header or [""] * width)
        wanted = {name_key(name) for name in verbatim}
        keep_text = [
            bool(wanted & {name_key(name), str(j), "last" if j == width else None})
            for j, name in enumerate(columns, 1)
        ]
        sheet = Sheet(str(path), {}, header is not None, notes, typed=grid.typed)
        batches: Iterator[Batch] = chain([[cells[start:] for cells in first]], grid.batches)
        if grid.names is None:
            batches = _data_rows(batches, header, width, sheet)
        chunks: list[list[pa.Array]] = [[] for _ in columns]
        count = 0
        for batch in batches:
            count += len(batch[0])
            check_size(path, count, width)
            for column, cells, text in zip(chunks, batch, keep_text, strict=True):
                chunk = to_text(cells) if text else compact(cells)
                # Text is copied, since one column of a DuckDB batch keeps all the others alive.
                column.append(pa.concat_arrays([chunk]) if chunk.type == pa.string() else chunk)
    if not count:
        raise UserError(f"{path} has a header but no rows.")
    sheet.columns = dict(zip(columns, map(Cells, chunks), strict=True))
    return sheet


def _usual_width(batch: Batch, start: int) -> int:
    """The columns that hold anything and that most rows reach; a longer row is then refused."""
    reached = [len(cells) - cells.null_count for cells in batch]
    common = sum(2 * count > reached[1] for count in reached)
    return min(len(used_columns(text_rows(batch, start, 200))), max(common, 1))


def _data_rows(
    batches: Iterator[Batch], header: Row | None, width: int, sheet: Sheet
) -> Iterator[Batch]:
    """Leave out blank lines, repeats of the header and what stands below the table."""
    held: Batch = []
    seen = short = 0
    for batch in batches:
        for cells in batch[width:]:
            if (extra := np.flatnonzero(~_equals(cells, ""))).size:
                row = ", ".join(filter(None, text_rows(batch, extra[0], 1)[0]))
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
        elif len(batch[0]) < _FOOTER_ROWS or _matching(batch, [""] * width).all():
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
        row = text_rows(batch, used[-1], 1)[0]
        j, word = next((j, cell) for j, cell in enumerate(row) if cell)
        # A remark stops short of the row's end, or stands apart from the table.
        apart = not batch[-1][used[-1]].is_valid or used[-1] - used[-2] > 1
        remark = apart and filled(row) == 1 and len(row) > 1 and not looks_like_value(word)
        if not (remark or _TOTAL.fullmatch(word)) or _equals(batch[j], word).sum() > 1:
            break
        notes += skipped([row], "below the table")
        used.pop()
    return [cells[: used[-1] + 1 if used else 0] for cells in batch]
