"""Copy the current results to their fixed names in `results/<experiment>/`."""

import shutil
from contextlib import suppress
from pathlib import Path

from ueml.execution import execute
from ueml.files import atomic, read_json, write_json
from ueml.jobs import PUBLISHED, RECORD, Job, Run


def main(job: Job) -> list[Run]:
    report = job.input("report")
    sources = {Path("report.html"): report / "report.html"}
    for name in ("figures", "tables"):
        sources |= tree(report / name, Path(name))
    sources |= {Path(path.name): path for path in job.result_tables()}
    for name, model in job.read_all("model", "model.json").items():
        sources |= tree(job.root / model["folder"], Path("models", name))

    # The fixed names are about to stop holding what any earlier job put there.
    for record in job.folder.parents[1].glob(f"*/*/{RECORD}"):
        record.unlink()
    listing = job.root / PUBLISHED
    earlier = set(map(Path, read_json(listing))) if listing.exists() else set()
    for stale in earlier - sources.keys():
        (job.root / stale).unlink(missing_ok=True)
        with suppress(OSError):
            (job.root / stale).parent.rmdir()
    write_json(listing, [target.as_posix() for target in sources])
    for target, source in sources.items():
        with atomic(job.root / target) as scratch:
            shutil.copyfile(source, scratch)
    return []


def tree(folder: Path, target: Path) -> dict[Path, Path]:
    return {
        target / path.relative_to(folder): path for path in folder.rglob("[!.]*") if path.is_file()
    }


if __name__ == "__main__":
    execute(globals()["snakemake"].params.job, main)
