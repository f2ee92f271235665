"""Fit and score one method on one data set, for every split, size and seed."""

import logging
import time
import warnings
from functools import cached_property, partial
from itertools import product

import numpy as np
from filelock import FileLock

from ueml.data.prepared import PreparedSplit
from ueml.data.smote import Recipe
from ueml.data.table import Table
from ueml.execution import execute
from ueml.experiment.fitting import fit_method, warm_up
from ueml.experiment.grid import equal_budget, seeds_for, sizes_for
from ueml.experiment.metrics import AT_THRESHOLD, METRICS
from ueml.experiment.results import Row
from ueml.experiment.scorer import LinearScorer
from ueml.experiment.scores import evaluate, prediction_bins, sparsity
from ueml.experiment.seeds import derive_seed
from ueml.experiment.training import Training, training_rows
from ueml.files import read_json, write_json
from ueml.jobs import Job, Journal, Run

log = logging.getLogger("ueml")


class SplitFits:
    """The fits of one split. Its rows are encoded only if a fit is missing from the journal."""

    def __init__(self, job: Job, table: Table, index: int) -> None:
        self.job, self.table, self.index = job, table, index

    @cached_property
    def data(self) -> tuple[Training, np.ndarray, np.ndarray]:
        job, table = self.job, self.table
        split, smote = PreparedSplit.load(job.input("split"), self.index), None
        if "smote" in job.inputs:
            smote = Recipe.load(job.input("smote") / f"{self.index}.npz")
        training = training_rows(table, split.rows.train, split.encoder, smote)
        return training, split.encoder.transform(table, split.rows.test), table.y[split.rows.test]

    def fit(self, rows: int, seed: int) -> Row:
        method, calibrate = self.job.settings["recipe"], self.job.settings["calibrate"]
        training, X, y = self.data
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            started = time.perf_counter()
            fitted = fit_method(
                method, training, rows, derive_seed("fit", self.index, seed), calibrate
            )
            seconds = time.perf_counter() - started
        for warning in caught:
            log.warning("Split %d, seed %d, %d rows: %s", self.index, seed, rows, warning.message)
        scorer = fitted.scorer
        log_odds = scorer.log_odds(X)
        return evaluate(log_odds, y, training.share) | {
            "rows_fitted": fitted.rows_fitted,
            "rows_read": fitted.rows_read,
            "fit_seconds": seconds,
            "training_share": training.share,
            "sparsity": sparsity(scorer.coef) if isinstance(scorer, LinearScorer) else None,
            "capped": rows > len(training.y),
            "warning": str(caught[0].message) if caught else None,
            "bins": prediction_bins(log_odds, y) if seed == 0 else None,
        }


def main(job: Job) -> list[Run]:
    settings, journal = job.settings, Journal(job)
    table, facts = Table.load(job.input("table")), read_json(job.input("split") / "facts.json")
    sizes = sizes_for(settings["recipe"], settings["sizes"], len(table))
    seeds = seeds_for(settings["seeds"], table.numbers.size + table.codes.size)
    labels = {key: settings[key] for key in ("dataset", "method")}
    warm_up(settings["recipe"], FileLock(job.root / "steps" / f"{settings['recipe'].module}.lock"))
    fits: list[Row] = []
    bins: dict[int, list[list[float]]] = {size: [] for size in sizes}
    for index in range(facts["splits"]):
        split = SplitFits(job, table, index)
        for size, seed in product(sizes, range(seeds)):
            rows = equal_budget(size, **settings["budget"]) if "budget" in settings else size
            fit = dict(journal.get([index, rows, seed], partial(split.fit, rows, seed)))
            bins[size] += fit.pop("bins") or []
            fit |= {name: fit[f"{name}_at_{settings['threshold']}"] for name in AT_THRESHOLD}
            fit["threshold"] = fit["training_share"] if settings["threshold"] == "share" else 0.5
            place = {"sample_size": size, "split": index, "seed": seed, "leaky": facts["leaky"]}
            fits.append(labels | place | fit | {"rows_asked": rows})
    log.info("Fitted %d, kept %d.", journal.computed, len(fits) - journal.computed)
    write_json(job.folder / "fits.json", fits)
    write_json(job.folder / "bins.json", bins)
    return [describe(job, [fit for fit in fits if fit["sample_size"] == size]) for size in sizes]


def describe(job: Job, fits: list[Row]) -> Run:
    """One run for a size: means under the scores' own names, and every fit as a series."""
    last, method = fits[-1], job.settings["recipe"]
    params = {key: last[key] for key in ("dataset", "method", "sample_size")} | {
        "splits": last["split"] + 1,
        "seeds": last["seed"] + 1,
        "estimator": method.estimator.rpartition(".")[2],
        "smote": "smote" in job.inputs,
        "calibrate": job.settings["calibrate"],
        "threshold": job.settings["threshold"],
        **{f"estimator.{key}": value for key, value in method.arguments.items()},
    }
    values = {
        name: [fit[name] for fit in fits]
        for name in (*METRICS, "rows_fitted", "rows_read", "fit_seconds")
    }
    metrics = {name: np.mean(values[name]) for name in values}
    if len(fits) > 1:
        metrics |= {f"{name}_std": np.std(values[name], ddof=1) for name in METRICS}
    return job.run(
        " ".join(str(last[key]) for key in ("dataset", "method", "sample_size") if last[key]),
        params,
        metrics,
        # A forced refit under other libraries may score differently, and is then a new run.
        version=[job.identity, last["rows_asked"], values["log_loss"]],
        series={
            f"each_fit/{name}": values[name]
            for name in ("error", "balanced_error", "auc", "log_loss")
        },
        tags={"leaky": last["leaky"]},
    )


if __name__ == "__main__":
    execute(globals()["snakemake"].params.job, main)
