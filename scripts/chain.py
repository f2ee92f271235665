"""Describe the rows that the chain picks, and how it mixes, on each data set's first split."""

from ueml.data.prepared import PreparedSplit
from ueml.data.table import Table
from ueml.execution import execute
from ueml.experiment.seeds import derive_seed
from ueml.files import write_json
from ueml.jobs import Job, Run
from ueml.studies.chain import study_chain


def main(job: Job) -> list[Run]:
    size, params = job.settings["size"], job.settings["params"]
    results, runs, facts = {}, [], job.read_all("split", "facts.json")
    for name, folder in job.inputs["table"].items():
        table, split = Table.load(folder), PreparedSplit.load(job.inputs["split"][name], 0)
        X, y = split.encoder.transform(table, split.rows.train), table.y[split.rows.train]
        leaky = facts[name]["leaky"]
        found = study_chain(X, y, size, params, derive_seed("chain"))
        results[name + " (leaky)" * leaky] = found
        metrics, tags = dict(found["diagnostics"]), {"leaky": leaky}
        series = {"each_lag/autocorrelation": metrics.pop("autocorrelation")}
        labels = {"dataset": name, "method": "markov", "sample_size": size}
        runs.append(
            job.run(f"chain {name}", labels, metrics, version=found, series=series, tags=tags)
        )
    write_json(job.folder / "result.json", results)
    return runs


if __name__ == "__main__":
    execute(globals()["snakemake"].params.job, main)
