import numpy as np
import pytest
import skops.io
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.datasets import make_circles
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from ueml import MarkovLogisticRegression
from ueml.sampling.uniform import draw_uniform
from ueml.solvers.platt import fit_platt


def table(n=20_000, intercept=0.0, signal=2.0, d=4, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    return X, (rng.logistic(size=n) < signal * X[:, 0] + intercept).astype(np.int8)


def reference(X, y, C=1.0):
    return LogisticRegression(C=C, solver="newton-cholesky", tol=1e-12).fit(X, y)


@pytest.mark.parametrize(("d", "tolerance"), [(4, 1e-6), (150, 1e-3)])
def test_each_round_is_steered_by_the_fit_of_the_sample_before_it(d, tolerance):
    X, y = table(5000, -1.0, d=d)
    model = MarkovLogisticRegression(
        200, pilot_size=300, n_rounds=3, C=0.5, calibrate=False, random_state=7
    ).fit(X, y)
    samples = np.split(model.sample_indices_, [300, 500, 700])
    np.testing.assert_array_equal(samples[0], draw_uniform(y, 300, np.random.default_rng(7)))
    fits = [reference(X[rows], y[rows], 0.5) for rows in samples]
    for fit, chain, rows in zip(fits[:-1], model.chains_, samples[1:], strict=True):
        assert np.bincount(y[rows]).tolist() == [100, 100]
        margins = (2 * y[rows] - 1) * fit.decision_function(X[rows])
        np.testing.assert_allclose(chain.margins, margins, atol=10 * tolerance)
    np.testing.assert_allclose(model.coef_, fits[-1].coef_, atol=tolerance)
    np.testing.assert_allclose(model.intercept_, fits[-1].intercept_, atol=tolerance)
    assert model.n_rows_fitted_ == 900


@pytest.mark.parametrize("calibrate", [False, True])
def test_no_rounds_is_plain_logistic_regression(calibrate):
    X, y = table(300, -1.0)
    model = MarkovLogisticRegression(n_rounds=0, calibrate=calibrate).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), reference(X, y).predict_proba(X), atol=1e-6)


def test_sizes_are_capped_at_the_table():
    model = MarkovLogisticRegression(10**9, pilot_size=10**9, random_state=0).fit(*table(101))
    assert (model.n_rows_fitted_, model.n_rows_read_) == (303, 101)


def test_only_the_rows_counted_as_read_matter():
    X, y = table(200_000)
    asked = []

    class Watched(MarkovLogisticRegression):
        def _score_candidates(self, X, model, read, rows):
            asked.extend(rows)
            return super()._score_candidates(X, model, read, rows)

    first = Watched(random_state=0).fit(X, y)
    read = np.union1d(asked, first.sample_indices_)
    assert first.n_rows_read_ == len(read) < 4000
    holed = np.full_like(X, np.nan)
    holed[read] = X[read]
    second = MarkovLogisticRegression(random_state=0).fit(holed, y)
    np.testing.assert_array_equal(first.coef_, second.coef_)
    holed[asked[0]] = np.nan
    with pytest.raises(ValueError, match=f"NaN in row {asked[0]}"):
        second.fit(holed, y)


def test_calibration_is_platts_fit_on_the_pilot_shifted_to_the_tables_share():
    X, y = table(intercept=-2.5)
    raw = MarkovLogisticRegression(calibrate=False, random_state=0).fit(X, y)
    model = MarkovLogisticRegression(random_state=0).fit(X, y)
    pilot = raw.sample_indices_[:500]
    f, ones = raw.decision_function(X[pilot]), y[pilot].sum()
    t = np.where(y[pilot], (ones + 1) / (ones + 2), 1 / (500 - ones + 2))

    def objective(line):
        z = line[0] * f + line[1]
        return np.sum(np.logaddexp(0, z) - t * z) + (line[0] - 1) ** 2 / 2

    slope, shift = minimize(objective, [1, 0]).x
    expected = slope * f + shift + logit(y.mean()) - logit(t.mean())
    np.testing.assert_allclose(model.decision_function(X[pilot]), expected, atol=1e-4)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.15)
    best = log_loss(y, expit(2 * X[:, 0] - 2.5))
    assert log_loss(y, model.predict_proba(X)) < 1.05 * best < log_loss(y, raw.predict_proba(X))


