"""The tests behind a verdict."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

# Equal error counts must give equal rates, or float noise breaks the ties among ranks.
_DECIMALS = 12
_MOST_EXACT_PAIRS = 50


@dataclass(frozen=True)
class Estimate:
    """A mean over splits. With one split there is no interval and no p-value."""

    mean: float
    low: float | None = None
    high: float | None = None
    p_value: float | None = None


def corrected_t_test(per_split: np.ndarray, ratio: float, alpha: float) -> Estimate:
    """Test a mean against 0 as Nadeau and Bengio (2003) do; `ratio` is test over training rows.

    Splits share training rows, so the variance of their mean is s² (1/J + ratio), not s²/J.
    """
    values = np.round(per_split, _DECIMALS)
    mean, splits = float(values.mean()), len(values)
    if splits < 2:
        return Estimate(mean)
    error = float(np.sqrt(values.var(ddof=1) * (1 / splits + ratio)))
    if np.ptp(values) == 0:
        # Error counts can tie by chance, so the evidence is only that all the signs agree.
        return Estimate(mean, mean, mean, 2.0 ** (1 - splits) if mean else 1.0)
    reach = float(stats.t.isf(alpha / 2, splits - 1)) * error
    return Estimate(
        mean, mean - reach, mean + reach, 2 * float(stats.t.sf(abs(mean) / error, splits - 1))
    )


@dataclass(frozen=True)
class SignedRank:
    """`direction` is the sign of the side with the larger sum of ranks."""

    statistic: float
    p_value: float
    method: str
    direction: int


def signed_rank_test(differences: np.ndarray) -> SignedRank:
    """Run Wilcoxon's two-sided test, as the paper does. Zero differences are dropped."""
    values = np.round(differences.ravel(), _DECIMALS)
    values = values[values != 0]
    if len(values) == 0:
        return SignedRank(0.0, 1.0, "no difference", 0)
    exact = len(values) <= _MOST_EXACT_PAIRS and len(np.unique(np.abs(values))) == len(values)
    result = stats.wilcoxon(values, method="exact" if exact else "asymptotic")
    return SignedRank(
        float(result.statistic),
        float(result.pvalue),
        "exact" if exact else "approximate",
        int(np.sign(stats.rankdata(np.abs(values)) @ np.sign(values))),
    )


def holm(p_values: list[float | None]) -> list[float | None]:
    """Adjust one family of p-values by Holm's step-down rule. Absent ones stay absent."""
    present = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted, floor = list(p_values), 0.0
    for rank, (p, index) in enumerate(present):
        adjusted[index] = floor = max(floor, min(1.0, (len(present) - rank) * p))
    return adjusted
