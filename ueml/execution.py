"""Running a job's function: its lock, its log, and its record or its failure."""

import errno
import gc
import logging
import platform
import resource
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version

from filelock import FileLock

from ueml.errors import UserError
from ueml.files import write_json
from ueml.jobs import FAILURE, FORMAT, LOG, RECORD, Job, Run

_LIBRARIES = ("ueml", "numpy", "scipy", "scikit-learn", "numba", "snakemake", "mlflow")
_log = logging.getLogger("ueml")


def execute(job: Job, main: Callable[[Job], list[Run]]) -> None:
    """Run `main`. On failure, exit with one line on the console and the details in the log."""
    started = time.time()
    # Most of a small job is imports, whose objects the collector would visit again and again.
    gc.set_threshold(20_000)
    try:
        job.folder.mkdir(parents=True, exist_ok=True)
        # A job can outlive a killed Snakemake, and then meets its own successor here.
        with FileLock(job.folder.parent / "lock"):
            if job.done:
                return
            _start_log(job)
            _write_record(job, RECORD, main(job), started)
            (job.folder / "finished").touch()
            _log.info(
                "Finished in %.1f s, with %d MiB at most.", time.time() - started, _peak_mib()
            )
    except Exception as error:
        message = _explain(job, error)
        _log.error(message, exc_info=not isinstance(error, UserError))
        with suppress(OSError):
            write_failure(job, message, started)
        sys.exit(f"ueml: {message}")
    gc.freeze()  # Spares the interpreter one last visit as it exits.


def write_failure(job: Job, message: str, started: float) -> None:
    params = {key: value for key, value in job.settings.items() if key in ("dataset", "method")}
    run = job.run(
        job.title,
        params,
        version=[job.identity, job.key, message],
        tags={"error": message},
        artifacts=(job.folder / LOG,),
    )
    _write_record(job, FAILURE, [run], started)


def _peak_mib() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak >> (20 if sys.platform == "darwin" else 10)


def _start_log(job: Job) -> None:
    handler = logging.FileHandler(job.folder / LOG, mode="w", encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logging.raiseExceptions = False  # On a full disk the job's own message is enough.
    logging.captureWarnings(True)
    for logger in (_log, logging.getLogger("py.warnings")):
        logger.handlers, logger.propagate = [handler], False
    _log.setLevel(logging.INFO)
    _log.info("Started %s.", job.title)


def _explain(job: Job, error: Exception) -> str:
    if isinstance(error, UserError):
        cause = str(error)
    elif isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        cause = "the disk is full. Make room and run the same command; finished work is kept."
    elif isinstance(error, MemoryError):
        cause = "memory ran out. Run fewer jobs at once, or use a larger machine."
    else:
        cause = f"{type(error).__name__}: {error} (details in {job.folder / LOG})"
    return f"{job.title} failed: {cause}"


def _write_record(job: Job, file: str, runs: list[Run], started: float) -> None:
    versions = {name: version(name) for name in _LIBRARIES} | {"python": platform.python_version()}
    record = {"format": FORMAT, "started": started, "ended": time.time(), "versions": versions}
    write_json(job.folder / file, record | {"runs": runs})
