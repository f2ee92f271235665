"""From a file's bytes to batches of cells. What the cells mean is settled elsewhere."""

import csv
import glob
import gzip
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, TextIO

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from ueml.errors import UserError

MAX_COLUMNS = 10_000
MAX_CELLS = 10**9
_BATCH_ROWS = 1 << 15
# The separator and the file's size are judged from this many lines or characters.
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 1000, 1 << 20
_ARCHIVES = {".zip", ".bz2", ".xz", ".zst", ".7z", ".tar", ".tgz"}
_FOREIGN = {".json", ".jsonl", ".feather", ".pkl", ".npy", ".npz", ".dta", ".sav", ".sas7bdat"}
_LIBSVM_LINE = re.compile(r"[^\s,;]+( \d+:[-+.\deE]+){2,}\s*")
# Could be a whole number with a point between its thousands.
THOUSANDS_POINT = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")

# One array for each column. In text, a null is a cell that the row does not reach.
Batch = list[pa.Array]


@dataclass
class Grid:
    batches: Iterator[Batch]
    # Given where the format keeps them apart from the cells.
    names: list[str] | None = None
    note: str | None = None
    # Whether the format stores numbers as numbers, rather than as the user spelt them.
    typed: bool = True


@contextmanager
def open_grid(path: Path) -> Iterator[Grid]:
    """Open a table by its extension; anything unknown is delimited text."""
    if not path.is_file():
        raise UserError(f"There is no file {path}. Relative paths start at {Path.cwd()}.")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _ARCHIVES:
        raise UserError(f"Cannot read {path}: unpack it, and name the table inside.")
    if suffix in _FOREIGN:
        raise UserError(f"Cannot read {path}: save the table as CSV, Parquet, xlsx or ARFF.")
    try:
        yield _READERS.get(suffix, _read_delimited)(path)
    except (OSError, EOFError, ValueError, csv.Error, zlib.error, duckdb.Error) as error:
        cause = str(error).split("\n\n")[0]
        if isinstance(error, UnicodeError) or "utf-8" in cause:
            cause = 'it is not UTF-8 text. Save it as "CSV UTF-8", xlsx or Parquet.'
        raise UserError(f"Cannot read {path}: {cause}") from None


def check_size(path: Path, rows: float, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(
            f"{path} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Keep fewer columns."
        )
    if rows * columns > MAX_CELLS:
        raise UserError(
            f"{path} has about {rows * columns:,.0f} cells, and the limit is {MAX_CELLS:,}. "
            "Keep fewer rows or columns."
        )


def connect(columns: int = 1) -> duckdb.DuckDBPyConnection:
    """Open a DuckDB that stays off the network and the disk, within the job's threads."""
    threads = os.environ.get("OMP_NUM_THREADS", "")
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "threads": max(int(threads), 1) if threads.isdigit() else os.cpu_count() or 1,
            # DuckDB keeps the text that it has read until it meets this limit.
            "memory_limit": f"{160 + columns // 2}MB",
            "temp_directory": "",
        }
    )
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def _open_text(path: Path) -> TextIO:
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding="utf-8-sig")
    return path.open(encoding="utf-8-sig")


def _read_delimited(path: Path) -> Grid:
    with _open_text(path) as stream:
        sample = stream.readlines(_SAMPLE_CHARACTERS)
        bytes_read = os.lseek(stream.fileno(), 0, os.SEEK_CUR)
    lines = list(islice(filter(str.strip, sample), _SAMPLE_LINES))
    if not lines:
        return Grid(iter(()))
    if all(map(_LIBSVM_LINE.fullmatch, lines)):
        raise ValueError("it is in LIBSVM's index:value format. Save it as CSV or Parquet.")
    separator, usual, width = _separator(lines)
    check_size(path, len(sample) * path.stat().st_size / bytes_read, width)

    def aligned() -> Iterator[Batch]:
        # DuckDB cannot take a run of spaces as one separator.
        with _open_text(path) as stream:
            yield from _batches(_split(map(str.strip, stream), " "), width + 1)

    def separated() -> Iterator[Batch]:
        with connect(width) as connection:
            relation = connection.read_csv(
                glob.escape(str(path.absolute())),
                auto_detect=False,
                header=False,
                sep=separator,
                quotechar='"',
                escapechar='"',
                # The spare column shows up rows that are too long.
                columns={f"c{j}": "VARCHAR" for j in range(width + 1)},
                na_values="\x01",
                null_padding=True,
                strict_mode=False,
                parallel=False,
                hive_partitioning=False,
                compression="gzip" if path.suffix.lower() == ".gz" else "none",
            )
            for batch in relation.to_arrow_reader(_batch_rows(width)):
                for cells in batch.columns:
                    _check_quotes(cells, separator, usual)
                yield batch.columns

    return Grid(aligned() if separator == " " else separated(), typed=False)


