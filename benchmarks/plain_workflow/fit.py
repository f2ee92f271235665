"""One fit of the plain workflow."""

from pathlib import Path

import mlflow
import numpy as np
from sklearn.linear_model import LogisticRegression

job = globals()["snakemake"]
X, y, X_test, y_test = np.load(job.input[0]).values()
seed = int(job.wildcards.repeat)
if job.wildcards.method == "markov":
    from ueml import MarkovLogisticRegression

    model = MarkovLogisticRegression(calibrate=False, random_state=seed).fit(X, y)
else:
    rows = np.random.default_rng(seed).choice(len(y), 500, replace=False)
    model = LogisticRegression().fit(X[rows], y[rows])
error = 1 - model.score(X_test, y_test)
with mlflow.start_run():
    mlflow.log_params(dict(job.wildcards))
    mlflow.log_metric("error", error)
Path(job.output[0]).write_text(str(error))
