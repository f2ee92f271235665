"""Uniform samples that hold both classes."""

import math

import numpy as np

# Enough for a stratified cross-validation inside the sample.
LEAST_PER_CLASS = 2


def draw_uniform(y: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Return min(size, len(y)) distinct rows, drawn uniformly, for labels `y` in {0, 1}.

    Where a class came up short, rows of it replace rows of the other class. Within a class the
    rows are uniform either way, so `prior_shift` corrects the share. Only then is all of `y` read.
    """
    if size >= len(y):
        return np.arange(len(y))
    rows = rng.choice(len(y), size, replace=False)
    positives = np.count_nonzero(y[rows])
    rare, drawn = (1, positives) if 2 * positives < size else (0, size - positives)
    wanted = min(LEAST_PER_CLASS, size // 2) - int(drawn)
    if wanted > 0:
        spare = np.setdiff1d(np.flatnonzero(y == rare), rows, assume_unique=True)
        extra = rng.choice(spare, min(wanted, len(spare)), replace=False)
        rows[np.flatnonzero(y[rows] != rare)[: len(extra)]] = extra
    return rows


def distinct(pieces: list[np.ndarray]) -> np.ndarray:
    """Return the distinct row numbers, in order. np.unique hashes, and takes ten times as long."""
    ordered = np.sort(np.concatenate(pieces))
    return ordered[np.diff(ordered, prepend=-1) > 0]


def prior_shift(true_share: float, sample_share: float) -> float:
    """Return the change of log-odds from a sample's class share to the true one."""
    return math.log(true_share / (1 - true_share)) - math.log(sample_share / (1 - sample_share))
