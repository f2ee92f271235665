import numpy as np
import statsmodels.api as sm
from scipy.special import expit

from ueml import SubsampledLogisticRegression


def table(n, bend=0.0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 2))
    return X, (rng.random(n) < expit(X @ [1, -1] - 2 + bend * X[:, 0] ** 2)).astype(int)


def one_round(sampler, X, y, seed=0):
    """Return the fit and its pilot's log-odds for every row, by statsmodels."""
    model = SubsampledLogisticRegression(sampler, n_rounds=1, C=np.inf, random_state=seed).fit(X, y)
    pilot, design = model.sample_indices_[:500], sm.add_constant(X, prepend=False)
    odds = design @ sm.Logit(y[pilot], design[pilot]).fit(disp=False).params
    shift = np.log(y.mean() / (1 - y.mean())) - np.log(y[pilot].mean() / (1 - y[pilot].mean()))
    return model, design, odds + shift, shift


def test_osmac_weights_are_the_inverse_of_the_papers_chances():
    X, y = table(40_000)
    model, design, odds, _ = one_round("osmac", X, y)
    rows = model.sample_indices_
    scores = np.abs(y - expit(odds)) * np.linalg.norm(design, axis=1)
    shares = 0.9 * scores / scores.sum() + 0.1 / len(y)
    chances = 500 * shares[rows] / np.delete(shares, rows[:500]).sum()
    piloted = (np.bincount(y[rows[:500]]) / np.bincount(y))[y[rows]]
    expected = 1 / (1 - (1 - piloted) * (1 - chances))
    np.testing.assert_allclose(model.sample_weights_, expected, rtol=1e-4)


def test_osmac_spends_its_budget_when_a_few_rows_hold_most_of_the_score():
    X, y = table(20_000)
    X[:100, 0] *= 1e3
    models = [SubsampledLogisticRegression("osmac", random_state=s).fit(X, y) for s in range(30)]
    assert abs(np.mean([model.n_rows_fitted_ for model in models]) - 1500) < 20


def test_lcc_is_a_plain_fit_with_the_pilot_as_offset():
    X, y = table(40_000)
    model, design, odds, shift = one_round("lcc", X, y)
    rows = model.sample_indices_
    offset = -np.concatenate([np.full(500, shift), odds[rows[500:]]])
    expected = sm.Logit(y[rows], design[rows], offset=offset).fit(disp=False).params
    np.testing.assert_allclose(np.append(model.coef_, model.intercept_), expected, atol=1e-5)


def test_lcc_accepts_in_proportion_to_the_pilots_surprise():
    X, y = table(40_000)
    seen, expected = [], []
    for seed in range(20):
        model, _, odds, _ = one_round("lcc", X, y, seed)
        surprise = np.abs(y - expit(odds))
        seen.append(surprise[model.sample_indices_[500:]].mean())
        expected.append(np.average(surprise, weights=surprise))
    np.testing.assert_allclose(np.mean(seen), np.mean(expected), atol=0.01)
