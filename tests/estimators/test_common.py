"""What every estimator promises."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import ueml

# The samples are small, so that even scikit-learn's little tables go through the rounds.
ESTIMATORS = {
    "markov": ueml.MarkovLogisticRegression(60),
    "markov rbf": ueml.MarkovLogisticRegression(60, kernel="rbf"),
    "markov_weighted": ueml.SubsampledLogisticRegression(sample_size=30),
    "markov_weighted rbf": ueml.SubsampledLogisticRegression(sample_size=30, kernel="rbf"),
    "osmac": ueml.SubsampledLogisticRegression("osmac", sample_size=30),
    "lcc": ueml.SubsampledLogisticRegression("lcc", sample_size=30),
    "uniform": ueml.SubsampledLogisticRegression("uniform", sample_size=90),
    "refined": ueml.RefinedLogisticRegression(),
    "bagged": ueml.BaggedLogisticRegression(3),
    "lm": ueml.LeastSquaresLogisticRegression(),
    "gauss-newton": ueml.LeastSquaresLogisticRegression("gauss-newton"),
}


@pytest.fixture(params=ESTIMATORS)
def estimator(request):
    model = clone(ESTIMATORS[request.param])
    return model.set_params(random_state=0) if hasattr(model, "random_state") else model


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 3))
    return X, (rng.logistic(size=400) < X @ [3, -2, 0]).astype(int)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_passes_the_checks_of_scikit_learn(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 45


def test_a_grid_search_over_a_pipeline_scores_like_scikit_learn(estimator, table):
    X, y = table
    name, values = ("C", [1.0, 10.0]) if hasattr(estimator, "C") else ("margin", [0.0, 0.1])
    pipeline = Pipeline([("scale", StandardScaler()), ("fit", estimator)])
    search = GridSearchCV(pipeline, {f"fit__{name}": values}, cv=2, error_score="raise")
    search.fit(X * 1e4 + 7, y)
    assert search.best_score_ > cross_val_score(LogisticRegression(), X, y, cv=2).mean() - 0.06


@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_a_data_frame_with_text_labels_gives_the_fit_of_its_numbers(estimator, table, dtype):
    X, y = table
    frame, words = pd.DataFrame(X, columns=["a", "b", "c"]), np.array(["no", "yes"])
    plain = clone(estimator).fit(X, y)
    estimator.fit(frame, pd.Series(words[y], dtype=dtype))
    assert list(estimator.feature_names_in_) == ["a", "b", "c"]
    assert list(estimator.predict(frame)) == list(words[plain.predict(X)])
    np.testing.assert_allclose(estimator.predict_proba(frame), plain.predict_proba(X), atol=1e-8)
    with pytest.raises(ValueError, match="same order"):
        estimator.predict(frame[["b", "a", "c"]])


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_value_that_is_not_finite_is_named(estimator, table, value, word):
    X, y = table
    spoilt = X.copy()
    spoilt[::3, 1] = value
    with pytest.raises(ValueError, match=word):
        estimator.fit(spoilt, y)
    with pytest.raises(ValueError, match=word):
        estimator.fit(X, y).predict(spoilt)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([1], "only one class, 1"),
        (["a"], "only one class, 'a'"),
        ([0, 1, 2], "3 classes"),
        (["a", "b", "c"], "3 classes"),
        ([0, 1, np.nan], "NaN"),
        (["a", "b", None], "missing"),
    ],
)
def test_anything_but_two_labels_is_refused(estimator, table, labels, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(table[0], np.resize(np.array(labels), 400))


COUNT_COMPILATIONS = """
import numpy as np
from ueml.sampling import uemc
from ueml.solvers import sweeps

assert uemc.acceptance(0.0, 1.0, False, False, 1.2) == 1
assert sweeps.sum_squares(np.ones((2, 1)), np.zeros(1), np.ones(2)) == 2
print(uemc.__file__)
print(sum(len(kernel.stats.cache_misses) for kernel in (uemc.acceptance, sweeps.sum_squares)))
"""


def compilations(install):
    home = {"HOME": str(install / "home"), "XDG_CACHE_HOME": str(install / "home")}
    env = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA_")} | home
    command = [sys.executable, "-c", COUNT_COMPILATIONS]
    run = subprocess.run(command, cwd=install, env=env, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    source, count = run.stdout.splitlines()
    assert Path(source).is_relative_to(install.resolve())
    return int(count)


@pytest.fixture
def install(tmp_path):
    package = Path(ueml.__file__).parent
    shutil.copytree(package, tmp_path / "ueml", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def test_a_second_process_compiles_nothing(install):
    assert [compilations(install), compilations(install)] == [2, 0]


def test_an_install_with_nowhere_to_write_still_works(install):
    # Permissions do not stop root, but a file where a folder is needed stops everyone.
    for path in ("home", "ueml/sampling/__pycache__", "ueml/solvers/__pycache__"):
        (install / path).touch()
    assert compilations(install) == 2
    assert not list(install.rglob("*.nbi"))
