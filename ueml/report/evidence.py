"""The results of a comparison. Its sentences, tables and figures all come from this object."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ueml.experiment.methods import ALL_ROWS
from ueml.experiment.results import Row, main_size


@dataclass(frozen=True)
class Evidence:
    """The maps are by data set, except `fits`, which has the folder of each "dataset/method"."""

    config: dict[str, Any]
    summary: list[Row]
    tests: list[Row]
    advice: dict[str, Row]
    facts: dict[str, Row]
    schemas: dict[str, Row]
    models: dict[str, Row]
    fits: dict[str, Path]

    @property
    def metric(self) -> str:
        return self.config["metric"]

    @property
    def confidence(self) -> str:
        return f"{100 * (1 - self.config['alpha']):g}%"

    @property
    def datasets(self) -> list[str]:
        return list(self.advice)

    @property
    def methods(self) -> list[str]:
        return [method["name"] for method in self.config["methods"]]

    def title(self, dataset: str) -> str:
        return dataset + " (leaky)" * self.facts[dataset]["leaky"]

    def cells(self, dataset: str) -> list[Row]:
        return [row for row in self.summary if row["dataset"] == dataset]

    def size(self, dataset: str) -> int:
        """Return the size that the overview shows: the data set's with the most results.

        Results are counted over all data sets, unless the sizes follow this one's own length.
        """
        own = [row["sample_size"] for row in self.cells(dataset)]
        if any(
            d["name"] == dataset and d["sample_sizes"] == "auto" for d in self.config["datasets"]
        ):
            return main_size(own)
        return main_size(row["sample_size"] for row in self.summary if row["sample_size"] in own)

    def main_cells(self, dataset: str) -> list[Row]:
        sizes = (self.size(dataset), ALL_ROWS)
        return [row for row in self.cells(dataset) if row["sample_size"] in sizes]

    def main_tests(self, dataset: str, reference: str) -> list[Row]:
        wanted = (dataset, self.size(dataset), reference)
        return [t for t in self.tests if (t["dataset"], t["sample_size"], t["method_b"]) == wanted]

    def records(self, reference: str) -> dict[str, list[int]]:
        """Count each method's data sets won, lost and undecided against a reference."""
        records: dict[str, list[int]] = {}
        for test in (test for name in self.datasets for test in self.main_tests(name, reference)):
            outcome = [test["method_a"], reference, None].index(test["winner"])
            records.setdefault(test["method_a"], [0, 0, 0])[outcome] += 1
        return records

    @property
    def references(self) -> list[str]:
        """Return the methods that others were tested against, with the plain sample first."""
        tested = {test["method_b"] for test in self.tests}
        return [method for method in self.methods if method in tested]
