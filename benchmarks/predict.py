"""Scoring raw rows with a saved model, against pandas and a scikit-learn pipeline.

Run as python benchmarks/predict.py [ROWS]. Both sides hold a logistic regression on the same
encoding of 16 number columns, one with gaps, and 4 categories.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from timing import best_times, duration, print_table

from ueml.data.encoding import Encoder
from ueml.data.sources import load_table
from ueml.deploy.save import save_model
from ueml.experiment.scorer import LinearScorer

NUMBERS = [f"x{j}" for j in range(16)]
CATEGORIES = {"plan": 3, "channel": 5, "region": 12, "product": 40}

PIPELINE = """
import pickle, numpy as np, pandas as pd
pipeline = pickle.load(open("pipeline.pkl", "rb"))
p = pipeline.predict_proba(pd.read_csv("new.csv"))[:, 1]
result = pd.DataFrame({"prediction": np.where(p >= 0.5, "Yes", "No"), "probability": p})
result.to_csv("pipeline.csv", index=False)
"""
PYFUNC = """
import mlflow.pyfunc, pandas as pd
model = mlflow.pyfunc.load_model("model")
model.predict(pd.read_csv("new.csv")).to_csv("pyfunc.csv", index=False)
"""


def customers(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    frame = pd.DataFrame(rng.normal(50, 20, (rows, len(NUMBERS))).round(2), columns=NUMBERS)
    frame["x0"] = frame["x0"].mask(rng.random(rows) < 0.05)
    for name, levels in CATEGORIES.items():
        frame[name] = rng.choice([f"{name}-{k}" for k in range(levels)], rows)
    return frame


def train(folder: Path, rng: np.random.Generator) -> Pipeline:
    """Save both models in the folder, and return the pipeline."""
    frame = customers(20_000, rng)
    odds = (frame["x1"] - 70) / 20 + (frame["plan"] == "plan-0") + rng.logistic(size=len(frame))
    frame.assign(Churn=np.where(odds > 0, "Yes", "No")).to_csv(folder / "train.csv", index=False)
    table = load_table({"name": "train", "path": folder / "train.csv", "target": "Churn"})
    rows = np.arange(len(table))
    encoder = Encoder.fit(table, rows)
    fit = LogisticRegression(tol=1e-8).fit(encoder.transform(table, rows).astype(float), table.y)
    scorer = LinearScorer(fit.coef_[0], fit.intercept_[0])
    save_model(folder / "model", table.schema, encoder, scorer, 0.5, {})

    encoding = make_column_transformer(
        (make_pipeline(StandardScaler(), SimpleImputer()), NUMBERS),
        (MissingIndicator(), ["x0"]),
        (OneHotEncoder(handle_unknown="ignore"), list(CATEGORIES)),
    )
    pipeline = make_pipeline(encoding, LogisticRegression(tol=1e-8)).fit(frame, table.y)
    (folder / "pipeline.pkl").write_bytes(pickle.dumps(pipeline))
    return pipeline


def main(folder: Path, rows: int) -> None:
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    import mlflow.pyfunc

    rng = np.random.default_rng(0)
    pipeline, frame = train(folder, rng), customers(rows, rng)
    frame.to_csv(folder / "new.csv", index=False)
    ueml = Path(sys.executable).with_name("ueml")
    commands = {
        "`ueml predict`": [ueml, "predict", "model", "new.csv", "-o", "ueml.csv"],
        "`read_csv`, pyfunc, `to_csv`": [sys.executable, "-c", PYFUNC],
        "`read_csv`, pipeline, `to_csv`": [sys.executable, "-c", PIPELINE],
    }
    run = partial(subprocess.run, cwd=folder, check=True)
    model = mlflow.pyfunc.load_model(folder / "model")
    calls = {
        "pyfunc `predict`": partial(model.predict, frame),
        "pyfunc `get_raw_model().predict`": partial(model.get_raw_model().predict, frame),
        "pipeline `predict_proba`": partial(pipeline.predict_proba, frame),
    }
    for title, contenders in (
        ("file to file, with start-up", {k: partial(run, v) for k, v in commands.items()}),
        ("in memory", calls),
    ):
        times = best_times(contenders, repeats=3, budget=20)
        print_table([f"{rows:,} rows, {title}", "Time"], ((k, duration(times[k])) for k in times))
        print()
    ours, *others = (
        pd.read_csv(folder / f"{name}.csv")["probability"]
        for name in ("ueml", "pyfunc", "pipeline")
    )
    gaps = [(ours - other).abs().max() for other in others]
    print(
        "Largest difference in probability: {:.0e} to pyfunc, {:.0e} to the pipeline.".format(*gaps)
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
