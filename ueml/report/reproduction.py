"""Tables 1 to 5 and Figures 1 to 8 of Qian, Xiao and Hu (2023), with the printed values."""

from collections.abc import Iterator

import numpy as np

from ueml.experiment.results import Row
from ueml.report import wording
from ueml.report.blocks import Figure, Table
from ueml.report.plots import BETTER, UNDECIDED, WORSE
from ueml.report.style import INK, panels
from ueml.studies.claims import FAILS, HOLDS
from ueml.studies.printed import (
    CURVE_SIZES,
    ERRORS,
    FEWER_CELLS,
    FEWER_ERRORS,
    RIVAL_ERRORS,
    RIVALS,
    SHAPES,
    SIGNED_RANKS,
    SIZE,
)

_PAIR = ("iid", "markov")


class Reproduction:
    """Lays out whatever part of the paper's experiments was run."""

    def __init__(self, result: Row) -> None:
        self.result = result
        # In percent, as splits × seeds.
        self.errors = {
            (cell["dataset"], cell["method"], cell["size"]): 100 * np.array(cell["errors"])
            for cell in result["cells"]
        }

    def title(self, dataset: str) -> str:
        return dataset + " (leaky)" * (dataset in self.result["leaky"])

    def blocks(self) -> list[Table | Figure]:
        tables = (
            self._table_1(),
            self._table_2(),
            self._table_3(),
            self._table_4(),
            self._table_5(),
        )
        return [*(table for table in tables if table.rows), *self._curves(), *self._repeats()]

    def headline_figure(self, claims: list[Row]) -> Iterator[Figure]:
        for cases in (claim["cases"] for claim in claims if claim["key"] == "mean"):
            figure, (axes,) = panels(size=(7, 1.2 + 0.26 * len(cases)))
            axes.axvline(0, color=INK, linewidth=0.7)
            for place, case in enumerate(cases):
                tint = {HOLDS: BETTER, FAILS: WORSE}.get(case["verdict"], UNDECIDED)
                (iid, _), (markov, _) = ERRORS[case["dataset"]]
                if case["ci_low"] is not None:
                    axes.plot(
                        [100 * case["ci_low"], 100 * case["ci_high"]], [place] * 2, color=tint
                    )
                axes.plot(100 * case["difference"], place, "o", color=tint)
                axes.plot(markov - iid, place, "x", color=INK)
            for label, tint in (
                ("measured: win", BETTER),
                ("loss", WORSE),
                ("undecided", UNDECIDED),
            ):
                axes.plot([], [], "o-", color=tint, label=label)
            axes.plot([], [], "x", color=INK, label="printed in the paper")
            axes.set_yticks(range(len(cases)), [self.title(case["dataset"]) for case in cases])
            axes.set(
                ylim=(len(cases) - 0.5, -0.5),
                xlabel=f"error with {SIZE} Markov rows minus error with {SIZE} iid rows (points)",
            )
            figure.legend(loc="outside upper center", ncols=4)
            yield Figure(
                "paper_against_measured",
                "The gain of Markov sampling, with corrected intervals. "
                "Left of the line, Markov rows are better.",
                figure,
            )

    def _ours(self, dataset: str, method: str, size: int) -> str:
        """Give the mean ± the spread over the seeds within a split, as the paper does."""
        errors = self.errors.get((dataset, method, size))
        if errors is None:
            return ""
        if errors.shape[1] < 2:
            return f"{errors.mean():.2f}"
        return f"{errors.mean():.2f} ± {np.sqrt(errors.var(axis=1, ddof=1).mean()):.2f}"

    def _beside(self, printed: dict[str, tuple], cells: list[tuple[str, int]]) -> list[list[str]]:
        """Return a row for each data set, with the printed error and then ours for each cell."""
        rows = []
        for name, values in printed.items():
            ours = [self._ours(name, *cell) for cell in cells]
            theirs = [
                " ± ".join(f"{part:.2f}" for part in np.atleast_1d(value)) for value in values
            ]
            if any(ours):
                rows.append(
                    [
                        self.title(name),
                        *(text for pair in zip(theirs, ours, strict=True) for text in pair),
                    ]
                )
        return rows

    def _table_1(self) -> Table:
        shapes = self.result["shapes"]
        return Table(
            "table_1",
            "Table 1. The data sets. Ours keep the printed training shares; MNIST is 0 against 1, "
            "and Splice has its 3,175 rows once, where the paper counts them 20 times.",
            _header(["Training rows", "Test rows", "Inputs"]),
            [
                [
                    self.title(name),
                    *(
                        f"{n:,.0f}"
                        for pair in zip(printed, shapes[name], strict=True)
                        for n in pair
                    ),
                ]
                for name, printed in SHAPES.items()
                if name in shapes
            ],
        )

    def _table_2(self) -> Table:
        caption = (
            f"Table 2. Error (%) with {SIZE} rows: mean ± spread over the seeds within a split."
        )
        return Table(
            "table_2",
            caption,
            _header(list(_PAIR)),
            self._beside(ERRORS, [(method, SIZE) for method in _PAIR]),
        )

    def _table_3(self) -> Table:
        return Table(
            "table_3",
            "Table 3. Error (%) where N < m. The chain starts from a pilot of m = 2,000 iid rows, "
            "so in all it uses more rows than the iid fit.",
            _header([f"{method.partition('_')[0]} {size:,}" for method, size in FEWER_CELLS]),
            self._beside(FEWER_ERRORS, list(FEWER_CELLS)),
        )

    def _table_4(self) -> Table:
        return Table(
            "table_4",
            "Table 4. Error (%) against other classifiers. The paper gives no size; ours is "
            f"{SIZE}, the only one that it names for all three data sets.",
            _header(list(RIVALS)),
            self._beside(RIVAL_ERRORS, [(method, SIZE) for method in RIVALS]),
        )

    def _table_5(self) -> Table:
        rows = []
        for test in self.result["signed_ranks"]:
            rival = test["other"][0]
            statistic, p, winner = SIGNED_RANKS[rival, test["dataset"]]
            winners = [
                {HOLDS: "markov", FAILS: rival}.get(test[key], "undecided")
                for key in ("wilcoxon_verdict", "verdict")
            ]
            ours = f"{test['wilcoxon_statistic']:g}", wording.p_value(test["wilcoxon_p"])
            rows.append(
                [
                    self.title(test["dataset"]),
                    rival,
                    f"{statistic:.7g}",
                    ours[0],
                    wording.p_value(p),
                    ours[1],
                    winner,
                    *winners,
                ]
            )
        header = _header(["Statistic", "p", "Winner"])
        return Table(
            "table_5",
            "Table 5. Wilcoxon's signed-rank test of markov against each rival, over all repeats.",
            [header[0], "Rival", *header[1:], "Winner, corrected test"],
            rows,
        )

    def _complete(self, dataset: str, sizes: tuple[int, ...]) -> bool:
        return all((dataset, method, size) in self.errors for method in _PAIR for size in sizes)

    def _curves(self) -> Iterator[Figure]:
        for number, (name, sizes) in enumerate(CURVE_SIZES.items(), 1):
            if self._complete(name, sizes):
                figure, (axes,) = panels(size=(4.4, 2.8))
                for method in _PAIR:
                    axes.plot(
                        sizes,
                        [self.errors[name, method, size].mean() for size in sizes],
                        "o-",
                        label=method,
                    )
                axes.set(
                    title=self.title(name),
                    xlabel="sample size m",
                    ylabel="mean error (%)",
                    xticks=sizes,
                )
                axes.legend()
                yield Figure(
                    f"figure_{number}",
                    f"Figure {number}. Mean error on {self.title(name)}.",
                    figure,
                )

    def _repeats(self) -> Iterator[Figure]:
        for number, (name, (*_, size)) in enumerate(CURVE_SIZES.items(), 5):
            if self._complete(name, (size,)):
                figure, (axes,) = panels(size=(4.4, 2.8))
                for method in _PAIR:
                    errors = self.errors[name, method, size].ravel()
                    axes.plot(range(1, len(errors) + 1), errors, ".-", linewidth=0.8, label=method)
                axes.set(
                    title=f"{self.title(name)}, m = {size:,}",
                    xlabel="repeat, split by split",
                    ylabel="error (%)",
                )
                axes.legend(ncols=2)
                yield Figure(
                    f"figure_{number}",
                    f"Figure {number}. Each repeat's error on {self.title(name)}.",
                    figure,
                )


def _header(columns: list[str]) -> list[str]:
    return [
        "Data set",
        *(f"{column}, {source}" for column in columns for source in ("printed", "ours")),
    ]
