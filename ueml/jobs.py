"""A job of the workflow, and the record that it leaves.

A job owns the folder `steps/<rule>/<name>/<identity>/<key>/`. The identity hashes everything that
its results depend on, and the key adds how much work is asked for. `record.json` is written last.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ueml.files import read_json
from ueml.fingerprint import digest

RECORD = "record.json"
FAILURE = "failure.json"
LOG = "log.txt"
# Lists the files that have fixed names, so that those of earlier settings can be removed.
PUBLISHED = ".published.json"
FORMAT = 1

Run = dict[str, Any]

_STEP_OF_RULE = {"fit_baseline": "fit", "smote_before_split": "smote"}
_SCRIPT_OF_RULE = {"fit_baseline": "fit", "test": "compare"}


def script_of(rule: str) -> str:
    return f"{_SCRIPT_OF_RULE.get(rule, rule)}.py"


@dataclass(frozen=True)
class Job:
    root: Path
    rule: str
    name: str
    code: str
    identity: str
    key: str
    settings: dict[str, Any]
    # The folders of the jobs that this one reads, by role and then by job name.
    inputs: dict[str, dict[str, Path]] = field(default_factory=dict)

    @property
    def wildcard(self) -> str:
        return f"{self.name}/{self.identity}/{self.key}"

    @property
    def folder(self) -> Path:
        return self.root / "steps" / self.rule / self.wildcard

    @property
    def title(self) -> str:
        return self.rule if self.name == "all" else f"{self.rule} {self.name}"

    @property
    def script(self) -> str:
        return script_of(self.rule)

    @property
    def done(self) -> bool:
        return (self.folder / RECORD).exists()

    def input(self, role: str) -> Path:
        (folder,) = self.inputs[role].values()
        return folder

    def read_all(self, role: str, file: str) -> dict[str, Any]:
        return {name: read_json(path / file) for name, path in self.inputs.get(role, {}).items()}

    def result_tables(self) -> list[Path]:
        """Return the inputs' CSV files that users get, in MLflow and under fixed names."""
        return [
            path
            for role in ("test", "bagging")
            for folder in self.inputs.get(role, {}).values()
            for path in folder.glob("[!.]*.csv")
        ]

    def run(
        self,
        name: str,
        params: dict[str, Any] | None = None,
        metrics: dict[str, Any] | None = None,
        *,
        version: Any = None,
        series: dict[str, list[float]] | None = None,
        tags: dict[str, Any] | None = None,
        artifacts: tuple[Path, ...] = (),
    ) -> Run:
        """Describe one MLflow run. Runs that agree in name, params and `version` are one run."""
        step = _STEP_OF_RULE.get(self.rule, self.rule)
        params = params or {}
        labels = {key: params[key] for key in ("dataset", "method", "sample_size") if key in params}
        return {
            "key": digest(step, name, params, self.identity if version is None else version),
            "name": name,
            "params": params,
            "metrics": metrics or {},
            "series": series or {},
            "tags": {"step": step, "code": self.code, **labels, **(tags or {})},
            "artifacts": [path.relative_to(self.root).as_posix() for path in artifacts],
        }


class Journal:
    """Pieces of work that jobs of one identity have finished, kept through kills and changes.

    A job that already finished once and is run again was forced, and so starts afresh.
    """

    def __init__(self, job: Job) -> None:
        self._path = job.folder.parent / "journal.jsonl"
        self._finished = job.folder / "finished"
        self.entries: dict[str, Any] = {}
        self.computed = 0
        if self._finished.exists():
            self._path.unlink(missing_ok=True)
            self._finished.unlink()
        if self._path.exists():
            for line in self._path.read_bytes().splitlines():
                try:
                    key, value = json.loads(line)
                except ValueError:
                    continue  # Cut short by a kill or a full disk, so it is computed again.
                self.entries[key] = value

    def get(self, coordinates: Any, compute: Callable[[], Any]) -> Any:
        key = digest(coordinates)
        if key not in self.entries:
            line = json.dumps([key, compute()], default=lambda item: item.tolist())
            with self._path.open("a", encoding="utf-8") as stream:
                stream.write(f"\n{line}")
            self.entries[key] = json.loads(line)[1]
            self.computed += 1
        return self.entries[key]
