"""One round of the ueMC chain of Qian, Xiao and Hu (2023), section 4.1.

A row's margin is M = y·f(x) with y = ±1, and its loss is ℓ = log(1 + e^−M).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ueml.solvers.compiled import njit

_LARGEST_BATCH = 2**16


@dataclass(frozen=True)
class Chain:
    """A round's sample in the order drawn, with margins under the model that steered it."""

    rows: np.ndarray
    labels: np.ndarray
    margins: np.ndarray
    n_draws: int
    n_accepted: int


@njit
def _loss(margin: float) -> float:
    return max(-margin, 0.0) + math.log1p(math.exp(-abs(margin)))


@njit
def acceptance(margin: float, proposed: float, agree: bool, boosted: bool, boost: float) -> float:
    """Return step 6's chance of moving to a candidate, from the two rows' margins.

    `agree` says that their labels are equal, `boosted` that the rejections reached their limit.
    """
    if boosted:
        return math.exp(min(0.0, math.log(boost) + _loss(margin) - _loss(proposed)))
    if proposed < margin:  # p₁ < 1, since the loss falls as the margin grows
        return math.exp(_loss(margin) - _loss(proposed))
    return math.exp(margin - proposed) if agree else 1.0


@njit
def _walk(
    margins: np.ndarray,
    labels: np.ndarray,
    uniforms: np.ndarray,
    state: tuple[float, int, int],
    counts: np.ndarray,
    size: int,
    max_rejections: int,
    boost: float,
    joined: np.ndarray,
) -> tuple[tuple[float, int, int], int, int]:
    """Run steps 4 to 8 over a batch of candidates, marking `joined` and updating `counts`.

    Return the new (margin, label, rejections), and the candidates used and accepted.
    """
    margin, label, rejections = state
    used = accepted = 0
    while used < len(margins) and counts[0] + counts[1] < size:
        boosted = rejections >= max_rejections
        if uniforms[used] < acceptance(
            margin, margins[used], labels[used] == label, boosted, boost
        ):
            margin, label, rejections = margins[used], labels[used], 0
            accepted += 1
            if 2 * counts[label] < size:
                counts[label] += 1
                joined[used] = True
        else:
            rejections += 1
        used += 1
    return (margin, label, rejections), used, accepted


def run_chain(
    log_odds: Callable[[np.ndarray], np.ndarray],
    y: np.ndarray,
    size: int,
    rng: np.random.Generator,
    *,
    max_rejections: int,
    boost: float,
    max_draws: int,
) -> Chain:
    """Draw `size` rows, half from each class of `y` in {0, 1}; fewer if `max_draws` run out.

    `log_odds` maps row numbers to f(x). It is asked about candidates alone, until they outnumber
    the table's rows: from then on it is cheaper to score each row once.
    """
    scored = None
    counts = np.zeros(2, dtype=np.int64)
    # No candidate is refused from here, so the first one is step 3's uniform starting row.
    state = (-math.inf, -1, 0)
    pieces = []
    drawn = accepted = 0
    while counts.sum() < size and drawn <= max_draws:
        batch = min(max(size, drawn // 2), _LARGEST_BATCH, max_draws + 1 - drawn)
        rows, uniforms = rng.integers(len(y), size=batch), rng.random(batch)
        if scored is None and drawn + batch >= len(y):
            scored = log_odds(np.arange(len(y)))
        labels = y[rows].astype(np.int64)
        margins = (2 * labels - 1) * (log_odds(rows) if scored is None else scored[rows])
        joined = np.zeros(batch, dtype=np.bool_)
        state, used, moves = _walk(
            margins, labels, uniforms, state, counts, size, max_rejections, float(boost), joined
        )
        pieces.append((rows[joined], labels[joined], margins[joined]))
        drawn += used
        accepted += moves
    rows, labels, margins = map(np.concatenate, zip(*pieces, strict=True))
    return Chain(rows, labels, margins, n_draws=drawn - 1, n_accepted=accepted - 1)