def _check_quotes(cells: pa.Array, separator: str, width: int) -> None:
    """Refuse a cell that has swallowed whole rows, as one with an unclosed quote does."""
    content = cells.buffers()[2]
    if width < 3 or not content or b"\n" not in content.to_pybytes():
        return
    for cell in cells.filter(pc.greater(pc.count_substring(cells, "\n"), 3)).to_pylist():
        first, *inner, _ = cell.split("\n")
        # Prose has a space after its commas.
        if all(row.count(separator) == width - 1 and ", " not in row for row in inner):
            raise ValueError(
                f"the quote before {first[:60]!r} is not closed on its line, so the rows after it "
                "became one cell. Close or remove the quote."
            )


def _separator(lines: list[str]) -> tuple[str, int, int]:
    """Return the separator that splits the lines most evenly, and the usual and most cells a row.

    DuckDB's own guess splits `1,5;2,5` at the commas and drops the header, reads a file with one
    short row as a single column, and takes seconds at 5,000 columns.
    """
    evenness, widths = {}, {}
    for separator in "\t;|, ":
        rows = _split(map(str.strip, lines) if separator == " " else lines, separator)
        lengths = list(map(len, rows))
        # A long sample may end inside a quoted cell.
        counts = Counter(lengths[:-1] if len(lengths) > 20 else lengths)
        widths[separator] = counts.most_common(1)[0][0], max(lengths)
        even = max((rows for cells, rows in counts.items() if cells > 1), default=0)
        evenness[separator] = even / counts.total()
    best = max("\t;|,", key=evenness.__getitem__)
    other = max("\t;|", key=evenness.__getitem__)
    if best == "," and evenness[other] > 0.5 and not re.search(r"\D,|,\D", "".join(lines)):
        best = other  # every comma stands inside a number
    if evenness[best] < 0.5 and evenness[" "] > 0.9 and " " in lines[0].strip():
        best = " "
    return best, *widths[best]


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * _SAMPLE_CHARACTERS))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _read_parquet(path: Path) -> Grid:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(path, pre_buffer=False, buffer_size=1 << 16)
    names = file.schema_arrow.names
    check_size(path, file.metadata.num_rows, len(names))
    batches = file.iter_batches(_batch_rows(len(names)), use_threads=False)
    return Grid((batch.columns for batch in batches), names)


def _read_workbook(path: Path) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        # A cover sheet or a summary often comes before the data.
        sheets = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    except CalamineError as error:
        raise ValueError(f"it is not a workbook that can be opened ({error}).") from None
    check_size(path, sheet.height, sheet.width)
    note = f"Read {sheet.name!r}, the largest sheet." if len(book.sheet_names) > 1 else None
    return Grid(_batches(sheet.iter_rows() if sheet.height else (), sheet.width), note=note)


def _read_arff(path: Path) -> Grid:
    # The copy of liac-arff behind fetch_openml. SciPy's reader refuses text and sparse rows.
    from sklearn.externals import _arff as arff

    with _open_text(path) as stream:
        # The library knows no date attributes; as text, they are read like any other date.
        text = re.sub(r"(?im)^(@attribute\s+(?:'.*?'|\S+)\s+)date\b.*", r"\1string", stream.read())
    try:
        content = arff.loads(text)
    except arff.ArffException as error:
        raise ValueError(str(error)) from None
    names = [name for name, _ in content["attributes"]]
    check_size(path, len(content["data"]), len(names))
    return Grid(_batches(content["data"], len(names)), names)


def _batch_rows(width: int) -> int:
    return min(_BATCH_ROWS, max(2048, 2_000_000 // max(width, 1)))


def _batches(rows: Iterable[Sequence[Any]], width: int) -> Iterator[Batch]:
    rows = iter(rows)
    while some := list(islice(rows, _batch_rows(width))):
        columns = islice(zip_longest(range(width), *some), width)
        yield [as_strings(column[1:]) for column in columns]


def as_strings(values: Iterable[Any]) -> pa.Array:
    """Write Python values as a text file would have them."""

    def spell(value: Any) -> str | None:
        if isinstance(value, float):
            # A fourth decimal shows that the point is a decimal one.
            text = str(value)
            return f"{text}0" if THOUSANDS_POINT.fullmatch(text) else text.removesuffix(".0")
        return None if value is None else str(value)

    return pa.array(map(spell, values), pa.string())


_READERS = {
    ".parquet": _read_parquet,
    ".pq": _read_parquet,
    ".arff": _read_arff,
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), _read_workbook),
}
