"""Train/test splits that keep copies, groups and time order from leaking."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ueml.data.table import Table
from ueml.errors import UserError
from ueml.files import atomic

TIME_BLOCKS = 5
# A pattern this frequent is a value that the inputs often take, not a record entered twice.
_COMMON_ROWS, _COMMON_SHARE = 10, 0.01
_ATTEMPTS = 100
_BLOCK_CELLS = 1 << 18


@dataclass(frozen=True)
class Split:
    train: np.ndarray
    test: np.ndarray

    def save(self, path: Path) -> None:
        """Store two bits a row, so that a split costs next to no disk."""
        masks = np.zeros((2, max(self.train[-1], self.test[-1]) + 1), dtype=bool)
        masks[0, self.train] = masks[1, self.test] = True
        with atomic(path) as scratch:
            np.save(scratch, np.packbits(masks, axis=1))

    @classmethod
    def load(cls, path: Path) -> "Split":
        return cls(*map(np.flatnonzero, np.unpackbits(np.load(path), axis=1)))

    def holds_both_classes(self, y: np.ndarray) -> bool:
        train, test = (np.bincount(y[rows], minlength=2).min() for rows in (self.train, self.test))
        return bool(train >= 2 and test >= 1)


def make_splits(
    table: Table, units: np.ndarray, test_share: float, seeds: Iterable[int]
) -> Iterator[Split]:
    """Yield the blocks in time if the table has a time, or else a random split for each seed."""
    if table.time is not None:
        return iter(time_splits(table.y, table.time))
    return (stratified_split(table.y, units, test_share, seed) for seed in seeds)


def split_units(table: Table, keep_copies_together: bool) -> np.ndarray:
    """Number the rows so that those which must stay on one side share a number."""
    rows = np.arange(len(table.y))
    units = rows
    if keep_copies_together:
        _, first, pattern, counts = np.unique(
            _row_hashes(table), return_index=True, return_inverse=True, return_counts=True
        )
        common = (counts > _COMMON_ROWS) & (counts > _COMMON_SHARE * len(rows))
        units = np.where(common[pattern], rows, first[pattern])
    if table.group is not None:
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        _, first, group = np.unique(table.group, return_index=True, return_inverse=True)
        ends = (np.tile(rows, 2), np.concatenate([units, first[group]]))
        links = coo_array((np.ones(2 * len(rows), dtype=bool), ends), shape=(len(rows), len(rows)))
        units = connected_components(links, directed=False)[1]
    return np.unique(units, return_inverse=True)[1]


def _row_hashes(table: Table) -> np.ndarray:
    """Hash each row's inputs to 64 bits. A collision would only keep two more rows together."""
    width = table.numbers.shape[1] + table.codes.shape[1]
    salts = np.random.default_rng(0).integers(2**63, size=width, dtype=np.uint64) * 2 + 1
    hashes = np.empty(len(table.y), dtype=np.uint64)
    step = max(1, _BLOCK_CELLS // width)
    for start in range(0, len(hashes), step):
        block = slice(start, start + step)
        # Adding 0 turns -0.0 into 0.0, and fmin gives every NaN the same bits.
        bits = np.fmin(np.hstack([table.numbers[block], table.codes[block]]) + 0.0, np.inf).view(
            np.uint64
        )
        for _ in range(2):
            bits ^= bits >> 32
            bits *= salts
        hashes[block] = bits.sum(axis=1)
    return hashes


def stratified_split(y: np.ndarray, units: np.ndarray, test_share: float, seed: int) -> Split:
    """Give the test side `test_share` of the rows of the negative, positive and mixed units."""
    rng = np.random.default_rng(seed)
    sizes, positives = np.bincount(units), np.bincount(units, y)
    strata = (positives > 0).astype(int) + (positives == sizes)
    for _ in range(_ATTEMPTS):
        tested = np.zeros(len(sizes), dtype=bool)
        for stratum in range(3):
            order = rng.permutation(np.flatnonzero(strata == stratum))
            taken = np.cumsum(sizes[order]) - sizes[order] / 2
            tested[order[taken < test_share * sizes[order].sum()]] = True
        split = Split(np.flatnonzero(~tested[units]), np.flatnonzero(tested[units]))
        if split.holds_both_classes(y):
            return split
    raise UserError(
        "No split has both classes among its training and its test rows. Copies of a row and rows "
        f"of one group stay together, which leaves {np.count_nonzero(positives)} independent "
        f"positive and {np.count_nonzero(positives < sizes)} negative cases. Add rows or groups, "
        "or change test_share."
    )


def time_splits(y: np.ndarray, time: np.ndarray) -> list[Split]:
    """Test on five consecutive blocks of the last half, each after training on all earlier rows."""
    positions = (np.linspace(0.5, 1, TIME_BLOCKS + 1)[:-1] * len(time)).astype(int)
    starts = np.sort(time)[positions]
    splits = []
    for block, (start, end) in enumerate(zip(starts, [*starts[1:], np.inf], strict=True), 1):
        split = Split(np.flatnonzero(time < start), np.flatnonzero((time >= start) & (time < end)))
        if len(split.train) == 0 or len(split.test) == 0:
            raise UserError(
                f"The time column has too few distinct values for {TIME_BLOCKS} test periods in "
                "its last half. Use a finer time column, or name it as group instead."
            )
        if not split.holds_both_classes(y):
            raise UserError(
                f"Test period {block} of {TIME_BLOCKS}, or the time before it, lacks one of the "
                "classes. Add rows, or remove time to split at random."
            )
        splits.append(split)
    return splits
