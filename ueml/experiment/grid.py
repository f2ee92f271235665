"""Which sample sizes and seeds a method is fitted with."""

from typing import Literal

from ueml.experiment.methods import ALL_ROWS, Method

_LADDER = (25, 50, 100, 200, 500, 2_000, 8_000, 30_000)
_RUNGS = 4
_NONLINEAR_SIZE = 500


def sizes_for(method: Method, wanted: list[int] | Literal["auto"], table_rows: int) -> list[int]:
    """Under `auto`, climb to a third of the table; the slow nonlinear methods take one rung."""
    if method.rows == "all":
        return [ALL_ROWS]
    if wanted != "auto":
        return wanted
    sizes = [size for size in _LADDER if size <= max(table_rows / 3, _LADDER[0])][-_RUNGS:]
    return sizes if method.is_linear else [min(sizes[-1], _NONLINEAR_SIZE)]


def seeds_for(wanted: int | Literal["auto"], table_cells: int) -> int:
    if wanted != "auto":
        return wanted
    return 5 if table_cells <= 250_000 else 2 if table_cells <= 10_000_000 else 1


def equal_budget(size: int, pilot_size: int | None, n_rounds: int) -> int:
    """Return the rows that `markov` fits in its pilot and all its rounds."""
    return (pilot_size or size) + n_rounds * size
