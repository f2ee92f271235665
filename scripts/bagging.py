"""Simulate bagged fits at each point of the grids, beside the theory's prediction."""

import logging
from functools import partial
from itertools import product

from ueml.execution import execute
from ueml.files import write_csv, write_json
from ueml.jobs import Job, Journal, Run
from ueml.studies.bagging import plan_bagging, simulate_point

AXES = ("n", "p", "c", "kappa", "lambda")


def main(job: Job) -> list[Run]:
    settings, journal = job.settings, Journal(job)
    effort = settings["repeats"], settings["n_estimators"]
    points = {
        (n, p, float(c), float(kappa), float(lam))
        for grid in settings["grids"]
        for n, p, c, kappa, lam in product(*(grid.get(axis, [0]) for axis in AXES))
    }
    rows = [
        journal.get([point, effort], partial(simulate_point, *point, *effort))
        for point in sorted(points)
    ]
    shapes = sorted({(n / p, kappa) for n, p, _, kappa, _ in points if kappa > 0})
    plans = [journal.get(shape, partial(plan_bagging, *shape)) for shape in shapes]
    logging.getLogger("ueml").info("Computed %d points and plans.", journal.computed)
    write_csv(job.folder / "bagging.csv", list(rows[0]), (list(row.values()) for row in rows))
    write_json(job.folder / "result.json", {"points": rows, "plans": plans})
    runs = []
    for kind, results, keys in (
        ("bagging", rows, (*AXES, "repeats", "n_estimators")),
        ("bagging plan", plans, ("n_over_p", "kappa")),
    ):
        for row in results:
            name = " ".join([kind, *(f"{key}={row[key]:g}" for key in keys[: len(AXES)])])
            metrics = {key: value for key, value in row.items() if key not in keys}
            runs.append(job.run(name, {key: row[key] for key in keys}, metrics))
    return runs


if __name__ == "__main__":
    execute(globals()["snakemake"].params.job, main)
