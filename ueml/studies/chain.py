"""Which rows the ueMC chain picks on one table (the paper's section 4.3), and how it mixes."""

from typing import Any

import numpy as np

from ueml.estimators.markov import MarkovLogisticRegression
from ueml.sampling.uemc import Chain
from ueml.sampling.uniform import draw_uniform
from ueml.theory.ergodicity import MAX_STATES, ExactChain, diagnose, doeblin_constant

_MIXED = 0.01
_TABLE_ROWS = 20_000
_EXACT_ROWS = 100
_EXACT_STEPS = 30
_LAGS = 10
_BINS = 30


def study_chain(
    X: np.ndarray,
    y: np.ndarray,
    sample_size: int,
    params: dict[str, Any],
    seed: int,
    repeats: int = 5,
) -> dict[str, Any]:
    """Describe the last round of `repeats` fits, for y in {0, 1}; at least one round is run.

    Margins are taken under the fit that steered that round. "All rows" are at most 20,000.
    """
    rng = np.random.default_rng(seed)
    table = draw_uniform(y, _TABLE_ROWS, rng)
    rows, labels = X[table], y[table]
    model = MarkovLogisticRegression(**{**params, "sample_size": sample_size, "calibrate": False})
    rounds = max(1, model.n_rounds)
    chains, margins = [], []
    for state in rng.integers(2**31, size=repeats):
        chains.append(model.set_params(n_rounds=rounds, random_state=state).fit(X, y).chains_[-1])
        # The same seed with one round fewer ends at the steering fit.
        steering = model.set_params(n_rounds=rounds - 1).fit(X, y)
        margins.append((2.0 * labels - 1) * steering.decision_function(rows))
    levels = model.max_rejections + 1
    small = draw_uniform(labels, min(_EXACT_ROWS, MAX_STATES // levels), rng)
    return {
        "sample_size": min(sample_size, len(y)),
        "repeats": repeats,
        "margins": _margins(chains, margins),
        "distance": _distance(chains, margins, labels),
        "diagnostics": _diagnostics(chains),
        "exact": _exact(margins[0][small], labels[small], model) if len(small) > 1 else None,
    }


def _margins(chains: list[Chain], margins: list[np.ndarray]) -> dict[str, Any]:
    groups = {
        "all": np.concatenate(margins),
        "chosen": np.concatenate([chain.margins for chain in chains]),
    }
    edges = np.histogram_bin_edges(np.quantile(groups["all"], [0.005, 0.995]), _BINS)
    return {"edges": edges.tolist()} | {
        name: {
            "shares": (np.histogram(values, edges)[0] / len(values)).tolist(),
            "median": float(np.median(values)),
            "median_distance": float(np.median(np.abs(values))),
            "wrong": float(np.mean(values < 0)),
        }
        for name, values in groups.items()
    }


def _distance(chains: list[Chain], margins: list[np.ndarray], y: np.ndarray) -> dict[str, Any]:
    """Rank the chosen rows by |f|, the distance from the boundary, among all rows.

    The quotas alone move the sample wherever the rarer class lies. `near_within_class` ranks each
    row within its own class, and so shows what the acceptance rule does.
    """
    overall, within = [], []
    for chain, table in zip(chains, margins, strict=True):
        overall.append(_ranks(chain.margins, table))
        within += [_ranks(chain.margins[chain.labels == c], table[y == c]) for c in (0, 1)]
    ranks = np.concatenate(overall)
    return {
        "deciles": (np.histogram(ranks, 10, (0, 1))[0] / len(ranks)).tolist(),
        "near": _nearer_half(ranks),
        "near_within_class": _nearer_half(np.concatenate(within)),
        "near_se": 0.5 / float(np.sqrt(sum(diagnose(chain).effective_size for chain in chains))),
    }


def _ranks(chosen: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Return the share of the table that is nearer to the boundary, with ties counted as half."""
    # Single precision, so that copies of a row tie whatever the rounding of their scores.
    ordered, distances = np.sort(np.abs(table).astype("f4")), np.abs(chosen).astype("f4")
    below = np.searchsorted(ordered, distances) + np.searchsorted(ordered, distances, "right")
    return below / (2 * len(ordered))


def _nearer_half(ranks: np.ndarray) -> float:
    return float(np.heaviside(0.5 - ranks, 0.5).mean())


def _diagnostics(chains: list[Chain]) -> dict[str, Any]:
    rounds = [diagnose(chain, _LAGS) for chain in chains]
    lags = min(len(one.autocorrelation) for one in rounds)
    means = {
        name: float(np.mean([getattr(one, name) for one in rounds]))
        for name in ("n_rows", "n_distinct", "n_draws", "acceptance_rate", "effective_size")
    }
    correlations = np.mean([one.autocorrelation[:lags] for one in rounds], axis=0)
    return means | {"autocorrelation": correlations.tolist()}


def _exact(margins: np.ndarray, y: np.ndarray, model: MarkovLogisticRegression) -> dict[str, Any]:
    chain = ExactChain(margins, y, model.max_rejections, model.boost)
    distances = chain.total_variation(_EXACT_STEPS)
    mixed = np.flatnonzero(distances < _MIXED)
    return {
        "n_rows": len(y),
        "acceptance_rate": chain.acceptance_rate,
        "doeblin": doeblin_constant(chain.transition),
        "total_variation": distances.tolist(),
        "mixing_draws": int(mixed[0]) + 1 if len(mixed) else None,
        "law_distance": float(np.abs(chain.sample_law - 1 / len(y)).sum() / 2),
    }
