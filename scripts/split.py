"""Make a data set's train/test splits, and learn each one's encoding from its training rows."""

import numpy as np

from ueml.data.encoding import Encoder
from ueml.data.prepared import PreparedSplit
from ueml.data.split import make_splits, split_units
from ueml.data.table import Table
from ueml.execution import execute
from ueml.experiment.seeds import derive_seed
from ueml.files import write_json
from ueml.jobs import Job, Run

# Blocks in time have growing training sets; simulation supports this one ratio for all five.
TIME_RATIO = 1 / 3


def main(job: Job) -> list[Run]:
    settings, table = job.settings, Table.load(job.input("table"))
    facts = {"leaky": settings["leaky"], "rows": len(table), "positives": table.y.sum()}
    units = split_units(table, settings["duplicates"] == "together")
    seeds = (derive_seed("split", index) for index in range(settings.get("splits", 0)))
    if table.time is not None:
        facts["by"] = "time"
    else:
        facts |= {"by": "row" if table.group is None else "group", "units": units.max() + 1}
    sizes = []
    for index, split in enumerate(make_splits(table, units, settings["test_share"], seeds)):
        encoder = Encoder.fit(table, split.train)
        PreparedSplit(split, encoder).save(job.folder, index)
        sides = (split.train, split.test)
        sizes.append([*map(len, sides), *(table.y[rows].sum() for rows in sides), encoder.width])
        if index == 0 and table.time is not None:
            ends = (table.time[split.test].min(), table.time.max())
            facts["period"] = [table.schema.format_time(end) for end in ends]
    names = ("train_rows", "test_rows", "train_positives", "test_positives", "encoded_columns")
    means = dict(zip(names, np.mean(sizes, axis=0), strict=True))
    ratio = TIME_RATIO if table.time is not None else means["test_rows"] / means["train_rows"]
    write_json(job.folder / "facts.json", facts | means | {"splits": len(sizes), "ratio": ratio})
    params = settings | {"splits": len(sizes), "split_by": facts["by"]}
    return [job.run(job.title, params, means, tags={"leaky": settings["leaky"]})]


if __name__ == "__main__":
    execute(globals()["snakemake"].params.job, main)
