"""How fast the ueMC chain forgets: measured on a sample, and exactly on a small table."""

import math
from dataclasses import dataclass

import numpy as np

from ueml.sampling.uemc import Chain, acceptance

# The exact analysis multiplies dense matrices with a row for each state.
MAX_STATES = 3000


@dataclass(frozen=True)
class Diagnostics:
    """One round of the chain. `autocorrelation[k]` is at lag k."""

    n_rows: int
    n_distinct: int
    n_draws: int
    acceptance_rate: float
    autocorrelation: np.ndarray
    effective_size: float


def diagnose(chain: Chain, max_lag: int = 20) -> Diagnostics:
    """Summarise a round by the margins of its sample, in the order drawn.

    Margins are centred within each class, because the quotas fix the class counts, and leave a
    run of one class at the end that is no sign of slow mixing.
    """
    series = chain.margins.copy()
    for label in np.unique(chain.labels):
        members = chain.labels == label
        series[members] -= series[members].mean()
    correlations = autocorrelation(series)
    return Diagnostics(
        n_rows=len(series),
        n_distinct=len(np.unique(chain.rows)),
        n_draws=chain.n_draws,
        acceptance_rate=chain.n_accepted / chain.n_draws,
        autocorrelation=correlations[: max_lag + 1],
        effective_size=effective_size(correlations),
    )


def autocorrelation(series: np.ndarray) -> np.ndarray:
    """Return the autocorrelation at every lag from 0; a constant series has none."""
    n = len(series)
    if np.ptp(series) == 0:
        return np.eye(1, n)[0]
    spectrum = np.fft.rfft(series - series.mean(), 2 * n)
    covariance = np.fft.irfft(np.abs(spectrum) ** 2)[:n]
    return covariance / covariance[0]


def effective_size(correlations: np.ndarray) -> float:
    """Return how many independent values a series is worth, given its whole autocorrelation.

    Sums of neighbouring lags count while they stay positive, and may not rise (Geyer's initial
    monotone sequence). The result is at most the series' length.
    """
    n = len(correlations)
    pairs = correlations[: n - n % 2].reshape(-1, 2).sum(axis=1)
    kept = np.minimum.accumulate(pairs).clip(min=0)
    return n / max(1.0, float(2 * kept.sum() - 1))


class ExactChain:
    """The chain on a small table, for fixed margins and without the class quotas.

    The row alone is not a Markov state, since the next move depends on the count of rejections.
    State `count * n_rows + row` holds both, with counts past `max_rejections` merged.

    `transition` and `stationary` are the matrix and law of one draw, over those states. The sample
    holds accepted moves alone: `sample_transition` and `sample_law` are theirs, over the rows.
    """

    def __init__(
        self, margins: np.ndarray, y: np.ndarray, max_rejections: int = 5, boost: float = 1.2
    ) -> None:
        margins, y = np.asarray(margins, dtype=np.float64), np.asarray(y)
        if margins.ndim != 1 or margins.shape != y.shape or not np.isfinite(margins).all():
            raise ValueError("margins and y must be 1-D and of one length, with finite margins.")
        if max_rejections < 0 or not 0 < boost < math.inf:
            raise ValueError("max_rejections must be at least 0, and boost positive and finite.")
        n, levels = len(margins), max_rejections + 1
        if not 0 < n * levels <= MAX_STATES:
            raise ValueError(
                f"{n} rows × {levels} counts of rejections make {n * levels} states, and the exact "
                f"analysis takes 1 to {MAX_STATES}. Pass a subsample of the rows."
            )
        chance = np.vectorize(acceptance, otypes=[float])
        plain, boosted = (
            chance(margins[:, None], margins, y[:, None] == y, flag, float(boost)) / n
            for flag in (False, True)
        )
        self._moves = np.vstack([plain] * max_rejections + [boosted])
        self._refused = (1 - self._moves.sum(axis=1, keepdims=True)).clip(min=0)
        states = np.arange(n * levels)
        self._after_refusal = np.where(states + n < len(states), states + n, states)
        self.transition = self._step(np.eye(len(states)))

        # πP = π and Σπ = 1 in one system: π(I − P + 11ᵀ) = 1ᵀ.
        system = np.eye(len(states)) - self.transition + 1
        self.stationary = np.linalg.solve(system.T, np.ones(len(states))).clip(min=0)
        arrivals = self.stationary @ self._moves
        self.acceptance_rate = float(arrivals.sum())
        self.sample_law = arrivals / self.acceptance_rate

        # The next accepted move comes now, or after a refusal; at the last count that repeats.
        self.sample_transition = boosted / boosted.sum(axis=1, keepdims=True)
        for _ in range(max_rejections):
            self.sample_transition = plain + self._refused[:n] * self.sample_transition

    def total_variation(self, steps: int) -> np.ndarray:
        """Return the left side of (2.8), from the worst start, after 1 to `steps` draws."""
        power, distances = self.transition, np.empty(steps)
        for k in range(steps):
            distances[k] = np.abs(power - self.stationary).sum(axis=1).max() / 2
            power = self._step(power)
        return distances

    def _step(self, matrix: np.ndarray) -> np.ndarray:
        """Return `transition @ matrix`, in a fraction of the dense product's time."""
        accepted = self._moves @ matrix[: self._moves.shape[1]]
        return accepted + self._refused * matrix[self._after_refusal]


def doeblin_constant(transition: np.ndarray, steps: int = 1) -> float:
    """Return Proposition 1's μ₀: the largest mass of a μ with P^steps(· | z) ≥ μ for every z.

    The distance of (2.8) after k steps is then at most (1 − μ₀)^⌊k/steps⌋.
    """
    if steps < 1:
        raise ValueError(f"steps must be at least 1, not {steps}.")
    return min(1.0, float(np.linalg.matrix_power(transition, steps).min(axis=0).sum()))
