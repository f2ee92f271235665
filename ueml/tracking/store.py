"""Where the MLflow store is, and what can be learnt of it without the cost of importing MLflow."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from ueml.files import read_json, write_json
from ueml.fingerprint import digest

_SQLITE = "sqlite:///"


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}mlflow.db"


def sqlite_path() -> Path | None:
    uri = tracking_uri()
    return Path(uri.removeprefix(_SQLITE).partition("?")[0]) if uri.startswith(_SQLITE) else None


def mark_synced(root: Path, current: list[str]) -> None:
    write_json(_stamp(root), _state(root, current))


def mark_behind(root: Path) -> None:
    _stamp(root).unlink(missing_ok=True)


def is_synced(root: Path, current: list[str]) -> bool:
    """Whether the store is as the last complete pass left it. A server is always asked again."""
    try:
        return sqlite_path() is not None and read_json(_stamp(root)) == _state(root, current)
    except (OSError, ValueError, sqlite3.Error):
        return False


def _stamp(root: Path) -> Path:
    return root / "steps" / "tracked.json"


def _state(root: Path, current: list[str]) -> str:
    runs = None
    if path := sqlite_path():
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            runs = database.execute(
                "SELECT count(*), e.artifact_location FROM runs JOIN experiments e"
                " USING (experiment_id) WHERE e.name = ? AND e.lifecycle_stage = 'active'",
                [root.name],
            ).fetchone()
    return digest(
        path and path.resolve(), root.resolve(), sorted(current), runs, Path("mlruns").exists()
    )


def follow_move(path: Path, experiment_id: str, location: str) -> None:
    """Point an experiment's artifacts at `mlruns/` here, if they were in a folder that has moved.

    MLflow stores absolute paths, and its API cannot change them.
    """
    here = (Path("mlruns") / experiment_id).absolute()
    old = Path(location)
    if old == here or old.parts[-2:] != here.parts[-2:] or not old.is_absolute():
        return
    if old.exists() and not here.exists():
        return  # A store that several folders share, whose artifacts are in another one.
    with closing(sqlite3.connect(path, timeout=30)) as database, database:
        for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
            database.execute(
                f"UPDATE {table} SET {column} = replace({column}, ?, ?) WHERE experiment_id = ?",
                [location, str(here), experiment_id],
            )
