"""The published samplers, which score every row of the table in every round."""

import numpy as np

from ueml.sampling.sample import Model, Sample, Source, refit

_UNIFORM_SHARE = 0.1
# Keeps every score above zero in float32.
_LARGEST_MARGIN = 30.0
# Rows with a lower chance are found by thinning a uniform draw at this rate.
_LOW_CHANCE = 0.005


def fit_osmac(
    source: Source, pilot: Model, size: int, n_rounds: int, C: float, rng: np.random.Generator
) -> Model:
    """OSMAC (Wang, Zhu and Ma 2018): draw by |y − p|·‖x‖, and weight by the inverse chance.

    The draws are Poisson, which is more efficient than the paper's draws with replacement (Wang
    2019), and mixed with 10% of uniform ones.
    """
    model = pilot
    chances: list[tuple[np.ndarray, float]] = []
    piloted = np.bincount(pilot.sample.y) / source.counts
    norms = np.empty(len(source.y), dtype=np.float32)
    for _ in range(n_rounds):
        held = model.sample.rows
        if len(held) == len(norms):
            break
        scores = _score_table(source, model, None if chances else norms)
        scores *= norms
        scores += _UNIFORM_SHARE / (1 - _UNIFORM_SHARE) * scores.mean()
        own, scores[held] = scores[held], 0.0
        scale = _scale_to(scores, min(size, len(scores) - len(held)))
        new = _draw_poisson(scores, scale, rng)
        scores[held] = own
        chances.append((scores, scale))

        rows = np.concatenate([held, new])
        y = source.y[rows]
        drawn = piloted[y]
        for scores, scale in chances:
            drawn += (1 - drawn) * np.minimum(1, scale * scores[rows].astype(np.float64))
        Z = np.vstack([model.sample.Z, source.read(new)])
        model = refit(Sample(rows, Z, y, 1 / drawn), model, C)
    return model


def fit_lcc(
    source: Source, pilot: Model, size: int, n_rounds: int, C: float, rng: np.random.Generator
) -> Model:
    """Local case-control (Fithian and Hastie 2014): accept with chance min(1, c·|y − p|).

    A row's offset is minus the log-odds of the model that drew it, and its weight is
    max(1, c·|y − p|). Each round is then consistent, also where the linear model is wrong.
    """
    model, weights = pilot, np.ones(len(pilot.sample.rows))
    offset = np.full(len(weights), pilot.sample.offset)
    # The rows' information as a share of the table's: a round adds c/2.
    share = 1 / pilot.dilution
    for _ in range(n_rounds):
        scores = _score_table(source, model)
        c = _scale_to(scores, size)
        new = _draw_poisson(scores, c, rng)
        Z = source.read(new)
        share += c / 2
        weights = np.concatenate([weights, np.maximum(1, c * scores[new].astype(np.float64))])
        offset = np.concatenate([offset, -(Z @ model.fit.coef + model.fit.intercept)])
        rows = np.concatenate([model.sample.rows, new])
        Z = np.vstack([model.sample.Z, Z])
        model = refit(Sample(rows, Z, source.y[rows], weights / share, offset), model, C)
    return model


def _score_table(source: Source, model: Model, norms: np.ndarray | None = None) -> np.ndarray:
    """Return |y − p| for every row. The same pass fills `norms`, if given, with ‖(x, 1)‖."""
    scores = np.empty(len(source.y), dtype=np.float32)
    for part in source.blocks(len(scores)):
        Z = source.scan(part)
        with np.errstate(over="ignore", invalid="ignore"):
            margins = Z @ model.fit.coef.astype(Z.dtype) + model.fit.intercept
            if norms is not None:
                norms[part] = np.sqrt(np.einsum("ij,ij->i", Z, Z) + 1)
        if not (np.isfinite(margins).all() and (norms is None or np.isfinite(norms[part]).all())):
            # This names the cell if it is NaN or infinite.
            source.read(np.arange(part.start, part.start + len(Z)))
            raise ValueError("X holds values too large to square. Rescale its columns.")
        margins *= 2 * source.y[part] - 1
        scores[part] = 1 / (1 + np.exp(np.minimum(margins, _LARGEST_MARGIN)))
    return scores


def _scale_to(scores: np.ndarray, size: int) -> float:
    """Return c with Σ min(1, c·scores) = size."""
    scale = size / float(scores.sum())
    if scale * scores.max() <= 1:
        return scale
    ordered = np.partition(scores, -size)
    # Taking the k highest rows as sure bounds c from below, and the right k attains the bound.
    sums = float(ordered[:-size].sum()) + np.cumsum(np.sort(ordered[-size:]), dtype=np.float64)
    return float(np.max(np.arange(1, size + 1) / sums))


def _draw_poisson(scores: np.ndarray, scale: float, rng: np.random.Generator) -> np.ndarray:
    """Take each row with chance min(1, scale·score), without a random number for each."""
    n, cut = len(scores), _LOW_CHANCE / scale
    likely = np.flatnonzero(scores > cut)
    tried = rng.choice(n, rng.binomial(n, _LOW_CHANCE), replace=False, shuffle=False)
    tried = tried[~(scores[tried] > cut)]
    rows = np.concatenate([likely, tried])
    bars = rng.random(len(rows)) * np.repeat([1, _LOW_CHANCE], [len(likely), len(tried)])
    return np.sort(rows[bars < scale * scores[rows].astype(np.float64)])
