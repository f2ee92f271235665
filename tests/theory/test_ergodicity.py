import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import expit
from statsmodels.tsa.stattools import acf

from ueml.sampling.uemc import Chain, _walk, run_chain
from ueml.theory.ergodicity import (
    ExactChain,
    autocorrelation,
    diagnose,
    doeblin_constant,
    effective_size,
)


def small_table(seed, n=8):
    rng = np.random.default_rng(seed)
    return rng.normal(0.5, 2.5, n), np.arange(n) % 2


def test_autocorrelation_matches_statsmodels():
    series = np.random.default_rng(0).normal(size=301).cumsum()
    np.testing.assert_allclose(autocorrelation(series), acf(series, nlags=300), atol=1e-12)


@pytest.mark.parametrize("phi", [0.0, 0.5, 0.9])
def test_effective_size_of_an_autoregression(phi):
    series = lfilter([1], [1, -phi], np.random.default_rng(1).normal(size=100_000))
    expected = len(series) * (1 - phi) / (1 + phi)
    assert effective_size(autocorrelation(series)) == pytest.approx(expected, rel=0.1)


def test_a_run_of_one_class_is_not_taken_for_slow_mixing():
    labels = np.repeat([0, 1], 500)
    margins = np.random.default_rng(2).normal(10.0 * labels)
    result = diagnose(Chain(np.arange(1000) // 2, labels, margins, n_draws=4000, n_accepted=3000))
    assert (result.n_rows, result.n_distinct, result.acceptance_rate) == (1000, 500, 0.75)
    assert result.effective_size > 800


def test_a_chain_of_one_row_has_finite_diagnostics():
    result = diagnose(Chain(np.array([3]), np.array([1]), np.array([0.2]), 1, 0))
    assert (result.effective_size, result.autocorrelation.tolist()) == (1, [1])


def test_without_the_papers_extras_the_chain_is_metropolis():
    margins, y = small_table(0)
    chain = ExactChain(margins, y, max_rejections=0, boost=1.0)
    target = expit(margins)
    np.testing.assert_allclose(chain.stationary, target / target.sum())
    assert doeblin_constant(chain.transition) == pytest.approx(target.mean() / target.max())


@pytest.mark.parametrize("max_rejections", [1, 5])
def test_the_compiled_chains_visits_follow_the_stationary_law(max_rejections):
    margins, y = small_table(1)
    rng, steps = np.random.default_rng(0), 1_000_000
    rows, moved = rng.integers(8, size=steps), np.zeros(steps, dtype=bool)
    counts, start = np.zeros(2, dtype=np.int64), (-np.inf, -1, 0)
    uniforms = rng.random(steps)
    _walk(margins[rows], y[rows], uniforms, start, counts, 2 * steps, max_rejections, 1.2, moved)
    last_move = np.maximum.accumulate(np.where(moved, np.arange(steps), 0))
    states = 8 * np.minimum(np.arange(steps) - last_move, max_rejections) + rows[last_move]
    exact = ExactChain(margins, y, max_rejections)
    visits = np.bincount(states, minlength=len(exact.stationary)) / steps
    assert np.abs(visits - exact.stationary).sum() / 2 < 0.004
    # The boosted states are too rare to show in the total.
    assert visits[-8:].sum() == pytest.approx(exact.stationary[-8:].sum(), rel=0.1)


def test_the_sample_follows_the_law_of_accepted_moves():
    margins, y = small_table(2)
    f, rng = (2 * y - 1) * margins, np.random.default_rng(0)
    chain = run_chain(f.take, y, 10**7, rng, max_rejections=2, boost=1.2, max_draws=10**6)
    exact = ExactChain(margins, y, max_rejections=2)
    pairs = np.bincount(8 * chain.rows[:-1] + chain.rows[1:], minlength=64) / chain.n_accepted
    expected = exact.sample_law[:, None] * exact.sample_transition
    np.testing.assert_allclose(pairs, expected.ravel(), atol=1.5e-3)
    assert diagnose(chain).acceptance_rate == pytest.approx(exact.acceptance_rate, abs=2e-3)


@pytest.mark.parametrize("seed", range(10))
def test_total_variation_decays_within_doeblins_bound(seed):
    margins, y = small_table(seed, n=5 + seed)
    chain = ExactChain(margins * (1, 50)[seed % 2], y, max_rejections=seed % 6)
    P, distances = chain.transition, chain.total_variation(20)
    np.testing.assert_allclose(P.sum(axis=1), 1)
    np.testing.assert_allclose(chain.stationary @ P, chain.stationary, atol=1e-12)
    direct = np.abs(np.linalg.matrix_power(P, 7) - chain.stationary).sum(axis=1).max() / 2
    assert distances[6] == pytest.approx(direct)
    for steps in (1, 4):
        bound = (1 - doeblin_constant(P, steps)) ** (np.arange(1, 21) // steps)
        assert (distances <= bound + 1e-12).all()


@pytest.mark.parametrize(
    ("margins", "y", "options", "message"),
    [
        (np.zeros(501), np.zeros(501), {}, "subsample"),
        ([0.0, np.nan], [0, 1], {}, "finite"),
        ([0.0, 1.0], [0], {}, "one length"),
        ([0.0, 1.0], [0, 1], {"boost": 0}, "boost"),
    ],
)
def test_bad_input_is_refused(margins, y, options, message):
    with pytest.raises(ValueError, match=message):
        ExactChain(margins, y, **options)
