import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

TARGET = 'Left "us" <script>'


def test_every_step_is_tracked_and_smote_before_the_split_is_labelled_leaky(fresh):
    leaky = {"name": "early", "path": "table.csv", "target": "y", "smote": "before_split"}
    fresh.run(
        datasets=["breast_cancer", leaky],
        methods=["iid", "adaboost"],
        params={"adaboost": {"n_estimators": 3}},
        smote="after_split",
        studies=["comparison", "bagging"],
        bagging={"grids": [{"n": [200], "p": [20], "c": [0.6]}], "repeats": 3},
    )
    steps = {run.data.tags["step"] for run in fresh.runs()}
    assert steps == {"download", "split", "smote", "fit", "test", "bagging", "report"}
    (smote,) = fresh.runs(step="smote", dataset="breast_cancer")
    counts = smote.data.metrics
    assert (counts["positives_before"], counts["positives_after"]) == (159, 268)
    (download,) = fresh.runs(step="download", dataset="early")
    assert len(download.data.params["sha256"]) == 64
    scores = fresh.scores()
    (fit,) = fresh.runs(dataset="early", step="fit", method="iid", sample_size=40)
    errors = scores.query("dataset == 'early' and method == 'iid'").error
    assert fit.data.metrics["error"] == pytest.approx(errors.mean())
    assert (fit.data.tags["leaky"], fit.data.tags["version.numpy"]) == ("true", np.__version__)
    for name in ("scores", "summary", "tests"):
        table = pd.read_csv(fresh.results / f"{name}.csv")
        assert (table.leaky == (table.dataset == "early")).all()
    assert "Every result on early is leaky" in (fresh.results / "report.html").read_text()

    point = pd.read_csv(fresh.results / "bagging.csv")
    grid = {"n": [200], "p": [20], "c": [0.6, 0.8]}
    fresh.run("--until", "bagging", bagging={"grids": [grid], "repeats": 3})
    logs = [path.read_text() for path in fresh.results.glob("steps/bagging/*/*/*/log.txt")]
    assert ["Computed 1 points" in log for log in logs] == [True, True]
    assert point.delta.tolist() == [6]


def test_a_users_file_becomes_a_verdict_and_a_model(fresh):
    rng = np.random.default_rng(0)
    x, plan = rng.standard_normal(600).round(4), rng.choice(["基本", "=pro"], 600)
    y = 1.5 * x + (plan == "基本") + rng.logistic(size=600) > 2
    table = pd.DataFrame({"id": range(1, 601), "=SUM($a^$)": x, "plan": plan})
    table[TARGET] = np.where(y, "gone", "stayed")
    table.to_csv(fresh.folder / "My churn.csv", sep=";", decimal=",", index=False)
    fresh.settings = {}
    given = ["data=My churn.csv", f"target={TARGET.lower()}", "methods=iid,full", "splits=3"]
    assert "My churn: use full" in fresh.run("--config", *given)
    results = fresh.folder / "results" / "My churn"
    page = (results / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "plan = " in page
    assert list(pd.read_csv(results / "tables/My churn_left_out.csv").Column) == ["id"]
    assert "'=SUM($a^$)" in set(pd.read_csv(results / "tables/My churn_coefficients.csv").Input)
    assert (results / "figures/learning_curves.pdf").exists()
    assert "model My churn" in fresh.run("--dry-run", "--forcerun", "fit", "--config", *given)

    command = [sys.executable, "-c", "from ueml.cli import main; main()", "predict"]
    command += [results / "models/My churn", "My churn.csv", "-o", "out.csv"]
    subprocess.run(command, cwd=fresh.folder, check=True)
    out = pd.read_csv(fresh.folder / "out.csv")
    X = np.column_stack([(x - x.mean()) / x.std(), plan == "基本", plan == "=pro"])
    expected = LogisticRegression(tol=1e-10).fit(X, y).predict_proba(X)[:, 1]
    np.testing.assert_allclose(out.probability, expected, atol=1e-4)
    assert ((out.prediction == "gone") == (expected >= y.mean())).all()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["data=tabel.csv", "target=y"], "Did you mean 'table.csv'"),
        (["data=table.csv", "target=yy"], "Did you mean 'y'"),
        (["params={markov: {n_round: 3}}"], "Did you mean 'n_rounds'"),
    ],
)
def test_bad_input_stops_before_any_fit(given, message, fresh):
    fresh.settings = {}
    assert message in fresh.run("--config", *given, fails=True)
    assert not list(fresh.folder.rglob("journal.jsonl"))
