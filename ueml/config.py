"""From what the user gave to complete, checked settings in one canonical order."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from ueml.data.catalogue import CATALOGUE
from ueml.errors import UserError, suggest
from ueml.experiment.methods import METHODS
from ueml.schema import coerce, validate

Config = dict[str, Any]

_TABLE_KEYS = ("target", "positive", "drop", "group", "time")
_DATASET_DEFAULTS = ("sample_sizes", "test_share", "duplicates", "smote")
_NEED_COMPARISON = ("ranks", "claims", "chain")


def load_config(given: Config, home: Path) -> Config:
    """Lay `given` over the defaults of the workflow in `home`, and check the result."""
    schema = _read(home / "workflow/schemas/config.schema.yaml")
    config = _read(home / "config/config.yaml")
    if "data" in given:
        config = _merged(config, _read(home / "config/table.yaml"))
        config["experiment"] = _name_after(str(given["data"]))
    config = coerce(_merged(config, given), schema)
    validate(config, schema)
    _adopt_table(config, given)
    for key in ("datasets", "methods"):
        for name, count in Counter(item["name"] for item in config[key]).items():
            if count > 1:
                raise UserError(f"Config: {key} lists {name!r} twice. Remove or rename one.")
    for dataset in config["datasets"]:
        _complete_dataset(dataset, config)
    for method in config["methods"]:
        _complete_method(method, config)
    _check_names(config)
    config["datasets"].sort(key=lambda dataset: dataset["name"])
    order = [*METHODS, None]
    config["methods"].sort(key=lambda method: (order.index(method.get("like")), method["name"]))
    for part in (config, *config["datasets"], *config["methods"], *config["bagging"]["grids"]):
        for key, value in part.items():
            if isinstance(value, list) and not any(isinstance(item, dict) for item in value):
                part[key] = sorted(set(value))
    config["bagging"]["grids"].sort(key=lambda grid: sorted(grid.items()))
    return config


def _read(path: Path) -> Config:
    try:
        with path.open("rb") as stream:
            return yaml.safe_load(stream)
    except yaml.YAMLError as error:
        raise UserError(f"Config: mend the YAML of {path}: {error}") from error


def _merged(base: Config, changes: Config) -> Config:
    merged = dict(base)
    for key, value in changes.items():
        both_maps = isinstance(value, dict | None) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value or {}) if both_maps else value
    return merged


def _name_after(path: str) -> str:
    stem = Path(Path(path).name.removesuffix(".gz")).stem
    return re.sub(r"[^\w .-]+", "_", stem)[:100].strip(" .-") or "table"


def _adopt_table(config: Config, given: Config) -> None:
    """Turn `data`, `target` and their companions into the only data set."""
    table = {key: config.pop(key) for key in _TABLE_KEYS if key in config}
    if "data" not in config:
        if table:
            raise UserError(f"Config: {next(iter(table))} describes a table. Add data=FILE.")
        return
    if "datasets" in given:
        raise UserError("Config: give either data or datasets, not both.")
    if "target" not in table:
        raise UserError("Config: name the column to predict: add target=COLUMN.")
    path = config.pop("data")
    config["datasets"] = [{"name": _name_after(path), "path": path, **table}]


def _complete_dataset(dataset: Config, config: Config) -> None:
    name = dataset["name"]
    for key in _DATASET_DEFAULTS:
        dataset.setdefault(key, config[key])
    if "path" in dataset:
        path = Path(dataset["path"]).expanduser()
        if not path.is_file():
            raise UserError(
                f"Data set {name!r}: there is no file {path}. Paths start from {Path.cwd()}."
                + suggest(path.name, (other.name for other in path.parent.glob("*")))
            )
        dataset["path"] = str(path)
    elif (source := str(dataset.get("source", name))) not in CATALOGUE:
        raise UserError(
            f"Config: the catalogue has no data set {source!r}.{suggest(source, CATALOGUE)} "
            f"It has: {', '.join(CATALOGUE)}. For your own table, give path and target."
        )
    ordered = [key for key in ("group", "time") if key in dataset]
    if len(ordered) == 2:
        raise UserError(f"Data set {name!r}: a split follows group or time. Remove one of them.")
    if ordered and dataset["smote"] == "before_split":
        raise UserError(
            f"Data set {name!r}: synthetic rows have no {ordered[0]}. Use smote: after_split."
        )


def _complete_method(method: Config, config: Config) -> None:
    name = method["name"]
    if "estimator" in method:
        if "like" in method or name in METHODS:
            raise UserError(
                f"Config: method {name!r} is built in and also names an estimator. "
                "Give it a name of its own, without `like`."
            )
    elif (like := str(method.setdefault("like", name))) not in METHODS:
        raise UserError(
            f"Config: there is no method {like!r}.{suggest(like, METHODS)} "
            f"Built in are: {', '.join(METHODS)}. For another classifier, give its estimator."
        )
    elif "rows" in method and not METHODS[like].is_handed_rows:
        raise UserError(f"Config: method {name!r} chooses its own rows. Remove its `rows` key.")
    method["params"] = config["params"].get(name, {})
    for key, instead in (("sample_size", "sample_sizes"), ("random_state", "seeds")):
        if key in method["params"]:
            raise UserError(f"Config: the workflow sets params.{name}.{key}. Use {instead}.")


def _check_names(config: Config) -> None:
    methods = {*METHODS, *(method["name"] for method in config["methods"])}
    for key in ("params", "references"):
        for name in config[key]:
            if name not in methods:
                raise UserError(f"Config: {key} names no method {name!r}.{suggest(name, methods)}")
    datasets = {*CATALOGUE, *(dataset["name"] for dataset in config["datasets"])}
    for method in config["methods"]:
        for name in set(method.get("datasets", [])) - datasets:
            raise UserError(
                f"Config: method {method['name']!r} names no data set {name!r}."
                + suggest(name, datasets)
            )
    for name in (dataset["name"] for dataset in config["datasets"]):
        if not any(name in method.get("datasets", [name]) for method in config["methods"]):
            raise UserError(f"Config: no method runs on {name!r}. Add it to a method's datasets.")
    for study in _NEED_COMPARISON:
        if study in config["studies"] and "comparison" not in config["studies"]:
            raise UserError(f"Config: the {study} study needs comparison. Add it to studies.")
