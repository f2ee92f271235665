import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ueml.data.encoding import Encoder
from ueml.data.smote import plan_smote
from ueml.errors import UserError
from ueml.experiment.fitting import check_method, fit_method
from ueml.experiment.grid import equal_budget, sizes_for
from ueml.experiment.methods import MARKOV_ROUNDS, METHODS, Method
from ueml.experiment.scores import evaluate
from ueml.experiment.training import Training, training_rows


@pytest.fixture(scope="module")
def trainings(make_table):
    """A table with 10% positives, without and with SMOTE's rows."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((6000, 3))
    table = make_table(rng.random(6000) < expit(1.5 * X[:, 0] - 2.9), X)
    rows = np.arange(6000)
    encoder = Encoder.fit(table, rows)
    recipes = None, plan_smote(table, rows, encoder, 0)
    return [training_rows(table, rows, encoder, recipe) for recipe in recipes]


@pytest.mark.parametrize("name", METHODS)
def test_every_method_learns_and_is_true_to_the_real_share(name, trainings):
    method, real = METHODS[name], trainings[0]
    rows = 0 if method.rows == "all" else 600
    odds = fit_method(method, trainings[method.smote], rows, 0, True).scorer.log_odds(real.X)
    assert expit(odds).mean() == pytest.approx(real.share, abs=0.05)
    assert evaluate(odds, real.y, real.share)["balanced_error"] < 0.3


def test_a_baseline_gets_the_rows_of_iid(trainings):
    peer = Method("sklearn.linear_model.LogisticRegression", arguments={"tol": 1e-8})
    ours, theirs = (
        fit_method(method, trainings[1], 200, 7, True).scorer.log_odds(trainings[0].X[:50])
        for method in (METHODS["iid"], peer)
    )
    np.testing.assert_allclose(ours, theirs, atol=2e-3)


def test_a_size_past_the_table_is_capped(trainings):
    real = trainings[0]
    fitted = fit_method(METHODS["iid"], real, 10**6, 0, True)
    peer = LogisticRegression(tol=1e-10).fit(real.X.astype(float), real.y)
    assert fitted.rows_fitted == 6000
    np.testing.assert_allclose(fitted.scorer.coef, peer.coef_[0], atol=1e-5)


@pytest.mark.parametrize("name", ["iid", "markov", "markov_weighted", "svm", "adaboost"])
def test_a_very_rare_class_is_always_in_the_sample(name):
    y = (np.arange(20_000) < 20).astype(np.int8)
    X = np.random.default_rng(0).standard_normal((20_000, 2), np.float32) + 3 * y[:, None]
    fitted = fit_method(METHODS[name], Training(X, y, 0.001), 100, 0, True)
    assert expit(fitted.scorer.log_odds(X)).mean() < 0.02


def test_iid_equal_has_the_rows_that_markov_fits(trainings):
    fitted = fit_method(METHODS["markov"], trainings[1], 100, 0, True)
    assert fitted.rows_fitted == equal_budget(100, None, MARKOV_ROUNDS)


def test_automatic_sizes_follow_the_table():
    assert sizes_for(METHODS["iid"], "auto", 500) == [25, 50, 100]
    assert sizes_for(METHODS["iid"], "auto", 10**6) == [500, 2_000, 8_000, 30_000]
    assert sizes_for(METHODS["svm"], "auto", 10**6) == [500]


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (Method("sklearn.svm.SVX"), "cannot import sklearn.svm.SVX"),
        (Method("os.getcwd"), "not an estimator class"),
        (Method("sklearn.svm.SVC", arguments={"kernal": "rbf"}), "Did you mean 'kernel'"),
    ],
)
def test_a_bad_method_is_named(method, message):
    with pytest.raises(UserError, match=message):
        check_method("mine", method)
