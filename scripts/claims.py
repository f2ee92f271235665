"""Test each claim of the Markov sampling paper on our fits."""

from ueml.execution import execute
from ueml.experiment.results import load_scores
from ueml.files import write_json
from ueml.jobs import Job, Run
from ueml.studies.claims import judge_claims


def main(job: Job) -> list[Run]:
    result = judge_claims(load_scores(job.input("test")), job.settings["alpha"])
    result["shapes"] = {
        name: [facts[key] for key in ("train_rows", "test_rows", "encoded_columns")]
        for name, facts in job.read_all("split", "facts.json").items()
    }
    write_json(job.folder / "result.json", result)
    return [
        job.run(
            f"claim {claim['key']}",
            {"claim": claim["text"], "alpha": job.settings["alpha"]},
            {f"cases/{verdict}": count for verdict, count in claim["counts"].items()},
            version=claim,
            tags={"verdict": claim["verdict"], "wilcoxon_verdict": claim["wilcoxon_verdict"]},
        )
        for claim in result["claims"]
    ]


if __name__ == "__main__":
    execute(globals()["snakemake"].params.job, main)
