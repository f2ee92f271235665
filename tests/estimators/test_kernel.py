import tracemalloc

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler

from ueml.estimators.kernel import RBFFeatures


def fit(sample, **options):
    return RBFFeatures.fit(sample, np.random.default_rng(0), **options)


def test_inner_products_match_scikit_learn_on_standardised_columns():
    rng = np.random.default_rng(1)
    X = rng.uniform(size=(150, 6)) * [1, 1e6, 1e-6, 3, 1, 1] + [0, 0, 0, 1e6, 0, 0]
    scaled = StandardScaler().fit(X[:100]).transform(X)
    ours = fit(X[:100]).transform(X)
    theirs = Nystroem(gamma=1 / 6, n_components=100).fit(scaled[:100]).transform(scaled)
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-8)


def test_copies_and_constant_columns_change_nothing():
    distinct = np.random.default_rng(2).normal(size=(20, 3))
    X = np.column_stack([np.tile(distinct, (10, 1)), np.full(200, 0.1)])
    features = fit(X, gamma=0.7).transform(X[:20] + np.array([0, 0, 0, 5]))
    assert features.shape == (20, 20)
    expected = rbf_kernel(StandardScaler().fit_transform(distinct), gamma=0.7)
    np.testing.assert_allclose(features @ features.T, expected, atol=1e-8)


def test_a_wild_cell_leaves_the_other_columns_their_say():
    X = np.random.default_rng(3).normal(size=(300, 30))
    wild = X[:2].copy()
    wild[:, 0] = 1e200
    features = fit(X).transform(wild)
    assert np.linalg.norm(features[0] - features[1]) > 0.1


def test_decision_equals_the_features_without_forming_them():
    rng = np.random.default_rng(4)
    X = rng.normal(size=(40_000, 8))
    features, coef = fit(X[:500]), rng.normal(size=300)
    tracemalloc.start()
    values = features.decision(X, coef)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) * 300 * 8 / 20
    np.testing.assert_allclose(values[::97], features.transform(X[::97]) @ coef, atol=1e-9)


def test_a_rare_level_is_about_as_far_from_the_usual_one_as_a_common_level():
    X = np.random.default_rng(5).random((500, 3)) < [0.4, 0.1, 0.01]
    features = fit(X * 1.0, n_landmarks=500)
    distances = -np.log(features.transform(np.eye(3)) @ features.transform(np.zeros((1, 3)))[0])
    assert distances.max() < 2 * distances.min()
