import csv
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from ueml.data.encoding import Encoder
from ueml.data.sources import load_table
from ueml.deploy.predict import predict_file
from ueml.deploy.save import save_model
from ueml.errors import UserError
from ueml.experiment.scorer import ClassifierScorer, LinearScorer

ODD = "<b>=SUM($x) 'ä\""


def customers(n=200, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": np.arange(n),
            "age": rng.integers(18, 80, n),
            ODD: rng.normal(3000, 900, n).round(2),
            "plan": rng.choice(["01", "02", "gold"], n),
            "active": rng.random(n) < 0.5,
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
        }
    )
    odds = (frame["age"] - 62) / 15 + (frame["plan"] == "01")
    return frame.assign(Churn=np.where(odds + rng.logistic(size=n) > 0, "Yes", "No"))


def train(folder, frame, classifier=None, target="Churn", **writing):
    frame.to_csv(folder / "train.csv", index=False, **writing)
    table = load_table({"name": "t", "path": folder / "train.csv", "target": target})
    rows = np.arange(len(table))
    encoder = Encoder.fit(table, rows)
    X = encoder.transform(table, rows)
    if classifier is None:
        fit = LogisticRegression(tol=1e-9, max_iter=999).fit(X.astype(float), table.y)
        scorer = LinearScorer(fit.coef_[0], fit.intercept_[0])
    else:
        scorer = ClassifierScorer(classifier.fit(X, table.y), 0.25)
    save_model(folder / "model", table.schema, encoder, scorer, 0.4, {"method": "full"})
    return folder / "model", 1 / (1 + np.exp(-scorer.log_odds(X)))


