"""A data set as arrays, with a description of where each column came from."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from ueml.files import atomic, read_json, write_json

_ARRAYS = ("numbers", "codes", "y", "group", "time")


@dataclass
class Column:
    """An input. A date gives several, which share their `source`, the file's column."""

    name: str
    source: str = ""
    # For a date: "days" (since 1970), "month", "weekday" or "hour".
    part: str | None = None
    # A category's values, in the order of its codes; otherwise words that stand for missing.
    levels: list[str] = field(default_factory=list)
    # The decimal mark or date format of the training file, which settles ambiguous new cells.
    spelling: str | None = None

    def __post_init__(self) -> None:
        self.source = self.source or self.name


@dataclass
class Schema:
    numbers: list[Column]
    categories: list[Column]
    target: str
    # The user's own names for classes 0 and 1.
    labels: list[str]
    # Every column of the file, in order, so that new rows need no header.
    file_columns: list[str] = field(default_factory=list)
    # Column name to reason.
    left_out: dict[str, str] = field(default_factory=dict)
    unlabelled: int = 0
    # Column name to the balanced accuracy that it reaches alone.
    suspected_leaks: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # For each input of the file: name, kind, missing, distinct, summary.
    profile: list[dict[str, Any]] = field(default_factory=list)
    # What `Table.time` holds: "date" (days since 1970), "number" or "row" (from 1).
    time_kind: str | None = None
    # False where the numbers already share one scale, as pixels do.
    standardise: bool = True

    def format_time(self, value: float) -> str:
        if self.time_kind == "date":
            return format_date(value)
        return f"row {value:,.0f}" if self.time_kind == "row" else f"{value:.15g}"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        columns = {key: [Column(**c) for c in fields[key]] for key in ("numbers", "categories")}
        arguments: dict[str, Any] = fields | columns
        return cls(**arguments)


def format_date(days: float) -> str:
    moment = np.datetime64(round(float(days) * 86400), "s")
    return str(moment).replace("T", " ").removesuffix(" 00:00:00")


def stack_columns(columns: list[np.ndarray], rows: int, dtype: type) -> np.ndarray:
    """Put columns side by side in row order, a block at a time to stay in the cache."""
    matrix: np.ndarray = np.empty((rows, len(columns)), dtype)
    for start in range(0, rows if columns else 0, 4096):
        block = slice(start, start + 4096)
        matrix[block] = np.array([column[block] for column in columns]).T
    return matrix


@dataclass
class Table:
    """Labelled rows, in the file's order.

    `numbers` (n, k) is float64 with NaN for missing, and `codes` (n, m) is int32 with -1 for
    missing; their columns are `schema.numbers` and `schema.categories`. `y` is int8.
    """

    numbers: np.ndarray
    codes: np.ndarray
    y: np.ndarray
    schema: Schema
    group: np.ndarray | None = None
    time: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.numbers)

    def save(self, folder: Path) -> None:
        """Write the arrays, then `schema.json`, whose presence marks the folder as complete."""
        (folder / "schema.json").unlink(missing_ok=True)
        for name in _ARRAYS:
            array, path = getattr(self, name), folder / f"{name}.npy"
            if array is None:
                path.unlink(missing_ok=True)
                continue
            with atomic(path) as scratch:
                np.save(scratch, array)
        write_json(folder / "schema.json", self.schema.to_dict())

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Open a saved table, with its arrays memory-mapped and read-only."""
        schema = Schema.from_dict(read_json(folder / "schema.json"))
        arrays = {
            name: np.asarray(np.load(path, mmap_mode="r"))
            for name in _ARRAYS
            if (path := folder / f"{name}.npy").exists()
        }
        return cls(schema=schema, **arrays)
