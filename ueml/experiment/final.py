"""The recommended method's last fit, with the whole table to draw on."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ueml.data.encoding import Encoder
from ueml.data.smote import plan_smote
from ueml.data.split import Split
from ueml.data.table import Table
from ueml.experiment.fitting import Fitted, fit_method
from ueml.experiment.methods import Method
from ueml.experiment.scorer import ClassifierScorer
from ueml.experiment.seeds import derive_seed
from ueml.experiment.training import training_rows
from ueml.sampling.uniform import draw_uniform, prior_shift
from ueml.solvers.loss import logistic_loss
from ueml.solvers.platt import fit_platt

# A classifier that is handed its rows gets up to this many. An SVM on a million would not finish.
_MOST_HANDED_ROWS = 10_000
_MOST_HELD_OUT_ROWS = 20_000


def fit_final(
    table: Table, method: Method, rows: int, smote: bool, splits: Iterable[Split]
) -> tuple[Encoder, Fitted]:
    """Fit with all rows to draw on, and make the probabilities true to the real class share.

    A flexible classifier does not take on SMOTE's class share as a linear one does, and can get
    worse with more synthetic rows. So the real test rows of `splits` calibrate it, and choose
    between `rows`, the size that was scored, and a large sample.
    """
    sizes = sorted({rows, max(rows, _MOST_HANDED_ROWS)}) if method.is_handed_rows else [rows]

    def fit(train: np.ndarray, sizes: list[int]) -> tuple[Encoder, list[Fitted]]:
        encoder, recipe, seed = Encoder.fit(table, train), None, derive_seed("model")
        if smote and method.smote:
            recipe = plan_smote(table, train, encoder, derive_seed("smote"))
        training = training_rows(table, train, encoder, recipe)
        return encoder, [fit_method(method, training, size, seed, calibrate=True) for size in sizes]

    if method.is_linear or not method.smote:
        encoder, (fitted,) = fit(np.arange(len(table)), sizes[-1:])
        return encoder, fitted
    rng, odds, labels = np.random.default_rng(derive_seed("model")), [], []
    for split in splits:
        held_out = split.test[draw_uniform(table.y[split.test], _MOST_HELD_OUT_ROWS, rng)]
        encoder, fits = fit(split.train, sizes)
        X = encoder.transform(table, held_out)
        odds.append([fitted.scorer.log_odds(X) for fitted in fits])
        labels.append(table.y[held_out])
    y, choices = np.concatenate(labels), []
    for size, values in zip(sizes, np.hstack(odds), strict=True):
        slope, shift, share = fit_platt(values, y)
        loss = logistic_loss((2.0 * y - 1) * (slope * values + shift)).mean()
        choices.append((loss, size, slope, shift + prior_shift(float(table.y.mean()), share)))
    _, size, slope, shift = min(choices)
    encoder, (fitted,) = fit(np.arange(len(table)), [size])
    scorer = fitted.scorer
    assert isinstance(scorer, ClassifierScorer)
    scorer = replace(scorer, slope=float(slope), offset=slope * scorer.offset + shift)
    return encoder, replace(fitted, scorer=scorer)
