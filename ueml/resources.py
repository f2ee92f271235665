"""What a job asks of the scheduler, from the size of its table. The estimates are generous."""

import math
from pathlib import Path

from ueml.data.catalogue import CATALOGUE
from ueml.files import read_json
from ueml.jobs import Job

_IMPORTS_MB = 400
_TABLES_IN_MEMORY = 3
# Arrays against the size of the file: text shrinks a little, and compressed formats grow.
_GROWTH = {".gz": 8, ".parquet": 8, ".xlsx": 30}


def threads(job: Job) -> int:
    """Only reading a large file is threaded. Fits keep one thread, so scores never vary."""
    return min(4, 1 + int(_table_mb(job) // 100)) if job.rule == "download" else 1


def memory_mb(job: Job) -> int:
    return _IMPORTS_MB + math.ceil(_TABLES_IN_MEMORY * _table_mb(job))


def minutes(job: Job) -> int:
    settings, fits = job.settings, 1
    if "recipe" in settings:
        sizes, seeds = settings["sizes"], settings["seeds"]
        splits = int(_facts(job).get("splits", 10))
        fits = splits * (5 if seeds == "auto" else seeds) * max(1, len(sizes))
    slow = 10 if job.rule == "fit_baseline" else 1
    return 15 + math.ceil(slow * fits * (0.01 + _table_mb(job) / 2_000))


def _facts(job: Job) -> dict[str, float]:
    """Snakemake asks again just before a job starts, and by then its inputs exist."""
    paths = [folder / "facts.json" for folder in job.inputs.get("split", {}).values()]
    return read_json(paths[0]) if len(paths) == 1 and paths[0].exists() else {}


def _table_mb(job: Job) -> float:
    if "path" in job.settings:
        path = Path(job.settings["path"])
        return path.stat().st_size * _GROWTH.get(path.suffix.lower(), 2) / 1e6
    if job.rule == "download":
        source = job.settings["source"]
        return 8 * CATALOGUE[source.get("source", source["name"])].cells / 1e6
    if facts := _facts(job):
        return 8 * facts["rows"] * facts["encoded_columns"] / 1e6
    tables = job.inputs.get("table", {}).values() if job.rule != "report" else ()
    return (
        max(
            (sum(path.stat().st_size for path in folder.glob("[!.]*.npy")) for folder in tables),
            default=0,
        )
        / 1e6
    )
