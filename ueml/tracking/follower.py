"""The one process that writes to MLflow while a workflow runs. No job ever waits for it.

It reads the plan's job folders from its standard input, follows them until that input closes, which
also happens when Snakemake is killed, and then makes one complete pass.
"""

import gc
import json
import logging
import os
import select
import sys
import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock

from ueml.errors import without_secrets
from ueml.tracking.store import mark_synced, sqlite_path, tracking_uri

_POLL_SECONDS = 1
_RETRY_SECONDS = 30


def follow(root: Path, current: list[str]) -> None:
    from ueml.tracking.index import Index

    index, next_try = None, 0.0
    while not select.select([sys.stdin], [], [], _POLL_SECONDS)[0]:
        if time.monotonic() < next_try:
            continue
        try:
            with _only_writer():
                index = index or Index(root, current)
                index.add_new_records()
        except Exception:  # Whatever the fault, the last pass meets it again and reports it.
            index, next_try = None, time.monotonic() + _RETRY_SECONDS
    with _only_writer():
        (index or Index(root, current)).reconcile()
        mark_synced(root, current)


def _only_writer() -> AbstractContextManager[Any]:
    path = sqlite_path()
    return FileLock(f"{path}.lock") if path else nullcontext()


def main() -> None:
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"
    os.environ["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] = "0"
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "10")
    # MLflow's own messages can quote the address with its password.
    logging.disable(logging.CRITICAL)
    gc.set_threshold(20_000)  # As in a job: most of this process's time goes to imports.
    try:
        follow(Path(sys.argv[1]), json.loads(sys.stdin.readline()))
    except Exception as error:
        address, cause = without_secrets(tracking_uri()), type(error).__name__
        if address == tracking_uri():  # Otherwise the error's text may quote the secret.
            cause += ": " + str(error).strip().partition("\n")[0][:200]
        sys.exit(
            f"ueml: MLflow tracking is behind ({address}: {cause}). "
            "No result is lost, and the next run catches up."
        )
    gc.freeze()


if __name__ == "__main__":
    main()
