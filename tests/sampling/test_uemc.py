import math

import numpy as np
import pytest

from ueml.sampling.uemc import acceptance, run_chain


class Recorder:
    """A generator that remembers what it drew."""

    def __init__(self, seed):
        self.rng, self.rows, self.uniforms = np.random.default_rng(seed), [], []

    def integers(self, high, size):
        self.rows.extend(drawn := self.rng.integers(high, size=size))
        return drawn

    def random(self, size):
        self.uniforms.extend(drawn := self.rng.random(size))
        return drawn


def paper_steps(f, y, N, n, a, max_iteration, rows, uniforms):
    """Steps 2 to 8 of section 4.1 as printed, with y = ±1."""

    def loss(z):
        return math.log(1 + math.exp(-y[z] * f[z]))

    z_t = rows[0]
    S = [z_t]
    N_T, N_F = int(y[z_t] == 1), int(y[z_t] == -1)
    j = rejected = accepted = 0
    while j < max_iteration and N_T + N_F < N:
        j += 1
        z, p_random = rows[j], uniforms[j]
        p_1 = math.exp(-loss(z)) / math.exp(-loss(z_t))
        if rejected >= n:
            accept = a * p_1 > p_random
        elif p_1 < 1:
            accept = p_1 > p_random
        elif y[z_t] * y[z] == 1:
            accept = math.exp(-y[z] * f[z]) / math.exp(-y[z_t] * f[z_t]) > p_random
        else:
            accept = True
        if not accept:
            rejected += 1
            continue
        z_t, rejected, accepted = z, 0, accepted + 1
        if y[z] == 1 and N_T < N / 2:
            N_T += 1
            S.append(z)
        if y[z] == -1 and N_F < N / 2:
            N_F += 1
            S.append(z)
    return S, j, accepted


@pytest.mark.parametrize("seed", range(40))
def test_chain_equals_the_papers_steps_on_the_same_draws(seed):
    rng = np.random.default_rng(seed)
    f = rng.normal(rng.uniform(-3, 1), rng.uniform(0.2, 4), rng.choice([30, 1000, 50_000]))
    y = (rng.logistic(size=len(f)) < f).astype(np.int8)
    size, limit = int(rng.integers(2, 400)), int(rng.choice([150, 20_000]))
    n, a = int(rng.integers(7)), rng.uniform(0.5, 3)
    draws = Recorder(seed)
    chain = run_chain(f.__getitem__, y, size, draws, max_rejections=n, boost=a, max_draws=limit)
    expected = paper_steps(f, 2 * y - 1, size, n, a, limit, draws.rows, draws.uniforms)
    assert (chain.rows.tolist(), chain.n_draws, chain.n_accepted) == expected
    np.testing.assert_array_equal(chain.labels, y[chain.rows])
    np.testing.assert_array_equal(chain.margins, ((2 * y - 1) * f)[chain.rows])


@pytest.mark.parametrize(
    ("margin", "proposed", "agree", "boosted", "expected"),
    [
        (-900.0, -901.0, True, False, math.exp(-1)),
        (-900.0, -901.0, True, True, 1.2 * math.exp(-1)),
        (900.0, 902.0, True, False, math.exp(-2)),
        (902.0, 900.0, True, False, 1.0),
        (-900.0, 900.0, False, False, 1.0),
        (-900.0, 900.0, True, True, 1.0),
        (900.0, -900.0, False, False, 0.0),
    ],
)
def test_margins_in_the_hundreds_do_not_overflow(margin, proposed, agree, boosted, expected):
    assert acceptance(margin, proposed, agree, boosted, 1.2) == pytest.approx(expected)


def test_rows_scored_do_not_grow_with_the_table():
    scored = []

    def log_odds(rows):
        scored.append(len(rows))
        return np.sin(rows)

    y = np.resize(np.array([0, 1], np.int8), 2_000_000)
    rng = np.random.default_rng(0)
    chain = run_chain(log_odds, y, 500, rng, max_rejections=5, boost=1.2, max_draws=10**7)
    assert np.bincount(chain.labels).tolist() == [250, 250]
    assert sum(scored) <= chain.n_draws + 500 < 2000
