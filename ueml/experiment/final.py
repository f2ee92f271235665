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
from ueml.solvers.platt import fit_platt

_MOST_HELD_OUT_ROWS = 20_000


def fit_final(
    table: Table, method: Method, rows: int, smote: bool, splits: Iterable[Split]
) -> tuple[Encoder, Fitted]:
    """Fit with all rows to draw on, and make the probabilities true to the real class share.

    A flexible classifier does not take on SMOTE's class share as a linear one does, so undoing
    that share overshoots. It is calibrated instead on the real test rows of `splits`.
    """

    def fit(train: np.ndarray) -> tuple[Encoder, Fitted]:
        encoder, recipe = Encoder.fit(table, train), None
        if smote and method.smote:
            recipe = plan_smote(table, train, encoder, derive_seed("smote"))
        training = training_rows(table, train, encoder, recipe)
        return encoder, fit_method(method, training, rows, derive_seed("model"), calibrate=True)

    encoder, fitted = fit(np.arange(len(table)))
    scorer = fitted.scorer
    if not (isinstance(scorer, ClassifierScorer) and method.smote):
        return encoder, fitted
    rng, odds, labels = np.random.default_rng(derive_seed("model")), [], []
    for split in splits:
        held_out = split.test[draw_uniform(table.y[split.test], _MOST_HELD_OUT_ROWS, rng)]
        its_encoder, its_fit = fit(split.train)
        odds.append(its_fit.scorer.log_odds(its_encoder.transform(table, held_out)))
        labels.append(table.y[held_out])
    slope, shift, share = fit_platt(np.concatenate(odds), np.concatenate(labels))
    offset = slope * scorer.offset + shift + prior_shift(float(table.y.mean()), share)
    return encoder, replace(fitted, scorer=replace(scorer, slope=float(slope), offset=offset))
