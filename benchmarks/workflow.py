"""Time whole runs of the workflow on 2 cores, each in an empty folder.

    python benchmarks/workflow.py [demo] [table2] [paper] [audit] [tables]

table2, paper and audit need the catalogue's files, from the cache or UEML_DATA_MIRROR.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from timing import duration, print_table

from ueml.data.prepared import PreparedSplit
from ueml.data.table import Table

HERE = Path(__file__).resolve().parent
# The plain workflow's jobs are alike, so this many of each cell's 50 give its rate.
PLAIN_REPEATS = 3
Row = list[object]


def timed(folder: Path, *command: object) -> float:
    folder.mkdir(exist_ok=True)
    started = time.perf_counter()
    words = [*map(str, command), "--cores", "2"]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - started


def measure(title: str, folder: Path, *arguments: object) -> Row:
    cold, again = (timed(folder, "ueml", "run", *arguments) for _ in range(2))
    logs = "".join(path.read_text() for path in folder.glob("results/*/steps/**/log.txt"))
    peak = max(map(int, re.findall(r"(\d+) MiB at most", logs)))
    disk = sum(path.stat().st_size for path in folder.glob("results/**/*") if path.is_file())
    fits = len(pd.read_csv(next(folder.glob("results/*/scores.csv"))))
    return [
        title,
        f"{fits:,}",
        duration(cold),
        duration(again),
        f"{peak:,} MiB",
        f"{disk >> 20} MiB",
    ]


def tables(scratch: Path) -> Iterator[Row]:
    """Users' tables with 10% positives, under the default settings."""
    rng = np.random.default_rng(0)
    shapes = (1_000, 10, 0), (50_000, 20, 0), (100_000, 50, 0), (1_000_000, 50, 0)
    for rows, columns, levels in (*shapes, (5_000, 5_000, 0), (500_000, 10, 50_000)):
        X = rng.standard_normal((rows, columns))
        score = X[:, :10] @ rng.standard_normal(10) + X[:, 0] * X[:, 1] + rng.logistic(size=rows)
        frame = pd.DataFrame(X.round(5)).add_prefix("x").assign(y=score > np.quantile(score, 0.9))
        title = f"{rows:,} × {columns:,}"
        if levels:
            codes = np.where(rng.random(rows) < 0.5, rng.zipf(1.5, rows), np.arange(rows)) % levels
            frame["shop"] = np.char.add("shop ", codes.astype(str))
            title += f" and {levels:,} levels"
        frame.to_csv(scratch / "table.csv", index=False)
        del X, frame
        yield measure(
            title, scratch / f"{rows}-{columns}", "--config", "data=../table.csv", "target=y"
        )


def table_2(scratch: Path) -> Iterator[Row]:
    config = yaml.safe_load((HERE.parent / "config/paper.yaml").read_text(encoding="utf-8"))
    for dataset in config["datasets"]:
        dataset.pop("sample_sizes", None)
    config |= {"methods": ["iid", "markov"], "params": {}, "studies": ["comparison", "claims"]}
    (scratch / "table2.yaml").write_text(yaml.safe_dump(config))
    yield measure("Table 2", scratch / "table2", "--configfile", "../table2.yaml")

    plain, steps = scratch / "plain", scratch / "table2/results/paper/steps"
    plain.mkdir()
    names = [dataset["name"] for dataset in config["datasets"]]
    for name in names:
        folders = [*steps.glob(f"download/{name}/*/*/"), *steps.glob(f"smote_*/{name}/*/*/")]
        table = Table.load(folders[-1])
        split = PreparedSplit.load(next(steps.glob(f"split/{name}/*/*/")), 0)
        sides = split.rows.train, split.rows.test
        arrays = [
            a for rows in sides for a in (split.encoder.transform(table, rows), table.y[rows])
        ]
        np.savez(plain / name, *arrays)
    command = ["snakemake", "-s", HERE / "plain_workflow/Snakefile", "--config", f"dataset={names}"]
    # One job alone makes the store, since jobs that race to make it fail.
    timed(plain, *command[:-1], "dataset=[heart]", "method=[iid]", "repeat=[99]")
    seconds = timed(plain, *command, "method=[iid,markov]", f"repeat={[*range(PLAIN_REPEATS)]}")
    title = f"Table 2, one job a fit (from {18 * PLAIN_REPEATS} fits)"
    yield [title, 900, duration(seconds * 50 / PLAIN_REPEATS), "", "", ""]


def rows(parts: list[str], scratch: Path) -> Iterator[Row]:
    for part in parts:
        if part == "demo":
            yield measure("Demo", scratch / part)
        elif part in ("paper", "audit"):
            yield measure(f"`{part}.yaml`", scratch / part, "--configfile", f"config/{part}.yaml")
        else:
            yield from {"table2": table_2, "tables": tables}[part](scratch)


if __name__ == "__main__":
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    with tempfile.TemporaryDirectory() as name:
        header = ["Run", "Fits", "From nothing", "Again", "Largest job", "Results on disk"]
        print_table(
            header, rows(sys.argv[1:] or ["demo", "table2", "paper", "audit", "tables"], Path(name))
        )