def test_a_separable_pilot_gives_finite_confident_probabilities():
    X, y = table()
    X[:, 0] = np.where(y, 100, -100) + X[:, 0]
    p = MarkovLogisticRegression(random_state=0).fit(X, y).predict_proba(X)[np.arange(len(y)), y]
    assert 0.98 < p.min() <= p.max() < 0.9999


def test_separation_without_a_penalty_is_reported():
    X, _ = table(300)
    with pytest.warns(ConvergenceWarning, match="separable"):
        MarkovLogisticRegression(C=np.inf, random_state=0).fit(X, X[:, 0] > 0)


def test_calibration_never_reverses_the_ranking():
    X, y = table(500, -1.0)
    slope, intercept, share = fit_platt(-X[:, 0], y)
    assert 0 < slope < 0.05
    assert expit(intercept - slope * X[:, 0]).mean() == pytest.approx(share)


def test_the_default_draws_fill_the_sample_at_one_percent():
    model = MarkovLogisticRegression(random_state=0).fit(*table(intercept=-4.6, signal=0.0))
    assert [np.bincount(chain.labels).tolist() for chain in model.chains_] == [[250, 250]] * 2


@pytest.mark.filterwarnings("ignore:Round 1 drew")
@pytest.mark.parametrize("seed", range(3))
def test_a_pilot_with_two_positives_still_gives_sane_probabilities(seed):
    X, y = table(100_000, -8.9)
    model = MarkovLogisticRegression(200, random_state=seed).fit(X, y)
    assert y[model.sample_indices_[:200]].sum() == 2
    p = model.predict_proba(X)[:, 1]
    assert 1 / 1.5 < p.mean() / y.mean() < 1.5
    assert roc_auc_score(y, p) > 0.88
    assert log_loss(y, p) < log_loss(y, np.full(len(y), y.mean()))


def test_one_positive_in_the_table_never_hangs_the_chain():
    X, y = table(100_000, -50.0)
    y[5] = 1
    with pytest.warns(ConvergenceWarning, match=r"drew \d+ of 50 rows in 1,000,000 draws"):
        model = MarkovLogisticRegression(50, random_state=0).fit(X, y)
    assert expit(model.decision_function(X)).mean() < 1e-4


def test_a_round_with_one_class_keeps_the_previous_fit():
    X, y = table(intercept=-9.0)
    with pytest.warns(ConvergenceWarning, match="kept the previous fit"):
        model = MarkovLogisticRegression(max_draws=5, calibrate=False, random_state=0).fit(X, y)
    pilot = model.sample_indices_[:500]
    np.testing.assert_allclose(model.coef_, reference(X[pilot], y[pilot]).coef_, atol=1e-5)


def test_the_kernel_learns_circles_in_any_units_and_saves_without_pickle():
    X, y = make_circles(4000, noise=0.1, factor=0.4, random_state=0)
    model = MarkovLogisticRegression(random_state=0)
    assert model.fit(X, y).score(X, y) < 0.7
    assert model.set_params(kernel="rbf").fit(X, y).score(X, y) > 0.98
    assert not hasattr(model, "coef_")
    expected = model.predict_proba(X)
    raw = X * [1e4, 1e-3] + [5e5, 0]
    saved = skops.io.dumps(model.fit(raw, y))
    trusted = skops.io.get_untrusted_types(data=saved)
    assert all(name.startswith("ueml.") for name in trusted)
    loaded = skops.io.loads(saved, trusted=trusted)
    np.testing.assert_allclose(loaded.predict_proba(raw), expected, atol=1e-4)


def test_the_raw_chain_beats_iid_rows_on_skin(real_data):
    data = np.loadtxt(real_data / "Skin_NonSkin.txt")
    data = np.random.default_rng(0).permutation(data)
    X, y = (data[:, :3] - data[:160_000, :3].mean(0)) / data[:160_000, :3].std(0), data[:, 3]
    for rounds, expected in ((0, 0.0854), (2, 0.0604)):
        errors = [
            1
            - MarkovLogisticRegression(n_rounds=rounds, calibrate=False, random_state=seed)
            .fit(X[:160_000], y[:160_000])
            .score(X[160_000:180_000], y[160_000:180_000])
            for seed in range(20)
        ]
        assert np.mean(errors) == pytest.approx(expected, abs=0.006)
