import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from ueml.data.split import stratified_split
from ueml.experiment.comparison import compare_pair
from ueml.experiment.statistics import corrected_t_test, holm, signed_rank_test


def test_without_its_correction_the_test_is_students():
    values = np.random.default_rng(0).normal(0.3, 1, 10)
    ours, theirs = corrected_t_test(values, 0, 0.05), stats.ttest_1samp(values, 0)
    assert (ours.p_value, ours.low, ours.high) == pytest.approx(
        (theirs.pvalue, *theirs.confidence_interval())
    )
    corrected = corrected_t_test(values, 1 / 3, 0.05)
    widening = np.sqrt(1 + 10 / 3)
    assert corrected.high - corrected.low == pytest.approx((ours.high - ours.low) * widening)


def test_one_split_and_constant_differences_prove_little():
    assert corrected_t_test(np.array([0.2]), 1 / 3, 0.05).p_value is None
    assert corrected_t_test(np.array([0.01, 0.01, 0.01]), 1 / 3, 0.05).p_value == 0.25
    assert corrected_t_test(np.zeros(10), 1 / 3, 0.05).p_value == 1


@pytest.mark.parametrize("seed", range(5))
def test_holm_matches_statsmodels(seed):
    p = (np.random.default_rng(seed).random(8) ** 3).tolist()
    assert holm([None, *p]) == pytest.approx([None, *multipletests(p, method="holm")[1]])


def test_wilcoxon_gives_the_papers_value_and_survives_zeros():
    # Table 5 prints 7.5e-10 for 50 pairs that all agree; one tie selects the approximation.
    test = signed_rank_test(-np.r_[1, np.arange(1, 50)])
    assert (test.statistic, test.direction, test.method) == (0, -1, "approximate")
    assert test.p_value == pytest.approx(7.5e-10, rel=0.01)
    assert signed_rank_test(np.arange(1, 7.0)).p_value == 2 / 64
    nothing = signed_rank_test(np.zeros(20))
    assert (nothing.p_value, nothing.method) == (1, "no difference")


def test_float_noise_does_not_break_ties():
    a, b = np.random.default_rng(0).integers(20, 26, (2, 30))
    assert signed_rank_test(a / 143 - b / 143) == signed_rank_test(a - b)


def winners(signals, tables):
    """Share of tables on which each test finds a winner between two one-column classifiers."""
    rng, found = np.random.default_rng(0), []
    for _ in range(tables):
        y = (rng.random(1000) < 0.5).astype(np.int8)
        X = rng.standard_normal((1000, 2)) + np.outer(y, signals)
        differences = np.empty((10, 5))
        for index in range(10):
            split = stratified_split(y, np.arange(1000), 0.25, rng.integers(2**31))
            samples = rng.choice(split.train, (5, 500))
            cuts = X[samples].mean(axis=1)[:, None]
            errors = ((X[split.test] > cuts) != y[split.test, None]).mean(axis=1)
            differences[index] = errors[:, 0] - errors[:, 1]
        test = compare_pair(differences, 1 / 3, 0.05)
        found.append([test["p_unadjusted"] < 0.05, test["wilcoxon_p"] < 0.05])
    return np.mean(found, axis=0)


def test_equal_methods_rarely_have_a_winner_though_wilcoxon_finds_one():
    corrected, wilcoxon = winners([1, 1], 600)
    assert corrected <= 0.07
    assert wilcoxon > 0.4


def test_a_real_difference_is_found():
    assert winners([1, 1.5], 60)[0] > 0.85
