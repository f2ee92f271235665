"""Find the neighbours with which SMOTE balances each split's training rows."""

import numpy as np

from ueml.data.prepared import PreparedSplit
from ueml.data.smote import plan_smote
from ueml.data.table import Table
from ueml.execution import execute
from ueml.experiment.seeds import derive_seed
from ueml.files import read_json
from ueml.jobs import Job, Run


def main(job: Job) -> list[Run]:
    table, counts = Table.load(job.input("table")), []
    for index in range(read_json(job.input("split") / "facts.json")["splits"]):
        split = PreparedSplit.load(job.input("split"), index)
        recipe = plan_smote(table, split.rows.train, split.encoder, derive_seed("smote", index))
        recipe.save(job.folder / f"{index}.npz")
        counts.append(recipe.counts(table.y[split.rows.train]))
    metrics = {name: np.mean([count[name] for count in counts]) for name in counts[0]}
    params = {"dataset": job.name, "smote": "after_split", "splits": len(counts)}
    return [job.run(job.title, params, metrics)]


if __name__ == "__main__":
    execute(globals()["snakemake"].params.job, main)
