"""Balance the whole table before it is split, as the paper does. This leaks into the test rows."""

import numpy as np

from ueml.data.encoding import Encoder
from ueml.data.smote import oversample_table, plan_smote
from ueml.data.table import Table
from ueml.execution import execute
from ueml.experiment.seeds import derive_seed
from ueml.jobs import Job, Run


def main(job: Job) -> list[Run]:
    table = Table.load(job.input("table"))
    rows = np.arange(len(table))
    recipe = plan_smote(table, rows, Encoder.fit(table, rows), derive_seed("smote"))
    oversample_table(table, recipe).save(job.folder)
    params = {"dataset": job.name, "smote": "before_split"}
    return [job.run(f"smote {job.name}", params, recipe.counts(table.y), tags={"leaky": True})]


if __name__ == "__main__":
    execute(globals()["snakemake"].params.job, main)
