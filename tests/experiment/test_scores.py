import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics

from ueml.experiment.scores import evaluate, prediction_bins, sparsity


@pytest.mark.parametrize("seed", range(6))
def test_scores_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    y = (rng.random(500) < 0.2).astype(np.int8)
    odds = np.round(2 * y - 1.5 + rng.standard_normal(500), 1 + 5 * (seed % 2))
    p = expit(odds)
    expected = {
        "error": 1 - metrics.accuracy_score(y, p >= 0.5),
        "balanced_error": 1 - metrics.balanced_accuracy_score(y, p >= 0.2),
        "auc": metrics.roc_auc_score(y, p),
        "log_loss": metrics.log_loss(y, p),
    }
    for name in ("precision", "recall", "f1"):
        for kind, cut in (("half", 0.5), ("share", 0.2)):
            expected[f"{name}_at_{kind}"] = getattr(metrics, f"{name}_score")(y, p >= cut)
    assert evaluate(odds, y, 0.2) == pytest.approx(expected)
    mean, rows, positives = np.array(prediction_bins(odds, y)).T
    assert (rows.sum(), positives.sum(), mean @ rows) == pytest.approx((500, y.sum(), p.sum()))


def test_predictions_that_are_not_finite_are_never_scored():
    with pytest.raises(ValueError, match="not finite"):
        evaluate(np.array([0.0, np.nan]), np.array([0, 1]), 0.5)


def test_sparsity_spans_zero_to_one():
    assert sparsity(np.array([2.0, -2, 2, 2])) == 0
    assert sparsity(np.array([0.0, -3, 0, 0])) == 1
