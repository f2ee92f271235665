import numpy as np
import pytest
from scipy import stats

from ueml.sampling.sample import Source
from ueml.sampling.weighted_markov import Chain, propose, walk


def test_the_chain_spends_time_in_proportion_to_the_target():
    rng = np.random.default_rng(0)
    target = np.array([1.0, 2.0, 5.0, 12.0])
    proposed = rng.integers(4, size=200_000)
    steps = walk(target[proposed], 1 - rng.random(len(proposed)))
    time = np.bincount(proposed[steps], np.diff(steps, append=len(proposed)))
    np.testing.assert_allclose(time / time.sum(), target / target.sum(), atol=0.005)


@pytest.mark.parametrize("size", [100, 900])
def test_stated_chances_are_the_true_ones(size):
    rng = np.random.default_rng(1)
    scores = np.sort(rng.pareto(1.2, 1000))
    kept, stated = np.zeros(1000), np.zeros(1000)
    for _ in range(400):
        chain, rows = Chain.run(scores, size, rng)
        assert len(set(rows)) == len(rows) <= size
        kept[rows] += 1
        stated += chain.chance(scores)
    by_fifth = kept.reshape(5, -1).sum(axis=1), stated.reshape(5, -1).sum(axis=1)
    np.testing.assert_allclose(*by_fifth, rtol=0.07)


def test_an_enormous_score_neither_holds_the_chain_up_nor_is_missed():
    scores = np.ones(5000)
    scores[17] = 1e12
    for seed in range(5):
        _, rows = Chain.run(scores, 500, np.random.default_rng(seed))
        assert len(rows) == 500
        assert 17 in rows


@pytest.mark.parametrize(("n", "positives"), [(2_000_000, 900_000), (20_000, 9000), (20_000, 30)])
def test_proposals_are_uniform_within_each_class_of_a_sorted_table(n, positives):
    y = (np.arange(n) < positives).astype(np.int8)
    rows = propose(Source(None, None, y, 1), 4000, np.random.default_rng(2))
    assert np.all(np.diff(rows) > 0)
    assert len(rows) == pytest.approx(4000, rel=0.05)
    assert y[rows].sum() == pytest.approx(min(positives, 2000), rel=0.06)
    assert stats.kstest(rows[y[rows] == 0], "uniform", (positives, n - positives)).pvalue > 0.001
    assert stats.kstest(rows[y[rows] == 1], "uniform", (0, positives)).pvalue > 0.001
