"""Rank the methods across the data sets."""

from ueml.execution import execute
from ueml.experiment.results import load_scores
from ueml.files import write_json
from ueml.jobs import Job, Run
from ueml.studies.ranks import rank_methods


def main(job: Job) -> list[Run]:
    result = rank_methods(load_scores(job.input("test")), **job.settings)
    write_json(job.folder / "result.json", result)
    metrics = {f"mean_rank/{method}": rank for method, rank in result["mean_ranks"].items()}
    metrics |= {
        key: result[key] for key in ("friedman_statistic", "friedman_p", "critical_difference")
    }
    return [
        job.run("ranks", job.settings | {"sample_size": result["size"]}, metrics, version=result)
    ]


if __name__ == "__main__":
    execute(globals()["snakemake"].params.job, main)
