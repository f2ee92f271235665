"""MLflow as an index of the result files. A pass can be cut short or repeated without harm."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag, ViewType
from mlflow.entities import Run as StoredRun
from mlflow.exceptions import MlflowException

from ueml.files import read_json
from ueml.jobs import FAILURE, RECORD, Run
from ueml.tracking.store import follow_move, sqlite_path, tracking_uri

_KEY = "ueml.key"
_LONGEST_VALUE = 5_000


class Index:
    """The runs of the experiment in `root`. `current` has the folders of the jobs in its plan."""

    def __init__(self, root: Path, current: list[str]) -> None:
        self.root, self.current = root, set(current)
        self.client = _connect()
        self.experiment_id = self._open_experiment()
        self.stored = self._search()
        self.read: set[Path] = set()

    def add_new_records(self) -> None:
        """Log what the plan's jobs have left since the last call."""
        for folder in self.current:
            for path in (self.root / folder / RECORD, self.root / folder / FAILURE):
                if path not in self.read and path.exists():
                    self.read.add(path)
                    for run, record in _runs_in(path):
                        if run["key"] not in self.stored:
                            self._log(run, record, self._state_of(path))

    def reconcile(self) -> None:
        """Make the store hold every result on disk once, whole, as current or superseded."""
        self.stored = self._search()
        wanted: dict[str, tuple[Run, dict[str, Any], str]] = {}
        for name in (RECORD, FAILURE):
            for path in sorted((self.root / "steps").rglob(name)):
                state = self._state_of(path)
                for run, record in _runs_in(path):
                    if run["key"] not in wanted or state == "current":
                        wanted[run["key"]] = (run, record, state)
        for key, (run, record, state) in wanted.items():
            stored = self.stored.get(key)
            if stored is None or (_is_active(stored) and stored.info.status == "RUNNING"):
                self._log(run, record, state)
            elif _is_active(stored):
                self._set_state(stored, state)
                if run["artifacts"] and not self.client.list_artifacts(stored.info.run_id):
                    self._upload(stored.info.run_id, run)
        # On a server, runs that this folder does not know may be a colleague's.
        for key in self.stored.keys() - wanted.keys() if sqlite_path() else ():
            if _is_active(stored := self.stored[key]):
                self._set_state(stored, "superseded")

    def _state_of(self, path: Path) -> str:
        in_plan = path.parent.relative_to(self.root).as_posix() in self.current
        mended = path.name == FAILURE and path.with_name(RECORD).exists()
        return "current" if in_plan and not mended else "superseded"

    def _set_state(self, stored: StoredRun, state: str) -> None:
        if stored.data.tags.get("state") != state:
            self.client.set_tag(stored.info.run_id, "state", state)

    def _open_experiment(self) -> str:
        client, name = self.client, self.root.name
        if client.get_experiment_by_name(name) is None:
            try:
                client.create_experiment(name)
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":
                    raise
        experiment = client.get_experiment_by_name(name)
        assert experiment is not None
        if experiment.lifecycle_stage == "deleted":
            client.restore_experiment(experiment.experiment_id)
        if path := sqlite_path():
            follow_move(path, experiment.experiment_id, experiment.artifact_location)
        return experiment.experiment_id

    def _search(self) -> dict[str, StoredRun]:
        """Return our runs by key. Those that a user deleted count, so that they stay deleted."""
        runs, token = [], None
        while True:
            page = self.client.search_runs(
                [self.experiment_id], run_view_type=ViewType.ALL, page_token=token
            )
            runs += [run for run in page if _KEY in run.data.tags]
            if not (token := page.token):
                break
        found: dict[str, StoredRun] = {}
        for run in sorted(runs, key=lambda run: (not _is_active(run), run.info.run_id)):
            is_twin = found.setdefault(run.data.tags[_KEY], run) is not run
            # Two workflows can log one result to a server at once. Both keep the same twin.
            if is_twin and _is_active(run) and run.info.status != "RUNNING":
                self.client.delete_run(run.info.run_id)
        return found

    def _log(self, run: Run, record: dict[str, Any], state: str) -> None:
        started, ended = (int(1000 * record[key]) for key in ("started", "ended"))
        if run["key"] not in self.stored:
            self.stored[run["key"]] = self.client.create_run(
                self.experiment_id, started, {_KEY: run["key"]}, run["name"]
            )
        run_id = self.stored[run["key"]].info.run_id
        series = {name: [value] for name, value in run["metrics"].items()} | run["series"]
        absent = [name for name, values in series.items() if not all(map(_is_finite, values))]
        tags = run["tags"] | {"state": state, "mlflow.source.name": "ueml"}
        tags |= {f"version.{name}": version for name, version in record["versions"].items()}
        if absent:
            tags["metrics_left_out"] = f"undefined or not finite: {', '.join(absent)}"
        self.client.log_batch(
            run_id,
            [
                Metric(_safe(name), float(value), ended, step)
                for name, values in series.items()
                for step, value in enumerate(values)
                if name not in absent
            ],
            [Param(_safe(name), _text(value)) for name, value in run["params"].items()],
            [RunTag(_safe(name), _text(value)) for name, value in tags.items()],
        )
        self._upload(run_id, run)
        self.client.set_terminated(run_id, "FAILED" if "error" in tags else "FINISHED", ended)

    def _upload(self, run_id: str, run: Run) -> None:
        for path in (self.root / name for name in run["artifacts"]):
            if path.is_dir():
                self.client.log_artifacts(run_id, str(path), path.name)
            elif path.exists():
                self.client.log_artifact(run_id, str(path))


def _connect() -> MlflowClient:
    """Open the store. A new SQLite one is built aside, as a kill would leave it half migrated."""
    path = sqlite_path()
    if path is not None and not path.exists():
        scratch = path.with_name(f"{path.name}.partial-{os.getpid()}")
        try:
            MlflowClient(f"sqlite:///{scratch}").search_experiments(max_results=1)
            if not path.exists():
                scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    return MlflowClient(tracking_uri())


def _runs_in(path: Path) -> Iterator[tuple[Run, dict[str, Any]]]:
    try:
        record = read_json(path)
    except FileNotFoundError:  # Snakemake has just removed it, to run the job again.
        return
    yield from ((run, record) for run in record["runs"])


def _is_active(run: StoredRun) -> bool:
    return run.info.lifecycle_stage == "active"


def _is_finite(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def _safe(key: str) -> str:
    return re.sub(r"[^\w./ -]", "_", key)


def _text(value: Any) -> str:
    return (str(value).lower() if isinstance(value, bool) else str(value))[:_LONGEST_VALUE]
