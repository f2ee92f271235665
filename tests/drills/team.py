"""Log two workflows at once to `mlflow server` on PostgreSQL, and lose the server mid-run.

Needs PostgreSQL's `pg_virtualenv` (Debian's postgresql) and `pip install psycopg2-binary`:
    pg_virtualenv python tests/drills/team.py
"""

import os
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

from mlflow import MlflowClient


@contextmanager
def server(port, scratch):
    """The database's address and password come from the PG variables."""
    command = ["mlflow", "server", "--backend-store-uri", "postgresql+psycopg2:///postgres"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    with (scratch / "server.txt").open("a") as log:
        process = subprocess.Popen(
            command, cwd=scratch, stdout=log, stderr=log, start_new_session=True
        )
    try:
        while process.poll() is None:
            with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
                break
            time.sleep(0.3)
        assert process.poll() is None, (scratch / "server.txt").read_text()
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)


def start(folder, experiment):
    folder.mkdir(exist_ok=True)
    command = [
        "ueml",
        "run",
        "--cores",
        "1",
        "--quiet",
        "all",
        "--config",
        f"experiment={experiment}",
    ]
    return subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True)


def finish(process):
    output = process.communicate()[1]
    assert process.returncode == 0, output
    return output


def tracked(experiment):
    client = MlflowClient()
    found = client.get_experiment_by_name(experiment)
    runs = client.search_runs([found.experiment_id]) if found else []
    return sorted((run.info.run_name, run.info.status) for run in runs)


def main(port, scratch):
    with server(port, scratch):
        for process in [start(scratch / name, name) for name in ("one", "two")]:
            assert "behind" not in finish(process)
        expected = tracked("one")
        assert tracked("two") == expected
        assert {status for _, status in expected} == {"FINISHED"}
        print(f"two workflows at once logged {len(expected)} runs each", flush=True)
        process = start(scratch / "three", "three")
        while not tracked("three"):
            time.sleep(0.5)
    assert "tracking is behind" in finish(process)
    with server(port, scratch):
        assert "behind" not in finish(start(scratch / "three", "three"))
        assert tracked("three") == expected
    print("a run that lost the server finished, and the next one caught up")


if __name__ == "__main__":
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        free = probe.getsockname()[1]
    os.environ["MLFLOW_TRACKING_URI"] = f"http://127.0.0.1:{free}"
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    with tempfile.TemporaryDirectory() as name:
        main(free, Path(name))
