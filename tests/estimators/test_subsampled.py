import pickle
import warnings

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, SkipTestWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from ueml import SubsampledLogisticRegression as Subsampled
from ueml.sampling.uniform import draw_uniform

WEIGHTED = ["markov_weighted", "osmac", "lcc"]
SAMPLERS = [*WEIGHTED, "uniform"]
pytestmark = pytest.mark.filterwarnings("error")


def table(n, d=4, intercept=0.0, signal=1.0, bend=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    odds = X @ np.linspace(-signal, signal, d) + intercept + bend * X[:, 0] ** 2
    return X, (rng.random(n) < expit(odds)).astype(np.int8)


def beta(model):
    return np.append(model.coef_, model.intercept_)


def exact(X, y, C=1.0):
    return LogisticRegression(C=C, solver="newton-cholesky", tol=1e-10).fit(X, y)


def loss(model, X, y):
    odds = model.decision_function(X)
    return np.mean(np.logaddexp(0, odds) - y * odds)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_table_within_the_budget_gets_the_all_rows_fit(sampler):
    X, y = table(500 if sampler == "uniform" else 1500)
    model = Subsampled(sampler, C=0.3).fit(X, y)
    np.testing.assert_allclose(beta(model), beta(exact(X, y, 0.3)), atol=1e-7)
    assert model.n_rows_fitted_ == model.n_rows_read_ == len(y)


@pytest.mark.parametrize("sampler", WEIGHTED)
@pytest.mark.parametrize("n", [1501, 1800])
def test_a_table_just_over_the_budget_is_nearly_the_all_rows_fit(sampler, n):
    X, y = table(n)
    for seed in range(4):
        model = Subsampled(sampler, random_state=seed).fit(X, y)
        np.testing.assert_allclose(beta(model), beta(exact(X, y)), atol=0.2)


@pytest.mark.parametrize("sampler", WEIGHTED)
def test_the_sample_starts_with_the_uniform_pilot_and_keeps_to_the_budget(sampler):
    X, y = table(20_000)
    settings = {"sample_size": 200, "pilot_size": 300, "n_rounds": 3}
    models = [Subsampled(sampler, random_state=seed, **settings).fit(X, y) for seed in range(20)]
    pilot = draw_uniform(y, 300, np.random.default_rng(0))
    np.testing.assert_array_equal(models[0].sample_indices_[:300], pilot)
    assert np.mean([model.n_rows_fitted_ for model in models]) == pytest.approx(900, abs=15)
    if sampler == "markov_weighted":
        assert {len(set(model.sample_indices_)) for model in models} == {900}
    again = Subsampled(sampler, random_state=0, **settings).fit(X, y)
    np.testing.assert_array_equal(beta(again), beta(models[0]))


def test_uniform_is_the_plain_fit_moved_to_the_tables_class_share():
    X, y = table(20_000, intercept=-2)
    model = Subsampled("uniform", random_state=0).fit(X, y)
    rows = model.sample_indices_
    plain = exact(X[rows], y[rows])
    shift = np.log(y.mean() / (1 - y.mean()) * (1 - y[rows].mean()) / y[rows].mean())
    assert len(rows) == model.n_rows_read_ == 500
    np.testing.assert_allclose(beta(model), [*plain.coef_[0], *plain.intercept_ + shift], atol=1e-7)


@pytest.mark.parametrize("sampler", ["markov_weighted", "osmac"])
def test_the_fit_is_the_weighted_fit_of_the_listed_rows_alone(sampler):
    X, y = table(30_000)
    model = Subsampled(sampler, C=np.inf, random_state=0).fit(X, y)
    rows, weights = model.sample_indices_, model.sample_weights_
    design = sm.add_constant(X[rows], prepend=False)
    expected = sm.GLM(y[rows], design, sm.families.Binomial(), var_weights=weights).fit()
    np.testing.assert_allclose(beta(model), expected.params, atol=1e-6)
    assert weights.min() >= 1
    assert weights.sum() == pytest.approx(len(y), rel=0.1)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_rows_read_are_counted_truly_and_do_not_grow_with_the_table(kernel, monkeypatch):
    X, y = table(400_000)
    read = set()

    def gather(X, rows):
        read.update(rows.tolist())
        return X[rows]

    settings = {"kernel": kernel, "sample_size": 100, "random_state": 0}
    with monkeypatch.context() as patch:
        patch.setattr("ueml.estimators.subsampled.gather_rows", gather)
        model = Subsampled(**settings).fit(X, y)
    assert model.n_rows_read_ == len(read) < 2300
    poisoned = np.full_like(X, np.nan)
    poisoned[list(read)] = X[list(read)]
    again = Subsampled(**settings).fit(poisoned, y)
    np.testing.assert_array_equal(again.decision_function(X[:9]), model.decision_function(X[:9]))


@pytest.mark.parametrize("sampler", WEIGHTED)
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_a_bad_cell_among_the_rows_read_is_named(sampler, value, word):
    X, y = table(3000)
    row = np.setdiff1d(np.arange(3000), draw_uniform(y, 500, np.random.default_rng(0)))[7]
    X[row, 2] = value
    with pytest.raises(ValueError, match=f"{word} in row {row}, column 2"):
        Subsampled(sampler, random_state=0).fit(X.astype(np.float32), y)


@pytest.mark.parametrize("sampler", WEIGHTED)
def test_the_estimate_centres_on_the_all_rows_fit_where_the_model_is_wrong(sampler):
    X, y = table(30_000, d=2, intercept=-3, bend=1.0)
    fits = [beta(Subsampled(sampler, random_state=seed).fit(X, y)) for seed in range(30)]
    np.testing.assert_allclose(np.mean(fits, axis=0), beta(exact(X, y)), atol=0.04)


def hard_table(kind):
    if kind == "weak signal":
        return table(40_000, 10, signal=0.1)
    if kind == "rare class":
        return table(40_000, 10, intercept=-5, signal=0.8)
    rng = np.random.default_rng(0)
    X = rng.standard_t(2, size=(40_000, 8))
    odds = np.tanh(X).sum(axis=1) / 2
    if kind == "rare levels":
        shares = np.arange(1, 31) ** -2.0
        levels = rng.choice(30, len(X), p=shares / shares.sum())
        X, odds = np.eye(30)[levels], rng.normal(size=30)[levels]
    return X, rng.random(len(X)) < expit(odds)


@pytest.mark.parametrize("kind", ["weak signal", "rare class", "heavy tails", "rare levels"])
def test_the_chain_closes_half_the_gap_from_as_many_uniform_rows(kind):
    X, y = hard_table(kind)
    best = loss(exact(X, y), X, y)

    def excess(**settings):
        fits = (Subsampled(random_state=seed, **settings).fit(X, y) for seed in range(6))
        return np.mean([loss(model, X, y) for model in fits]) - best

    assert excess() < excess(sampler="uniform", sample_size=1500) / 2


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_probabilities_are_true_to_a_class_of_one_in_a_thousand(sampler):
    X, y = table(100_000, intercept=-7.3, signal=0.6)
    for seed in range(3):
        model = Subsampled(sampler, random_state=seed).fit(X, y)
        assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.35)


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("rare", [0, 1])
def test_a_class_of_one_row_is_in_the_sample(sampler, rare):
    X, _ = table(10_000)
    y = np.where(np.arange(10_000) == 5, rare, 1 - rare)
    model = Subsampled(sampler, random_state=0).fit(X, y)
    assert 5 in model.sample_indices_
    assert model.predict_proba(X)[:, rare].mean() < 0.001


