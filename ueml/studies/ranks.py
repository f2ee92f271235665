"""Methods across data sets: mean ranks, Friedman's test and Nemenyi's test (Demšar 2006)."""

import numpy as np
from scikit_posthocs import posthoc_nemenyi_friedman
from scipy import stats

from ueml.errors import UserError
from ueml.experiment.metrics import loss_sign
from ueml.experiment.results import DatasetScores, Row, main_size


def rank_methods(scores: dict[str, DatasetScores], metric: str, alpha: float) -> Row:
    """Rank the methods that every data set has at the commonest size. Rank 1 is the best."""
    size = main_size(size for found in scores.values() for _, size in found.cells)
    present = [found.methods_at(size) for found in scores.values()]
    methods = [method for method in present[0] if all(method in others for others in present)]
    if len(scores) < 2 or len(methods) < 3:
        raise UserError(
            "The ranks study needs at least 2 data sets that share 3 methods. "
            "Add some, or remove ranks from studies."
        )
    means = [
        [found.matrix(method, size, metric).mean() for method in methods]
        for found in scores.values()
    ]
    losses = np.round(loss_sign(metric) * np.array(means), 12)
    friedman = stats.friedmanchisquare(*losses.T)
    k = len(methods)
    quantile = stats.studentized_range.ppf(1 - alpha, k, np.inf) / np.sqrt(2)
    return {
        "metric": metric,
        "alpha": alpha,
        "size": size,
        "means": dict(zip(scores, np.array(means).tolist(), strict=True)),
        "mean_ranks": dict(
            zip(methods, stats.rankdata(losses, axis=1).mean(axis=0).tolist(), strict=True)
        ),
        "friedman_statistic": float(friedman.statistic),
        "friedman_p": float(friedman.pvalue),
        "critical_difference": float(quantile * np.sqrt(k * (k + 1) / (6 * len(scores)))),
        "nemenyi": posthoc_nemenyi_friedman(losses).to_numpy().tolist(),
    }
