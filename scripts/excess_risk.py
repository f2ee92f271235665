"""Measure excess risk against the sample size, beside the paper's bound."""

from ueml.execution import execute
from ueml.files import write_json
from ueml.jobs import Job, Run
from ueml.studies.excess_risk import measure_excess_risk


def main(job: Job) -> list[Run]:
    result = measure_excess_risk()
    write_json(job.folder / "result.json", result)
    return [
        job.run(
            f"excess_risk {problem} {method}",
            {"problem": problem, "method": method, "sizes": result["sizes"]},
            {
                f"{risk}_{key}": curves[risk][key]
                for risk in curves
                for key in ("slope", "slope_se")
            },
            series={f"each_size/excess_{risk}": curves[risk]["mean"] for risk in curves},
        )
        for problem, found in result["problems"].items()
        for method, curves in found["methods"].items()
    ]


if __name__ == "__main__":
    execute(globals()["snakemake"].params.job, main)
