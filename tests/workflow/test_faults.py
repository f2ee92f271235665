import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import pandas as pd
import pytest


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes_with_the_same_command(stop, fresh, undisturbed):
    process = fresh.start()
    wait_for(fresh.journal)
    os.killpg(process.pid, stop)
    process.communicate()
    kept = fresh.journal()
    assert process.returncode
    fresh.run()
    assert kept < fresh.journal() or len(kept) == 18
    pd.testing.assert_frame_equal(fresh.scores(), undisturbed.scores(), check_exact=True)
    assert fresh.tracked() == undisturbed.tracked()
    assert "RUNNING" not in {run.info.status for run in fresh.runs()}


def test_a_full_disk_is_named_and_the_run_resumes(fresh, undisturbed):
    disk = fresh.folder / "results"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=100k", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a small disk")
    try:
        assert "the disk is full" in fresh.run(fails=True)
        assert not (fresh.results / "scores.csv").exists()
        subprocess.run(["mount", "-o", "remount,size=50m", disk], check=True)
        fresh.run()
        pd.testing.assert_frame_equal(fresh.scores(), undisturbed.scores(), check_exact=True)
    finally:
        subprocess.run(["umount", disk], check=True)


def test_a_dead_server_costs_no_fit_and_shows_no_password(fresh, undisturbed):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"http://me:hunter2@127.0.0.1:{silent.getsockname()[1]}"
        fresh.env["MLFLOW_TRACKING_URI"] = address
        output = fresh.run()
    assert "tracking is behind" in output
    assert "hunter2" not in output
    del fresh.env["MLFLOW_TRACKING_URI"]
    assert not fresh.refits()
    assert fresh.tracked() == undisturbed.tracked()
    files = (path for path in fresh.folder.rglob("*") if path.is_file())
    assert not [path for path in files if b"hunter2" in path.read_bytes()]


@pytest.mark.parametrize("loss", ["folder moved", "store deleted", "experiment deleted"])
def test_tracking_is_rebuilt_without_a_refit(loss, finished, undisturbed, tmp_path):
    if loss == "store deleted":
        (finished.folder / "mlflow.db").unlink()
    elif loss == "experiment deleted":
        client = finished.client
        client.delete_experiment(client.get_experiment_by_name("toy").experiment_id)
    assert not finished.refits()
    assert finished.tracked() == undisturbed.tracked()
    (report,) = finished.runs(step="report")
    assert str(finished.folder) in report.info.artifact_uri
    page = finished.client.download_artifacts(report.info.run_id, "report.html", str(tmp_path))
    assert Path(page).read_bytes() == (finished.results / "report.html").read_bytes()


def test_keep_going_reports_a_failed_method_and_download(finished, tmp_path):
    (tmp_path / "empty").mkdir()
    finished.env |= {"UEML_DATA_MIRROR": str(tmp_path / "empty"), "UEML_CACHE_DIR": str(tmp_path)}
    shutil.rmtree(finished.results / "steps/fit/a_b.c d/iid")
    changes = {
        "datasets": [*finished.settings["datasets"], "heart"],
        "methods": ["iid", "markov", "svm"],
        "params": {"svm": {"C": -1}},
    }
    output = finished.run("--keep-going", fails=True, **changes)
    page = (finished.results / "report.html").read_text()
    for text in (output, page):
        assert "fit_baseline a_b.c d/svm failed" in text
        assert "download heart failed" in text
    assert set(finished.scores().method) == {"iid", "markov"}
    (failed,) = finished.runs(method="svm")
    assert failed.info.status == "FAILED"
    assert "'C' parameter" in failed.data.tags["error"]


def test_a_second_run_of_an_experiment_is_refused_and_another_experiment_is_not(fresh):
    fresh.settings["methods"] = ["iid"]
    first = fresh.start()
    wait_for((fresh.results / "steps/run.lock").exists)
    os.killpg(first.pid, signal.SIGSTOP)
    try:
        assert "already running" in fresh.run(fails=True)
        second = fresh.start("--config", "experiment=other")
    finally:
        os.killpg(first.pid, signal.SIGCONT)
    for process, name in ((first, "toy"), (second, "other")):
        output = process.communicate()[0]
        assert process.returncode == 0, output
        assert [run.info.status for run in fresh.runs(name, step="report")] == ["FINISHED"]
