"""Run the book's Copper ETF example, and validate it."""

from ueml.data.download import fetch
from ueml.execution import execute
from ueml.files import write_json
from ueml.jobs import Job, Run
from ueml.studies.copper import run_copper


def main(job: Job) -> list[Run]:
    result = run_copper(fetch("CU.csv"), **job.settings)
    write_json(job.folder / "result.json", result)
    return [job.run("copper", {"dataset": "copper"} | result["settings"], result["metrics"])]


if __name__ == "__main__":
    execute(globals()["snakemake"].params.job, main)
