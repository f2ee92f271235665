import subprocess
import sys

import pytest
import yaml

from ueml.cli import workflow_home
from ueml.config import load_config
from ueml.errors import UserError
from ueml.plan import Plan

HOME = workflow_home()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my churn.v2.csv").write_text("a,b\n")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sample_size": [100]}, "unknown key 'sample_size'. Did you mean 'sample_sizes'"),
        ({"datasets": [{"name": "x", "pth": "a"}]}, r"'pth' in datasets\[0\]. Did you mean 'path'"),
        ({"datasets": ["hart"]}, "Did you mean 'heart'"),
        ({"datasets": ["skin", "skin"]}, "lists 'skin' twice"),
        ({"methods": ["markow"]}, "Did you mean 'markov'"),
        ({"params": {"markow": {}}}, "params names no method 'markow'"),
        ({"params": {"markov": {"sample_size": 5}}}, "Use sample_sizes"),
        ({"alpha": 5}, "alpha must be between 0 and 1"),
        ({"smote": "after"}, "smote must be one of"),
        ({"experiment": "../up"}, "experiment must be a name"),
        ({"data": "my churn.v3.csv", "target": "b"}, "no file.*Did you mean 'my churn.v2.csv'"),
        ({"data": "my churn.v2.csv"}, "add target=COLUMN"),
        ({"target": "b"}, "Add data=FILE"),
        ({"methods": [{"name": "iid", "datasets": ["randhie"]}]}, "no method runs on"),
        ({"studies": ["ranks"]}, "needs comparison"),
    ],
)
def test_a_mistake_is_named_with_its_mend(given, message):
    with pytest.raises(UserError, match=message):
        load_config(given, HOME)


def test_empty_maps_are_no_mistake():
    assert load_config({"params": None, "bagging": None}, HOME) == load_config({}, HOME)
    assert load_config({"params": {"iid": None}}, HOME)["params"] == {"iid": {}}


def test_command_line_values_get_their_types_back():
    given = {"data": "my churn.v2.csv", "target": 7, "sample_sizes": ["500", "100"], "drop": "b,a"}
    config = load_config(given, HOME)
    (dataset,) = config["datasets"]
    assert config["experiment"] == dataset["name"] == "my churn.v2"
    assert (dataset["target"], dataset["drop"]) == ("7", ["a", "b"])
    assert dataset["sample_sizes"] == [100, 500]


@pytest.mark.parametrize("name", ["paper", "audit"])
def test_the_shipped_configs_plan_nine_data_sets(name):
    given = yaml.safe_load((HOME / "config" / f"{name}.yaml").read_text(encoding="utf-8"))
    jobs = Plan(load_config(given, HOME), HOME).jobs.values()
    assert sum(job.rule == "download" for job in jobs) == 9
    assert len({job.wildcard for job in jobs}) == len(jobs)


def test_planning_and_the_command_line_import_nothing_heavy():
    code = "import sys, ueml.cli, ueml.resources, ueml.session; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "ueml.plan" in loaded
    assert not {"numpy", "sklearn", "mlflow", "numba", "pandas"} & set(loaded)
