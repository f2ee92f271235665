"""A design that reads the user's table in blocks, and never copies it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any

import numpy as np
from scipy import sparse

from ueml.solvers.design import DenseDesign, Design, central_values
from ueml.solvers.linear import TOO_LARGE, Operator
from ueml.solvers.loss import miss_chance
from ueml.solvers.threads import Map, threaded_map

# A table of up to this many cells (2 MB) is copied; larger ones are read in blocks of this size.
BLOCK_CELLS = 1 << 18
MOST_BLOCK_ROWS = 1 << 14
MOST_SHARDS = 16
# On fewer columns NumPy is as quick as the compiled passes, and Numba need not be loaded.
LEAST_COMPILED = 12

_NO_LABELS = np.empty(0, np.int8)


class Link(IntEnum):
    """What a sweep multiplies each row's value by, given z = Z·beta."""

    ONE = 0
    LINEAR = 1  # z
    RESIDUAL = 2  # y − σ(z)


@contextmanager
def open_design(X: Any, fit_intercept: bool, copied_columns: int = 0) -> Iterator[Design]:
    """Yield the design that suits a numeric array or CSR matrix of any size.

    A small table is copied, and so is one of at most `copied_columns` columns.
    """
    if X.shape[0] * X.shape[1] <= BLOCK_CELLS or X.shape[1] <= copied_columns:
        yield DenseDesign(_dense(X), fit_intercept)
        return
    centre = None
    if fit_intercept:
        count = np.clip(BLOCK_CELLS // 4 // X.shape[1], 8, 512)
        centre = central_values(_dense(X[:: max(1, X.shape[0] // count)]))
    with threaded_map() as spread:
        yield BlockDesign(X, centre, spread)


class BlockDesign(Design):
    """Blocks and the order of their sums follow the table's shape, not the number of threads."""

    def __init__(self, X: Any, centre: np.ndarray | None, spread: Map = map) -> None:
        super().__init__(X.shape, centre)
        self.X, self._spread = X, spread
        self._origin = np.zeros(self.d) if centre is None else centre
        self._sparse = sparse.issparse(X)
        n, d = X.shape
        filled = max(X.size / n, 1)
        self.block_rows = int(np.clip(BLOCK_CELLS / filled, 128, MOST_BLOCK_ROWS))
        shards = int(np.clip(X.size // BLOCK_CELLS // 2, 1, MOST_SHARDS))
        self._edges = np.linspace(0, n, shards + 1).astype(int).tolist()
        self.budget = int(4 + (filled + d**3 / (3 * X.size + 3)) / 8)
        self._compiled = (
            not self._sparse
            and d >= LEAST_COMPILED
            and X.flags.c_contiguous
            and X.flags.aligned
            and X.dtype in (np.float32, np.float64)
        )
        if self._compiled:
            # Numba compiles anew for read-only arrays; this way every array is one.
            self.X = X.view(np.ndarray)
            self.X.flags.writeable = False

    def subset(self, rows: np.ndarray) -> "BlockDesign":
        """Return the design of a copy of some rows, with the same coefficients."""
        return BlockDesign(self.X[rows], self.centre, self._spread)

    def total(self, task: Callable[[slice], Any], block_rows: int = 0) -> Any:
        """Return the sum of `task` over all blocks of rows."""
        # A compiled pass copies nothing, so its blocks can be long.
        size = block_rows or (MOST_BLOCK_ROWS if self._compiled else self.block_rows)

        def run(first: int, last: int) -> Any:
            blocks = (slice(row, min(row + size, last)) for row in range(first, last, size))
            with np.errstate(invalid="ignore", over="ignore"):
                return _add(map(task, blocks))

        spread = self._spread if len(self._edges) > 2 else map
        total = _add(spread(run, self._edges[:-1], self._edges[1:]))
        if not np.isfinite(total).all():
            raise ValueError(TOO_LARGE)
        return total

    def sweep(
        self,
        rows: slice,
        beta: np.ndarray,
        values: np.ndarray,
        link: Link,
        y: np.ndarray = _NO_LABELS,
    ) -> np.ndarray:
        """Multiply one block's `values` in place as `link` says, and return Zᵀ·values for it."""
        coef, intercept = self.split(beta)
        if self._compiled:
            from ueml.solvers.sweeps import sweep

            labels = y[rows].astype(np.int8)
            total = sweep(self.X[rows], coef, intercept, labels, values, int(link))
        else:
            block = self._block(rows)
            if link == Link.LINEAR:
                values *= block @ coef + intercept
            elif link == Link.RESIDUAL:
                sign = 2.0 * y[rows] - 1.0
                values *= sign * miss_chance(sign * (block @ coef + intercept))
            total = block.T @ values
        if self.centre is None:
            return total
        mass = values.sum()
        return np.append(total - mass * self.centre, mass)

    def project(self, rows: slice, slopes: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """Return ‖slopes·x + shifts‖² for each row x of a block, given four rows of slopes."""
        if self._compiled:
            from ueml.solvers.sweeps import project

            return project(self.X[rows], slopes, shifts)
        projected = np.add(slopes @ self._block(rows).T, shifts[:, None], order="C")
        return np.square(projected, out=projected).sum(axis=0)

    def times(self, beta: np.ndarray) -> np.ndarray:
        values = np.ones(self.n)
        self.total(lambda rows: self.sweep(rows, beta, values[rows], Link.LINEAR))
        return values

    def transposed(self, values: np.ndarray) -> np.ndarray:
        unused = np.zeros(self.width)
        return self.total(lambda rows: self.sweep(rows, unused, values[rows], Link.ONE))

    def product(self, curvature: np.ndarray) -> Operator:
        return lambda vector: self.total(
            lambda rows: self.sweep(rows, vector, curvature[rows].copy(), Link.LINEAR)
        )

    def diagonal(self, curvature: np.ndarray) -> np.ndarray:
        def task(rows: slice) -> np.ndarray:
            values, origin = curvature[rows], self._origin
            if self._compiled:
                from ueml.solvers.sweeps import sum_squares

                return sum_squares(self.X[rows], origin, values)
            if self._sparse:
                block = self._block(rows)
                cross = 2 * (block.T @ values) - values.sum() * origin
                # An elementwise product of sparse arrays takes three times the block's memory.
                block.sum_duplicates()
                block.data = np.square(block.data)
                return np.abs(block.T @ values - origin * cross)
            centred = self.X[rows] - origin
            return values @ np.square(centred, out=centred)

        return np.append(self.total(task), curvature.sum())[: self.width]

    def gram(self, curvature: np.ndarray) -> np.ndarray:
        if self._sparse and self.X.size < self.n * self.d / 8:
            return self._sparse_gram(curvature)

        def task(rows: slice) -> np.ndarray:
            root = np.sqrt(curvature[rows])
            block = _dense(self.X[rows])
            by_column = self.d < LEAST_COMPILED or block.strides[0] < block.strides[1]
            rooted = np.empty((len(root), self.width), order="F" if by_column else "C")
            np.subtract(block, self._origin, out=rooted[:, : self.d])
            rooted[:, self.d :] = 1.0
            rooted *= root[:, None]
            return rooted.T @ rooted

        return self.total(task, max(self.block_rows, self.d))

    def _sparse_gram(self, curvature: np.ndarray) -> np.ndarray:
        """Centring would fill in the zeros, so it is applied to the result."""

        def task(rows: slice) -> np.ndarray:
            block = self._block(rows)
            return (block.T @ (sparse.diags_array(curvature[rows]) @ block)).toarray(order="C")

        gram = self.total(task, max(self.block_rows, self.d))
        if self.centre is None:
            return gram
        edge = self.transposed(curvature)
        gram -= np.outer(self.centre, edge[:-1] + edge[-1] * self.centre)
        gram -= np.outer(edge[:-1], self.centre)
        np.fill_diagonal(gram, np.abs(gram.diagonal()))
        return np.block([[gram, edge[:-1, None]], [edge]])

    def _block(self, rows: slice) -> Any:
        X = self.X
        if not self._sparse:
            return X[rows].astype(np.float64, copy=False)
        # SciPy's own slicing visits every cell twice, which costs more than the products do.
        starts = X.indptr[rows.start : rows.stop + 1]
        cells = slice(starts[0], starts[-1])
        parts = X.data[cells].astype(np.float64), X.indices[cells], starts - starts[0]
        return sparse.csr_array(parts, shape=(len(starts) - 1, self.d))


def _dense(X: Any) -> np.ndarray:
    return X.toarray() if sparse.issparse(X) else X


def _add(parts: Iterator[Any]) -> Any:
    """Sum in place, which matters when the parts are Hessians."""
    total = next(parts)
    for part in parts:
        total += part
    return total
