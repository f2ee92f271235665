"""Fetch or read a data set, and store it as arrays."""

import sys
from pathlib import Path

from ueml.data.sources import checksums, load_table
from ueml.errors import UserError
from ueml.execution import execute
from ueml.jobs import Job, Run


def main(job: Job) -> list[Run]:
    settings = job.settings
    source = settings["source"] | ({"path": settings["path"]} if "path" in settings else {})
    table = load_table(source)
    sums = checksums(source)
    if "sha256" in settings and settings["sha256"] not in sums.values():
        raise UserError(f"{source['path']} changed during the run. Run the same command again.")
    table.save(job.folder)
    schema = table.schema
    for column, accuracy in schema.suspected_leaks.items():
        print(
            f"ueml: {job.name}: column {column!r} alone predicts the label almost perfectly "
            f"({accuracy:.1%}). If it is a leak, drop it.",
            file=sys.stderr,
        )
    params = {
        "dataset": job.name,
        "files": ", ".join(Path(name).name for name in sums) or "embedded",
        "sha256": ", ".join(sums.values()),
        "target": schema.target,
        "positive": schema.labels[1],
    }
    metrics = {
        "rows": len(table),
        "columns": len(schema.numbers) + len(schema.categories),
        "positives": table.y.sum(),
        "negatives": len(table) - table.y.sum(),
        "unlabelled_rows": schema.unlabelled,
        "columns_left_out": len(schema.left_out),
    }
    return [job.run(job.title, params, metrics)]


if __name__ == "__main__":
    execute(globals()["snakemake"].params.job, main)
