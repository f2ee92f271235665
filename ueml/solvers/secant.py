"""Limited-memory BFGS: steps corrected by how the gradient changed over the last few."""

from collections import deque
from collections.abc import Callable

import numpy as np

from ueml.solvers.linear import Operator


class Secants:
    """The last few steps, each with the fall of the descent (minus the gradient) over it."""

    def __init__(self, count: int) -> None:
        self.pairs: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=count)

    def add(self, step: np.ndarray, fall: np.ndarray) -> None:
        """Keep a pair; one that shows no upward curve voids them all."""
        curve = step.dot(fall)
        if curve > 0:
            self.pairs.append((step, fall, curve))
        else:
            self.pairs.clear()

    def correct(self, solve: Operator, descent: np.ndarray) -> np.ndarray:
        """Return solve(descent), after a BFGS update of its matrix by each pair."""
        shares = []
        for step, fall, curve in reversed(self.pairs):
            shares.append(step.dot(descent) / curve)
            descent = descent - shares[-1] * fall
        result = solve(descent)
        for step, fall, curve in self.pairs:
            result += (shares.pop() - fall.dot(result) / curve) * step
        return result


def descend_while_quick(
    descent_at: Operator, diagonal: np.ndarray, done: Callable[[np.ndarray], bool], max_iter: int
) -> tuple[np.ndarray, bool, int]:
    """Run L-BFGS from zero on a convex function, at one gradient a step, until it slows down.

    `diagonal` is that of a matrix which bounds the Hessian. Return the point, whether `done` holds
    for its descent, and the number of steps. Short of `done`, the point is only a guess.
    """
    beta, secants = np.zeros(len(diagonal)), Secants(10)
    descent = descent_at(beta)
    # The first step is short enough even if all the columns are alike; it measures the scale.
    inverse = 1 / diagonal / len(diagonal)
    promises: list[float] = []
    while len(promises) < max_iter and not done(descent):
        step = secants.correct(inverse.__mul__, descent)
        promises.append(step.dot(descent))
        if len(promises) > 6 and not promises[-1] < promises[-6] / 4:
            break
        ahead = descent_at(beta + step)
        fall = descent - ahead
        secants.add(step, fall)
        if not secants.pairs:
            break
        inverse = step.dot(fall) / fall.dot(fall / diagonal) / diagonal
        if step.dot(ahead) > -promises[-1]:
            beta, descent = beta + step, ahead
    return beta, done(descent), len(promises)
