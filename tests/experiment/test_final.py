import numpy as np
import pytest
from scipy.special import expit

from ueml.data.split import make_splits
from ueml.experiment.final import fit_final
from ueml.experiment.methods import resolve_method
from ueml.experiment.scores import evaluate


@pytest.mark.parametrize(("name", "params"), [("svm", {}), ("random_forest", {"n_estimators": 30})])
def test_a_flexible_model_on_smote_rows_is_true_to_a_rare_class(name, params, make_table):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((7000, 6))
    y = rng.random(7000) < expit(2 * X[:, 0] * X[:, 1] - 4.2)
    table, new = make_table(y[:2000], X[:2000]), make_table(y[2000:], X[2000:])
    splits = make_splits(table, np.arange(2000), 0.25, range(4))
    method = resolve_method({"like": name, "params": params})
    encoder, fitted = fit_final(table, method, 500, True, splits)
    odds = fitted.scorer.log_odds(encoder.transform(new, np.arange(5000)))
    assert expit(odds).mean() == pytest.approx(table.y.mean(), rel=0.2)
    assert evaluate(odds, new.y, table.y.mean())["balanced_error"] < 0.3
