"""Stop the demo at random moments, resume it, and compare it with an undisturbed run.

python tests/drills/kills.py [STOPS]
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from mlflow import MlflowClient

# A folder is stopped this many times before it may finish, so that resumed runs are stopped too.
STOPS_A_FOLDER = 4


def start(folder):
    folder.mkdir(exist_ok=True)
    with (folder / "console.txt").open("a") as console:
        return subprocess.Popen(
            ["ueml", "run", "--cores", "2"],
            cwd=folder,
            stdout=console,
            stderr=console,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )


def finish(folder):
    """Run to the end, and return the results and the tracked runs."""
    assert start(folder).wait() == 0, (folder / "console.txt").read_text()
    client = MlflowClient(f"sqlite:///{folder / 'mlflow.db'}")
    runs = client.search_runs([client.get_experiment_by_name("demo").experiment_id])
    assert "RUNNING" not in {run.info.status for run in runs}
    results = folder / "results" / "demo"
    return (
        pd.read_csv(results / "scores.csv").drop(columns="fit_seconds").to_csv(),
        [(results / name).read_text() for name in ("tests.csv", "bagging.csv")],
        sorted(run.info.run_name for run in runs if run.info.status == "FINISHED"),
    )


def finished_fits(folder):
    return {
        path: path.stat().st_mtime_ns for path in folder.glob("results/*/steps/fit*/**/record.json")
    }


def main(stops, scratch):
    started = time.monotonic()
    expected = finish(scratch / "undisturbed")
    length = time.monotonic() - started
    while stops > 0:
        folder, left, kept = Path(tempfile.mkdtemp(dir=scratch)), length, {}
        for _ in range(STOPS_A_FOLDER):
            moment, stop = random.uniform(0, left), random.choice([signal.SIGKILL, signal.SIGINT])
            process = start(folder)
            try:
                process.wait(moment)
                break
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, stop)
                process.wait()
                stops -= 1
                print(f"{stop.name} after {moment:.1f} s", flush=True)
            left = max(left - moment, 0) + 4
            kept = finished_fits(folder) | kept
        assert finish(folder) == expected
        assert kept.items() <= finished_fits(folder).items()
        print(f"resumed with equal results; {len(kept)} finished fit jobs were kept", flush=True)


if __name__ == "__main__":
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    with tempfile.TemporaryDirectory() as name:
        main(int(sys.argv[1]) if sys.argv[1:] else 20, Path(name))