@pytest.mark.parametrize("C", [1e-3, 1.0, np.inf])
def test_raw_constant_and_collinear_columns_cost_nothing(C):
    X, y = table(30_000)
    raw = np.column_stack([X * [0.03, 1, 1e3, 1e6] + [5, 0, 0, 1.7e9], X[:, 1], np.ones(len(X))])
    full = Subsampled(sample_size=len(y), C=C).fit(raw, y)
    assert loss(Subsampled(C=C, random_state=0).fit(raw, y), raw, y) < loss(full, raw, y) + 0.002


def test_more_columns_than_rows_do_not_make_the_fit_overconfident():
    X, y = table(8000, d=800, signal=0.15)
    ours, plain = (
        loss(Subsampled(random_state=0, **settings).fit(X[:6000], y[:6000]), X[6000:], y[6000:])
        for settings in ({"sample_size": 150}, {"sampler": "uniform", "sample_size": 450})
    )
    assert ours < 0.75 * plain


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_separable_rows_are_reported_only_without_a_penalty(sampler):
    X, _ = table(10_000)
    y = X[:, 0] > 0
    assert Subsampled(sampler, random_state=0).fit(X, y).score(X, y) > 0.97
    with pytest.warns(ConvergenceWarning, match="separable"):
        model = Subsampled(sampler, C=np.inf, random_state=0).fit(X, y)
    with pytest.raises(ValueError, match="converged"):
        model.summary()


