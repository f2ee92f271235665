import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from scipy.stats import ks_2samp

from ueml.data.encoding import Encoder
from ueml.data.smote import MOST_PARENTS, oversample_table, plan_smote
from ueml.experiment.training import training_rows


def oversample(table, rows=None):
    rows = np.arange(len(table)) if rows is None else rows
    encoder = Encoder.fit(table, rows)
    recipe = plan_smote(table, rows, encoder, 0)
    return recipe, training_rows(table, rows, encoder, recipe)


def test_neighbours_and_new_rows_match_imbalanced_learn(make_table):
    rng = np.random.default_rng(0)
    table = make_table(np.arange(6000) < 60, rng.standard_normal((6000, 3)))
    recipe, training = oversample(table)
    peer = SMOTE(random_state=0)
    theirs, labels = peer.fit_resample(training.X[:6000], table.y)
    np.testing.assert_array_equal(recipe.graph, peer.nn_k_.kneighbors(training.X[:60])[1])
    np.testing.assert_array_equal(training.y, labels)
    for j in range(3):
        assert ks_2samp(training.X[6000:, j], theirs[6000:, j]).statistic < 0.035
    assert training.share == 0.01


def test_test_rows_shape_neither_scaling_nor_new_rows(make_table):
    X, y = np.random.default_rng(0).standard_normal((200, 2)), np.arange(200) % 5 == 0
    spoilt = np.vstack([X[:150], X[150:] * 1e6])
    clean, other = (oversample(make_table(y, part), np.arange(150))[1] for part in (X, spoilt))
    np.testing.assert_array_equal(clean.X, other.X)


def test_five_minority_rows_use_the_four_neighbours_that_exist(make_table):
    table = make_table(np.arange(50) < 5, np.arange(50))
    counts = oversample(table)[0].counts(table.y)
    assert (counts["neighbours"], counts["positives_before"], counts["positives_after"]) == (
        4,
        5,
        45,
    )


def test_integers_are_not_truncated_and_categories_stay_valid(make_table):
    rng = np.random.default_rng(0)
    numbers = np.column_stack([rng.random(3000) < 0.6, rng.standard_normal(3000)])
    numbers[::7, 1] = np.nan
    table = make_table(np.arange(3000) < 40, numbers, rng.integers(-1, 4, 3000))
    recipe, training = oversample(table)
    new = training.X[3000:]
    assert np.isfinite(new).all()
    assert set(np.unique(new[:, 2:])) == {0, 1}
    assert (new[:, 3:].sum(axis=1) == 1).all()
    leaky = oversample_table(table, recipe)
    assert leaky.numbers[3000:, 0].mean() == pytest.approx(numbers[:40, 0].mean(), abs=0.06)
    assert leaky.y.mean() == 0.5


def test_the_neighbour_search_is_capped(make_table):
    table = make_table(np.arange(20_000) < 8_000, np.arange(20_000))
    recipe, training = oversample(table)
    assert (len(recipe.graph), training.y.mean()) == (MOST_PARENTS, 0.5)
