"""Finding columns that alone give the label away."""

import numpy as np

SUSPECT_ACCURACY = 0.95
_ROWS_PER_CLASS = 5_000
_FEW_VALUES = 50


def sample_rows(y: np.ndarray) -> np.ndarray:
    """Evenly spaced rows of each class, which are enough to judge a near-perfect column."""
    classes = [np.flatnonzero(y == label) for label in (0, 1)]
    return np.concatenate([rows[:: -(-len(rows) // _ROWS_PER_CLASS)] for rows in classes])


def accuracy_alone(values: np.ndarray, y: np.ndarray, ordered: bool) -> float:
    """Return the balanced accuracy of one cut on the values, or of a vote within each value."""
    distinct, codes = np.unique(values, return_inverse=True)
    counts = np.array([np.bincount(codes[y == c], minlength=len(distinct)) for c in (0, 1)])
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / totals
    best = 0.5
    if not ordered or len(distinct) <= _FEW_VALUES:
        # A row does not vote on itself, or every identifier would be perfect.
        right = (counts - 1) / totals > shares[::-1]
        best = shares[right].sum() / 2
    if ordered:
        # Missing cells form a third side of the cut.
        present = ~np.isnan(distinct)
        below = np.cumsum(shares[:, present], axis=1)
        above = below[:, -1:] - below
        cut = (below.max(axis=0) + above.max(axis=0)).max(initial=0)
        best = max(best, (cut + shares[:, ~present].max(initial=0)) / 2)
    return float(best)