def test_a_memory_mapped_table_gives_the_same_fit(tmp_path):
    X, y = table(20_000)
    np.save(tmp_path / "X.npy", X)
    for sampler in SAMPLERS:
        mapped = Subsampled(sampler, random_state=0).fit(np.load(tmp_path / "X.npy", "r"), y)
        np.testing.assert_allclose(
            beta(mapped), beta(Subsampled(sampler, random_state=0).fit(X, y))
        )


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_scikit_learns_checks_pass_when_their_small_tables_are_subsampled(sampler):
    with warnings.catch_warnings(action="ignore", category=SkipTestWarning):
        check_estimator(Subsampled(sampler, sample_size=20))


@pytest.mark.parametrize("sampler", WEIGHTED)
def test_the_kernel_form_beats_svc_on_as_many_uniform_rows(sampler):
    X, _ = table(25_000, d=2)
    y = (X**2).sum(axis=1) + np.sin(3 * X[:, 0]) < 1.2
    model = Subsampled(sampler, kernel="rbf", sample_size=200, n_landmarks=60, random_state=0)
    model.fit(X[:20_000], y[:20_000])
    test = X[20_000:], y[20_000:]
    assert model.score(*test) > SVC().fit(X[:600], y[:600]).score(*test)
    uniform = clone(model).set_params(sampler="uniform", sample_size=600)
    assert loss(model, *test) < loss(uniform.fit(X[:20_000], y[:20_000]), *test)
    assert not hasattr(model, "coef_")
    with pytest.raises(ValueError, match="linear"):
        model.summary()


def test_a_kernel_estimates_its_penalty_on_a_table_that_is_fitted_whole():
    X, _ = table(6000, d=2)
    y = (X**2).sum(axis=1) < 1.2
    model = Subsampled(kernel="rbf", random_state=0).fit(X[:400], y[:400])
    fixed = clone(model).set_params(n_rounds=0).fit(X[:400], y[:400])
    assert loss(model, X[400:], y[400:]) < 0.5 * loss(fixed, X[400:], y[400:])


def test_standard_errors_of_the_all_rows_fit_are_the_sandwich():
    X, y = table(1000)
    expected = sm.Logit(y, sm.add_constant(X, prepend=False)).fit(disp=False, cov_type="HC0").bse
    model = pickle.loads(pickle.dumps(Subsampled(C=np.inf).fit(X, y)))
    np.testing.assert_allclose(model.summary()["std_error"], expected, rtol=1e-6)


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("n", [2000, 20_000])
def test_intervals_cover_the_true_coefficients(sampler, n):
    truth = [*np.linspace(-1, 1, 4), -1]
    scores = []
    for seed in range(100):
        model = Subsampled(sampler, sample_size=300, random_state=seed)
        model.fit(*table(n, intercept=-1, seed=1000 + seed))
        scores.append((beta(model) - truth) / model.summary()["std_error"])
    assert 0.92 < np.mean(np.abs(scores) < 1.96) < 0.98
    assert np.std(scores) == pytest.approx(1, abs=0.12)
