"""Real Snakemake runs, in a folder with a small table."""

import os
import shutil
import signal
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import yaml
from mlflow import MlflowClient

from ueml.cli import workflow_home

SETTINGS = {
    "experiment": "toy",
    "datasets": [{"name": "a_b.c d", "path": "table.csv", "target": "y"}],
    "methods": ["iid", "iid_equal", "markov"],
    "sample_sizes": [40],
    "splits": 3,
    "seeds": 2,
    "smote": "none",
    "models": False,
    "studies": ["comparison"],
}


class Project:
    def __init__(self, folder):
        self.folder, self.results = folder, folder / "results" / "toy"
        self.home, self.settings = workflow_home(), dict(SETTINGS)
        self.env = {k: v for k, v in os.environ.items() if k != "MLFLOW_TRACKING_URI"}

    def start(self, *arguments, cores=2, **changes):
        """Start a run. Changes of the settings last; with no settings there is no config file."""
        self.settings |= changes
        command = [sys.executable, "-P", "-m", "snakemake", *arguments, "--cores", str(cores)]
        command += ["--snakefile", self.home / "Snakefile"]
        if self.settings:
            (self.folder / "mine.yaml").write_text(yaml.safe_dump(self.settings))
            command += ["--configfile", "mine.yaml"]
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
            # A shell ignores Ctrl-C in its background jobs, and their children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def run(self, *arguments, fails=False, **changes):
        process = self.start(*arguments, **changes)
        output = process.communicate(timeout=240)[0]
        assert bool(process.returncode) == fails, output
        assert "Traceback" not in output, output
        return output

    def journal(self):
        """Return every fit that was made, as its method and its line, which holds its time."""
        return {
            (path.parents[1].name, line)
            for path in self.results.glob("steps/fit*/*/*/*/journal.jsonl")
            for line in path.read_text().split("\n")[1:]
        }

    def refits(self, *arguments, **changes):
        """Run, and count the new fits by method."""
        before = self.journal()
        self.output = self.run(*arguments, **changes)
        return Counter(method for method, _ in self.journal() - before)

    def scores(self):
        return pd.read_csv(self.results / "scores.csv").drop(columns="fit_seconds")

    @property
    def client(self):
        default = f"sqlite:///{self.folder / 'mlflow.db'}"
        return MlflowClient(self.env.get("MLFLOW_TRACKING_URI", default))

    def runs(self, experiment="toy", **tags):
        found = self.client.get_experiment_by_name(experiment).experiment_id
        wanted = " and ".join(f"tags.{key} = '{value}'" for key, value in tags.items())
        return self.client.search_runs([found], wanted)

    def tracked(self):
        """Return the name and status of each current run."""
        return sorted((run.info.run_name, run.info.status) for run in self.runs(state="current"))


def new_project(folder):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.standard_normal((400, 3)), columns=list("abc"))
    table["y"] = (table.a + rng.logistic(size=400) > 1).astype(int)
    table.to_csv(folder / "table.csv", index=False)
    return Project(folder)


@pytest.fixture
def fresh(tmp_path):
    return new_project(tmp_path)


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """A finished run, on eight cores and a new store. Tests only read it."""
    project = new_project(tmp_path_factory.mktemp("undisturbed"))
    project.run(cores=8)
    return project


@pytest.fixture
def finished(undisturbed, tmp_path):
    return Project(shutil.copytree(undisturbed.folder, tmp_path / "moved"))
