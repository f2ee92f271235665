from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator

from ueml.data.encoding import Encoder
from ueml.data.sources import load_table
from ueml.deploy.classifier import load_classifier, save_classifier
from ueml.deploy.model import Model
from ueml.errors import UserError
from ueml.experiment.fitting import fit_method
from ueml.experiment.methods import METHODS, Method
from ueml.experiment.training import training_rows


def with_arguments(name, **arguments):
    return replace(METHODS[name], arguments=arguments)


# Every linear method is saved as its coefficients, so one stands for them all.
SAVED = {
    "iid": METHODS["iid"],
    "markov_kernel": METHODS["markov_kernel"],
    "markov, rbf": with_arguments("markov", kernel="rbf"),
    "svm": METHODS["svm"],
    "random_forest": with_arguments("random_forest", n_estimators=3),
    "adaboost": with_arguments("adaboost", n_estimators=3),
    "boosted": Method("sklearn.ensemble.HistGradientBoostingClassifier", arguments={"max_iter": 2}),
    "neighbours": Method("sklearn.neighbors.KNeighborsClassifier"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_method_scores_the_same_once_saved_and_loaded(tmp_path, name):
    table = load_table({"name": "breast_cancer"})
    rows = np.arange(len(table))
    encoder = Encoder.fit(table, rows)
    training = training_rows(table, rows, encoder, None)
    scorer = fit_method(SAVED[name], training, 60, seed=0, calibrate=True).scorer
    Model(table.schema, encoder, scorer, 0.5, {}).write(tmp_path)
    loaded = Model.read(tmp_path)
    X = loaded.encoder.transform(table, rows)
    np.testing.assert_array_equal(loaded.scorer.log_odds(X), scorer.log_odds(training.X))


def test_another_type_loads_only_once_it_is_trusted(tmp_path, monkeypatch):
    save_classifier(BaseEstimator(), tmp_path / "c")
    with pytest.raises(UserError, match=r"UEML_TRUSTED_TYPES=sklearn\.base\.BaseEstimator"):
        load_classifier(tmp_path / "c")
    monkeypatch.setenv("UEML_TRUSTED_TYPES", "sklearn.base.BaseEstimator")
    assert type(load_classifier(tmp_path / "c")) is BaseEstimator


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "classifier.skops").write_bytes(b"PK")
    with pytest.raises(UserError, match=r"Cannot read .*classifier\.skops"):
        load_classifier(tmp_path / "classifier.skops")
