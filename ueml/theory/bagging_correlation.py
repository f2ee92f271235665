"""The measured correlation between fits, which `predict_bagging` predicts."""

import numpy as np


def mean_cosine(coefs: np.ndarray) -> float:
    """Return the mean of Chang's (7) over all pairs of rows; NaN unless two are nonzero."""
    norms = np.linalg.norm(coefs, axis=1)
    directions = coefs[norms > 0] / norms[norms > 0, None]
    count = len(directions)
    if count < 2:
        return float("nan")
    total = directions.sum(axis=0)
    return min(1.0, float(total @ total - count) / (count * (count - 1)))