def predict(model, folder, frame, **writing):
    frame.to_csv(folder / "new.csv", index=False, **writing)
    assert predict_file(model, folder / "new.csv", folder / "out.csv") == len(frame)
    return pd.read_csv(folder / "out.csv")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A model that was moved after saving, and its probabilities on the training rows."""
    folder = tmp_path_factory.mktemp("trained")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        model, expected = train(folder, customers())
    assert sorted(path.name for path in folder.iterdir()) == ["model", "train.csv"]
    return Path(shutil.move(model, folder / "moved [1]")), expected


def test_matches_a_scikit_learn_pipeline_on_new_rows(tmp_path):
    old, new = (customers(seed=s)[["age", ODD, "plan", "Churn"]] for s in (0, 1))
    new.loc[0, "plan"] = "unseen"
    encoding = make_column_transformer(
        (StandardScaler(), ["age", ODD]), (OneHotEncoder(handle_unknown="ignore"), ["plan"])
    )
    oracle = make_pipeline(encoding, LogisticRegression(tol=1e-9)).fit(old, old["Churn"])
    expected = oracle.predict_proba(new)[:, 1]
    result = predict(train(tmp_path, old)[0], tmp_path, new)
    np.testing.assert_allclose(result["probability"], expected, atol=1e-5)
    assert result["prediction"].tolist() == np.where(expected >= 0.4, "Yes", "No").tolist()


@pytest.mark.parametrize("rows", [1, 2, 200])
@pytest.mark.parametrize(
    ("change", "writing"),
    [
        (lambda frame: frame.iloc[:, ::-1].assign(extra="x"), {}),
        (lambda frame: frame.rename(columns=str.upper), {"sep": ";", "decimal": ","}),
        (lambda frame: frame.assign(plan=frame["plan"].str.upper()), {"date_format": "%d %b %Y"}),
        (lambda frame: frame, {"header": False}),
        (lambda frame: frame.drop(columns="Churn"), {"header": False}),
    ],
)
def test_spelling_and_length_of_the_file_change_nothing(trained, tmp_path, change, writing, rows):
    result = predict(trained[0], tmp_path, change(customers()[:rows]), **writing)
    np.testing.assert_allclose(result["probability"], trained[1][:rows], atol=1e-6)


def test_ambiguous_cells_follow_the_training_file(tmp_path):
    frame = customers().assign(age=lambda frame: frame["age"] / 8)
    german = {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y"}
    frame.loc[0, ["age", ODD, "joined"]] = 4.125, 3000, pd.Timestamp("2021-02-01")
    model, expected = train(tmp_path, frame, **german)
    (tmp_path / "new.csv").write_text(
        f"0;4,125;3.000;{frame['plan'][0]};{frame['active'][0]};01/02/2021"
    )
    predict_file(model, tmp_path / "new.csv", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["probability"][0] == pytest.approx(
        expected[0], abs=1e-6
    )


def test_one_input_beside_row_numbers(tmp_path):
    frame = customers()[["age", "Churn"]]
    model, expected = train(tmp_path, frame)
    result = predict(model, tmp_path, frame[["age"]].reset_index(names=""))
    np.testing.assert_allclose(result["probability"], expected, atol=1e-6)


def test_a_row_of_missing_cells_keeps_its_place(trained, tmp_path):
    result = predict(trained[0], tmp_path, customers().reindex([0, -1, 1]))
    np.testing.assert_allclose(result["probability"][[0, 2]], trained[1][:2], atol=1e-6)


def awkward_rows():
    frame = customers(6, seed=2).iloc[:, ::-1].assign(extra=1.5)
    frame["joined"] = frame["joined"].astype(str).where(frame.index != 1)
    frame["age"] = frame["age"].where(frame.index != 2)
    frame[ODD] = frame[ODD].astype(int)
    # Codes that pandas reads as numbers, one missing and one unseen.
    return frame.assign(plan=[1, 2, None, 7, 1, 2])


def test_pyfunc_agrees_with_predict(trained, tmp_path):
    import mlflow.pyfunc

    frame = awkward_rows().set_axis(list("abcdef"))
    expected = predict(trained[0], tmp_path, frame).set_axis(frame.index)
    model = mlflow.pyfunc.load_model(trained[0])
    assert model.metadata.get_input_schema().input_names() == list(customers())[1:-1]
    typed = frame.assign(joined=pd.to_datetime(frame["joined"])).convert_dtypes()
    for rows in (frame, typed, frame.astype(object).fillna("?"), frame[2:3], frame[:0]):
        for each in (model, model.get_raw_model()):
            pd.testing.assert_frame_equal(
                each.predict(rows), expected.loc[rows.index], check_dtype=False
            )
    with pytest.raises(mlflow.MlflowException, match=r"missing inputs \['age'\]"):
        model.predict(frame.drop(columns="age"))


def test_the_server_agrees_with_predict(trained, tmp_path):
    frame = awkward_rows()
    expected = predict(trained[0], tmp_path, frame)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    model = shutil.copytree(trained[0], tmp_path / "model")
    command = ["models", "serve", "-m", model, "--env-manager", "local", "-p", str(port)]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    server = subprocess.Popen(
        [sys.executable, "-m", "mlflow", *command, "--host", "127.0.0.1"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        start_new_session=True,
    )
    url = f"http://127.0.0.1:{port}/invocations"
    try:
        for _ in range(600):
            assert server.poll() is None
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        records = json.loads(frame.to_json(orient="records"))
        for request in (
            {"json": {"dataframe_records": records}},
            {"json": {"dataframe_split": json.loads(frame.to_json(orient="split"))}},
            {"data": frame.to_csv().encode(), "headers": {"Content-Type": "text/csv"}},
        ):
            answer = requests.post(url, timeout=60, **request).json()
            pd.testing.assert_frame_equal(pd.DataFrame(answer["predictions"]), expected)
        wrong = requests.post(url, json={"dataframe_records": [records[0] | {"age": "old"}]})
        assert wrong.status_code == 400
        assert "column 'age'" in wrong.json()["message"]
        del records[0]["age"]
        short = requests.post(url, json={"dataframe_records": records[:1]})
        assert short.status_code == 400
        assert "missing inputs ['age']" in short.json()["message"]
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()


@pytest.mark.parametrize(
    ("labels", "written", "served"),
    [
        (("0", "1"), {"0", "1"}, {0, 1}),
        (("=A1", "007"), {"'=A1", "007"}, {"=A1", "007"}),
        (('a, "b"', "да"), {'a, "b"', "да"}, {'a, "b"', "да"}),
    ],
)
def test_labels_come_back_as_the_user_wrote_them(tmp_path, labels, written, served):
    import mlflow.pyfunc

    frame = customers().replace({"Churn": dict(zip(("No", "Yes"), labels, strict=True))})
    model, _ = train(tmp_path, frame)
    predict(model, tmp_path, frame)
    with (tmp_path / "out.csv").open() as stream:
        assert {row["prediction"] for row in csv.DictReader(stream)} == written
    assert set(mlflow.pyfunc.load_model(model).predict(frame)["prediction"]) == served


def test_a_forest_is_saved_without_pickle_over_an_earlier_model(tmp_path):
    train(tmp_path, customers(), target="last", header=False)
    forest = RandomForestClassifier(5, random_state=0)
    model, expected = train(tmp_path, customers(), forest, target="last", header=False)
    result = predict(model, tmp_path, customers(), header=False)
    np.testing.assert_allclose(result["probability"], expected)
    assert {path.suffix for path in model.rglob("*")} == {"", ".json", ".skops", ".txt", ".yaml"}


@pytest.mark.parametrize(
    ("change", "writing", "message"),
    [
        (lambda frame: frame.rename(columns={"age": "ages"}), {}, "lacks 'age'.*'ages'"),
        (lambda frame: frame.add_prefix("new "), {}, "lacks 'age'"),
        (lambda frame: frame.assign(age="old"), {}, "column 'age'.*not a number.*'old'"),
        (lambda frame: frame.assign(joined="01/02/2021"), {}, "'joined'.*YYYY-MM-DD"),
        (lambda frame: frame.iloc[:, :3], {"header": False}, "no header and 3 columns"),
    ],
)
def test_rows_that_cannot_be_scored_are_named(trained, tmp_path, change, writing, message):
    with pytest.raises(UserError, match=message):
        predict(trained[0], tmp_path, change(customers()), **writing)
    assert not (tmp_path / "out.csv").exists()


def test_wrong_paths_and_formats_are_refused(trained, tmp_path):
    file, out = tmp_path / "new.csv", tmp_path / "out.csv"
    customers().to_csv(file)
    out.symlink_to(file)
    with pytest.raises(UserError, match="is the input file"):
        predict_file(trained[0], file, out)
    with pytest.raises(UserError, match="Name a folder that ueml saved"):
        predict_file(tmp_path, file, tmp_path / "o.csv")
    newer = shutil.copytree(trained[0], tmp_path / "newer")
    (newer / "data/ueml/model.json").write_text('{"format": 99}')
    with pytest.raises(UserError, match="format 99"):
        predict_file(newer, file, tmp_path / "o.csv")


def test_predict_does_not_import_mlflow():
    code = "import sys, ueml.deploy.predict; sys.exit('mlflow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
