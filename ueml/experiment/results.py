"""The scores of all fits, arranged for paired comparison."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ueml.experiment.methods import ALL_ROWS
from ueml.files import read_json

Row = dict[str, Any]


class DatasetScores:
    """One data set's fits, and the ratio of test to training rows that corrects their variance."""

    def __init__(self, name: str, fits: Iterable[Row], ratio: float) -> None:
        self.name = name
        self.ratio = ratio
        self.cells: dict[tuple[str, int], list[Row]] = {}
        for fit in fits:
            self.cells.setdefault((fit["method"], fit["sample_size"]), []).append(fit)

    @property
    def leaky(self) -> bool:
        return next(iter(self.cells.values()))[0]["leaky"]

    @property
    def sizes(self) -> list[int]:
        return sorted({size for _, size in self.cells} - {ALL_ROWS}) or [ALL_ROWS]

    def methods_at(self, size: int) -> list[str]:
        """A method that fits all rows takes part at every size."""
        return [method for method, its_size in self.cells if its_size in (size, ALL_ROWS)]

    def matrix(self, method: str, size: int, score: str) -> np.ndarray:
        """Return a score as splits × seeds."""
        fits = self.cells.get((method, size)) or self.cells[method, ALL_ROWS]
        fits = sorted(fits, key=lambda fit: (fit["split"], fit["seed"]))
        values = np.array([fit[score] for fit in fits], dtype=float)
        return values.reshape(fits[-1]["split"] + 1, -1)


def by_dataset(fits: Iterable[Row], ratios: dict[str, float]) -> dict[str, DatasetScores]:
    grouped = defaultdict(list)
    for fit in fits:
        grouped[fit["dataset"]].append(fit)
    return {name: DatasetScores(name, rows, ratios[name]) for name, rows in grouped.items()}


def load_scores(folder: Path) -> dict[str, DatasetScores]:
    """Read the scores that the test step gathered in `folder`."""
    return by_dataset(read_json(folder / "scores.json"), read_json(folder / "ratios.json"))


def main_size(sizes: Iterable[int]) -> int:
    """Return the size that occurs most often, and among those the one nearest the paper's 500."""
    counts = Counter(size for size in sizes if size != ALL_ROWS)
    return min(counts, key=lambda size: (-counts[size], abs(size - 500), size), default=ALL_ROWS)
