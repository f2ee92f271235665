"""From a table's rows to the float32 matrix that the methods fit, learnt from training rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ueml.data.table import Table

MAX_LEVELS = 100
_LEAST_LEVEL_ROWS = 3
_LEAST_LEVEL_SHARE = 0.001
# A block of float64 cells stays in the processor's cache through all the steps on it.
_BLOCK_CELLS = 1 << 16
# In standard deviations. A wild new value must not overflow float32, even when squared.
_FARTHEST = 1e12


@dataclass(frozen=True)
class Encoder:
    """Columns are the numbers, then indicators of missing numbers, then one-hot levels."""

    names: list[str]
    means: np.ndarray
    # What each number is multiplied by: 1/sd, or 0 for a column that is constant in training.
    factors: np.ndarray
    # The numbers that have an indicator.
    gaps: np.ndarray
    # For each category, the column of each code or -1 for none. The last two entries are for a
    # level that the table never had and for a missing cell, so code -1 needs no special case.
    places: list[np.ndarray]
    # Marks constant columns and each category's commonest level. Without them the columns are
    # not collinear with an intercept, and a level's coefficient is its contrast to the commonest.
    redundant: np.ndarray

    @classmethod
    def fit(cls, table: Table, rows: np.ndarray) -> Self:
        schema = table.schema
        counts, means, deviations = _moments(table.numbers, rows)
        varies = deviations > 0
        factors = np.divide(1, deviations, out=np.zeros_like(means), where=varies)
        if not schema.standardise:
            means, factors = np.zeros_like(means), np.ones_like(means)
        gaps = np.flatnonzero((counts > 0) & (counts < len(rows)))
        names = [column.name for column in schema.numbers]
        names += [f"{names[j]} is missing" for j in gaps]
        redundant = np.flatnonzero(~varies).tolist()

        places = []
        tallies = [np.zeros(len(c.levels) + 2, np.int64) for c in schema.categories]
        for _, block in _blocks(table.codes, rows, 16 * _BLOCK_CELLS):
            for tally, codes in zip(tallies, block.T, strict=True):
                tally += np.roll(np.bincount(codes + 1, minlength=len(tally)), -1)
        for column, tally in zip(schema.categories, tallies, strict=True):
            first = len(names)
            kept = frequent_levels(tally)
            place = np.full(len(tally), -1)
            place[kept] = first + np.arange(len(kept))
            names += [
                f"{column.name} = {column.levels[code]}"
                if code < len(column.levels)
                else f"{column.name} is missing"
                for code in kept
            ]
            if tally[place < 0].any():
                place[place < 0] = len(names)
                names.append(f"{column.name} = (any other)")
            sizes = np.bincount(place[tally > 0] - first, tally[tally > 0])
            redundant.append(first + int(sizes.argmax()))
            places.append(place)
        return cls(names, means, factors, gaps, places, np.isin(np.arange(len(names)), redundant))

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def discrete(self) -> np.ndarray:
        """Which columns are indicators or one-hot levels."""
        return np.arange(self.width) >= len(self.means)

    @property
    def scales(self) -> np.ndarray:
        """Divide a coefficient by its scale to get the log-odds for one of the user's units."""
        scales = np.ones(self.width)
        np.divide(1, self.factors, out=scales[: len(self.factors)], where=self.factors > 0)
        return scales

    def transform(
        self, table: Table, rows: np.ndarray, out: np.ndarray | None = None
    ) -> np.ndarray:
        """Encode the rows with these indices. A missing number becomes the training mean."""
        if out is None:
            out = np.empty((len(rows), self.width), np.float32)
        k = len(self.means)
        out[:, k:] = 0
        for where, block in _blocks(table.numbers, rows):
            block -= self.means
            block *= self.factors
            # One quick test spares the usual block, which is complete and tame, three passes.
            if not np.einsum("ij,ij->", block, block) < _FARTHEST**2:
                missing = np.isnan(block)
                out[where, k : k + len(self.gaps)] = missing[:, self.gaps]
                block[missing] = 0
                np.clip(block, -_FARTHEST, _FARTHEST, out=block)
            out[where, :k] = block
        for where, block in _blocks(table.codes, rows):
            for place, codes in zip(self.places, block.T, strict=True):
                columns = place[codes]
                hit = np.flatnonzero(columns >= 0)
                out[where][hit, columns[hit]] = 1
        return out

    def to_dict(self) -> dict[str, Any]:
        arrays = {k: v.tolist() for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return arrays | {"names": self.names, "places": [p.tolist() for p in self.places]}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        return cls(
            names=fields["names"],
            means=np.array(fields["means"], float),
            factors=np.array(fields["factors"], float),
            gaps=np.array(fields["gaps"], int),
            places=[np.array(place, int) for place in fields["places"]],
            redundant=np.array(fields["redundant"], bool),
        )


def frequent_levels(tally: np.ndarray) -> np.ndarray:
    """Return, in order, the codes that get a column of their own, from each code's row count."""
    commonest = np.argsort(-tally, kind="stable")[:MAX_LEVELS]
    least = max(_LEAST_LEVEL_ROWS, _LEAST_LEVEL_SHARE * tally.sum())
    return np.sort(commonest[tally[commonest] >= least])


def _blocks(
    array: np.ndarray, rows: np.ndarray, cells: int = _BLOCK_CELLS
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield each stretch of `rows` with a copy of those rows of the array."""
    if array.shape[1]:
        step = max(64, cells // array.shape[1])
        for start in range(0, len(rows), step):
            where = slice(start, start + step)
            yield where, array.take(rows[where], axis=0)


def _moments(numbers: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each column's count, mean and standard deviation over its present cells.

    Sums are taken about the column's first value, so a large offset costs no digits and a
    constant column has a deviation of exactly 0.
    """
    origin = np.full(numbers.shape[1], np.nan)
    counts, sums, squares = np.zeros((3, numbers.shape[1]))
    for _, block in _blocks(numbers, rows):
        if (unset := np.flatnonzero(np.isnan(origin))).size:
            origin[unset] = block[np.isnan(block[:, unset]).argmin(axis=0), unset]
        block -= origin
        counts += len(block)
        total = np.einsum("ij->j", block)
        if np.isnan(total).any():
            missing = np.isnan(block)
            block[missing] = 0
            counts -= missing.sum(axis=0)
            total = np.einsum("ij->j", block)
        sums += total
        squares += np.einsum("ij,ij->j", block, block)
    shifts = sums / np.maximum(counts, 1)
    variances = np.maximum(squares / np.maximum(counts, 1) - shifts**2, 0)
    return counts, np.nan_to_num(origin) + shifts, np.sqrt(variances)
