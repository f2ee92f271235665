"""The weighted Markov sampler: a Metropolis chain that reads only the rows that it proposes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ueml.sampling.curvature import affine
from ueml.sampling.sample import Model, Sample, Source, refit
from ueml.sampling.uniform import distinct
from ueml.solvers.compiled import njit
from ueml.solvers.loss import miss_chance

PROPOSALS_PER_ROW = 10
# As a share of the mean score. It bounds the weight of a row that the model wrongly thought easy.
_FLOOR = 0.1


def influence(guide: np.ndarray, dilution: float, Z: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return |y − p|·√(xᵀH⁻¹x), the sampling score that minimises the expected excess log-loss.

    p is averaged over the model's uncertainty (MacKay 1992), so a row unlike any in the sample is
    never taken for an easy one.
    """
    products = affine(Z, guide)
    odds, moves = products[:, 0], products[:, 1:]
    leverage = np.einsum("ij,ij->i", moves, moves)
    odds = odds / np.sqrt(1 + np.pi / 8 * dilution * leverage)
    return miss_chance((2.0 * y - 1) * odds) * np.sqrt(leverage)


@njit
def walk(targets: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """Return the steps at which a chain accepts, with chance min(1, target/current target)."""
    accepted, count, current = np.empty(len(targets), np.int64), 0, 0.0
    for step in range(len(targets)):
        if targets[step] / uniforms[step] >= current:
            accepted[count], current = step, targets[step]
            count += 1
    return accepted[:count]


@dataclass(frozen=True)
class Chain:
    """What is needed of a finished chain to give any proposal's chance of having been kept."""

    floor: float
    cap: float
    states: np.ndarray
    threshold: float

    @classmethod
    def run(
        cls, scores: np.ndarray, size: int, rng: np.random.Generator
    ) -> tuple[Self, np.ndarray]:
        """Propose each row once, in random order; return the chain and up to `size` visits."""
        # Past about (proposals for each row kept) × the mean, a row is sure to be kept, and a
        # higher target would only hold the chain up.
        cap, ratio = np.inf, 1 + 1.5 * max(0, len(scores) / size - 1)
        for _ in range(8):
            mean = np.minimum(scores, cap).mean()
            cap = ratio * mean
        floor = _FLOOR * mean
        order = rng.permutation(len(scores))
        targets = np.minimum(scores[order] + floor, cap)
        steps = walk(targets, 1 - rng.random(len(targets)))
        stays = np.diff(steps, append=len(targets))
        rising = np.argsort(targets[steps])
        steps = steps[rising]
        states = np.repeat(targets[steps], stays[rising])
        if len(steps) <= size:
            return cls(floor, cap, states, 0.0), order[steps]
        # Visits alone are flatter than the target; it is the stays that make up the difference.
        # So thin them by expected stay, with priority sampling (Duffield, Lund and Thorup 2007).
        expected_stays = targets[steps] / _acceptance(targets[steps], states)
        priorities = expected_stays / (1 - rng.random(len(steps)))
        ranked = np.argpartition(-priorities, size)
        return cls(floor, cap, states, priorities[ranked[size]]), order[steps[ranked[:size]]]

    def chance(self, scores: np.ndarray) -> np.ndarray:
        targets = np.minimum(scores + self.floor, self.cap)
        accepted = _acceptance(targets, self.states)
        return np.minimum(accepted, targets / self.threshold) if self.threshold else accepted


def _acceptance(targets: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Return the mean of min(1, target/state) over the sorted states."""
    below = np.searchsorted(states, targets)
    above = np.append(np.cumsum(1 / states[::-1])[::-1], 0.0)
    return (below + targets * above[below]) / len(states)


def propose(source: Source, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return about `count` distinct rows in table order: uniform ones of each class, half and half.

    What a small class cannot supply comes from the other.
    """
    n = len(source.y)
    wanted = np.minimum(source.counts, np.maximum(count // 2, count - source.counts[::-1]))
    pieces = []
    for label in (0, 1):
        tries = int(wanted[label] * n / source.counts[label])
        # Trying rows at random saves listing a class that has millions.
        if wanted[label] >= 100 and tries < n // 50:
            rows = rng.integers(n, size=tries)
            pieces.append(rows[source.y.take(rows) == label])
        else:
            rows = source.members(label)
            pieces.append(rng.choice(rows, wanted[label], replace=False, shuffle=False))
    return distinct(pieces)


def fit_weighted_markov(
    source: Source, pilot: Model, size: int, n_rounds: int, C: float, rng: np.random.Generator
) -> tuple[Model, np.ndarray]:
    """Add at most `size` rows a round to the pilot's; return the last fit and the rows read."""
    model, read = pilot, [pilot.sample.rows]
    piloted = np.bincount(pilot.sample.y) / source.counts
    rounds = []
    for _ in range(n_rounds):
        proposed = propose(source, PROPOSALS_PER_ROW * size, rng)
        rates = np.bincount(source.y[proposed]) / source.counts
        # isin's default, a lookup table, would grow with the table.
        proposed = proposed[
            np.isin(proposed, model.sample.rows, assume_unique=True, invert=True, kind="sort")
        ]
        if len(proposed) == 0:
            continue
        labels = source.y[proposed]
        guide = np.column_stack([model.beta, model.probes])
        raw_guide = source.for_raw(guide)
        scores = np.concatenate(
            [
                influence(raw_guide, model.dilution, source.raw(proposed[part]), labels[part])
                for part in source.blocks(len(proposed))
            ]
        )
        # Hastings' correction: the target is the score, however often a class is proposed.
        chain, kept = Chain.run(scores / rates[labels], size, rng)
        rounds.append((guide, model.dilution, rates, chain))
        read.append(proposed)

        rows = np.concatenate([model.sample.rows, proposed[kept]])
        Z, y = np.vstack([model.sample.Z, source.read(proposed[kept])]), source.y[rows]
        drawn = piloted[y]
        for guide, dilution, rates, chain in rounds:
            drawn += (
                (1 - drawn) * rates[y] * chain.chance(influence(guide, dilution, Z, y) / rates[y])
            )
        model = refit(Sample(rows, Z, y, 1 / drawn), model, C)
    return model, distinct(read)
