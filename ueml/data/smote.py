"""SMOTE (Chawla et al. 2002), kept as a neighbour graph from which a job redraws the new rows.

Storing the rows themselves would cost up to a copy of the table for each split.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ueml.data.encoding import Encoder
from ueml.data.table import Table
from ueml.files import atomic

NEIGHBOURS = 5
# The neighbour search is quadratic in these rows, and more of them did not improve the scores.
MOST_PARENTS = 5_000
_BLOCK_CELLS = 1 << 17


@dataclass(frozen=True)
class Recipe:
    """`graph[i]` is a minority row and then its neighbours, as positions among the given rows."""

    graph: np.ndarray
    label: int
    count: int
    seed: int

    def save(self, path: Path) -> None:
        with atomic(path) as scratch:
            np.savez(scratch, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Recipe":
        with np.load(path) as stored:
            return cls(stored["graph"], *(int(stored[key]) for key in ("label", "count", "seed")))

    def labels(self, y: np.ndarray) -> np.ndarray:
        return np.concatenate([y, np.full(self.count, self.label, dtype=y.dtype)])

    def counts(self, y: np.ndarray) -> dict[str, int]:
        """Return the class counts before and after, and the neighbours that were used."""
        counts = {"neighbours": self.graph.shape[1] - 1, "parent_rows": len(self.graph)}
        for when, labels in (("before", y), ("after", self.labels(y))):
            counts[f"negatives_{when}"], counts[f"positives_{when}"] = np.bincount(labels).tolist()
        return counts

    def fill(self, X: np.ndarray, discrete: np.ndarray, out: np.ndarray) -> None:
        """Write the new rows. Discrete columns come from the nearer parent, and stay valid."""
        rng = np.random.default_rng(self.seed)
        parents = rng.integers(len(self.graph), size=self.count)
        first = self.graph[parents, 0]
        second = self.graph[parents, rng.integers(1, self.graph.shape[1], size=self.count)]
        gaps = rng.random(self.count, dtype=np.float32)
        step = max(1, _BLOCK_CELLS // max(X.shape[1], 1))
        for start in range(0, self.count, step):
            block = slice(start, start + step)
            a, b, gap = X[first[block]], X[second[block]], gaps[block, None]
            out[block] = a + gap * (b - a)
            out[block, discrete] = np.where(gap < 0.5, a[:, discrete], b[:, discrete])


def plan_smote(table: Table, rows: np.ndarray, encoder: Encoder, seed: int) -> Recipe:
    """Plan the rows that balance the classes among `rows`, with the neighbours that exist."""
    from sklearn.neighbors import NearestNeighbors

    counts = np.bincount(table.y[rows], minlength=2)
    label = int(counts.argmin())
    parents = np.flatnonzero(table.y[rows] == label)
    if len(parents) > MOST_PARENTS:
        parents = np.sort(
            np.random.default_rng([seed, 0]).choice(parents, MOST_PARENTS, replace=False)
        )
    search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(parents) - 1))
    nearest = search.fit(encoder.transform(table, rows[parents])).kneighbors(return_distance=False)
    graph = np.column_stack([parents, parents[nearest]]).astype(np.int32)
    return Recipe(graph, label, int(np.ptp(counts)), seed)


def oversample_table(table: Table, recipe: Recipe) -> Table:
    """Append the new rows to the table itself, as the paper does before it splits."""

    def extended(values: np.ndarray, discrete: bool) -> np.ndarray:
        new = np.empty((recipe.count, values.shape[1]), dtype=values.dtype)
        recipe.fill(values, np.full(values.shape[1], discrete), new)
        return np.vstack([values, new])

    numbers, codes = extended(table.numbers, False), extended(table.codes, True)
    return replace(table, numbers=numbers, codes=codes, y=recipe.labels(table.y))
