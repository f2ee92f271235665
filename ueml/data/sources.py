"""From a data set's settings to its table, whether it is the catalogue's or the user's."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ueml.data.build import build_table
from ueml.data.catalogue import CATALOGUE, Entry
from ueml.data.cells import Cells
from ueml.data.curated import READERS, Curated
from ueml.data.sheet import Sheet, read_sheet
from ueml.data.table import Table
from ueml.errors import UserError, suggest


def load_table(spec: dict[str, Any]) -> Table:
    """Read the data set that `spec` describes.

    Its keys are `name`; `source` (a catalogue name, if not `name`) or `path` and `target`; and
    optionally `positive`, `drop`, `group` and `time`.
    """
    if spec.get("path") is None:
        data = _read_curated(spec)
        columns = data.inputs | {data.target: np.array(data.labels)[data.is_positive.astype(int)]}
        sheet = Sheet(spec["name"], {name: Cells([pa.array(c)]) for name, c in columns.items()})
        positive = data.labels[1] if spec.get("positive") is None else spec["positive"]
        table = build_table(sheet, spec | {"target": data.target, "positive": positive}, True)
        table.schema.standardise = data.standardise
        return table
    if spec.get("target") is None:
        raise UserError(f"{spec['path']} needs a `target`: the column that holds the labels.")
    target = str(spec["target"])
    verbatim = [target] if spec.get("group") is None else [target, str(spec["group"])]
    names = [] if target.lower() == "last" else [target]
    return build_table(read_sheet(Path(spec["path"]).expanduser(), names, verbatim), spec)


def checksums(spec: dict[str, Any]) -> dict[str, str]:
    """Return the sha256 of each file that `load_table` reads, or of an embedded set's values."""
    if spec.get("path") is not None:
        path = Path(spec["path"]).expanduser()
        with path.open("rb") as stream:
            return {path.name: hashlib.file_digest(stream, "sha256").hexdigest()}
    source, entry = _entry(spec)
    if entry.files:
        return entry.checksums
    data = _read_curated(spec)
    values = np.array([*data.inputs.values(), data.is_positive])
    return {source: hashlib.sha256(values.tobytes()).hexdigest()}


def _entry(spec: dict[str, Any]) -> tuple[str, Entry]:
    source = spec.get("source") or spec["name"]
    if source not in CATALOGUE:
        raise UserError(
            f"The catalogue has no data set {source!r}.{suggest(source, CATALOGUE)} "
            "For your own table, give `path` and `target`."
        )
    return source, CATALOGUE[source]


def _read_curated(spec: dict[str, Any]) -> Curated:
    source, entry = _entry(spec)
    if not entry.files:
        return READERS[source]()
    # Here, so that embedded and local data do not wait for the HTTP libraries.
    from ueml.data.download import fetch

    return READERS[source](*map(fetch, entry.files))
