"""Refit a data set's recommended method on the whole table, and save it with its encoding."""

import shutil
from functools import partial
from pathlib import Path

from ueml.data.split import make_splits, split_units
from ueml.data.table import Table
from ueml.deploy.save import save_model
from ueml.execution import execute
from ueml.experiment.coefficients import coefficient_rows
from ueml.experiment.final import fit_final
from ueml.experiment.results import Row
from ueml.experiment.seeds import derive_seed
from ueml.files import read_json, write_json
from ueml.fingerprint import digest
from ueml.jobs import Job, Journal, Run

CALIBRATION_SPLITS = 4


def main(job: Job) -> list[Run]:
    advice, journal = read_json(job.input("test") / "advice.json")[job.name], Journal(job)
    name, rows = advice["method"], advice["rows_asked"]
    method, code = job.settings["methods"][name]
    choice = [name, method, code, rows, job.settings["threshold"]]
    folder = job.folder.parent / f"model-{digest(choice)}" / "model"
    table = Table.load(job.input("table"))
    model = journal.get(choice, partial(refit, job, table, name, rows, folder))
    coefficients = journal.get("coefficients", partial(coefficient_rows, table))
    write_json(job.folder / "model.json", model | {"coefficients": coefficients})
    params = {"dataset": job.name, "method": name, "sample_size": advice["sample_size"]}
    metrics = {key: model[key] for key in ("rows_fitted", "threshold")}
    return [
        job.run(job.title, params, metrics, version=[job.identity, choice], artifacts=(folder,))
    ]


def refit(job: Job, table: Table, name: str, rows: int, folder: Path) -> Row:
    settings = job.settings
    units = split_units(table, settings["duplicates"] == "together")
    seeds = (derive_seed("split", index) for index in range(CALIBRATION_SPLITS))
    splits = make_splits(table, units, settings["test_share"], seeds)
    encoder, fitted = fit_final(
        table, settings["methods"][name][0], rows, settings["smote"], splits
    )
    threshold = float(table.y.mean()) if settings["threshold"] == "share" else 0.5
    description = {"method": name, "rows_fitted": fitted.rows_fitted, "labelled_rows": len(table)}
    shutil.rmtree(folder, ignore_errors=True)
    save_model(folder, table.schema, encoder, fitted.scorer, threshold, description)
    return description | {"threshold": threshold, "folder": folder.relative_to(job.root).as_posix()}


if __name__ == "__main__":
    execute(globals()["snakemake"].params.job, main)
