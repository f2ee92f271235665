"""Standard errors and the coefficient table of a fit to all the rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.linalg.lapack import dpotri
from scipy.special import ndtr, ndtri

from ueml.solvers.blocks import open_design
from ueml.solvers.linear import factorise
from ueml.solvers.loss import miss_chance
from ueml.solvers.steps import WIDEST_FACTOR, Steps

if TYPE_CHECKING:
    import pandas as pd

# With no penalty, a column counts as collinear if the others leave less than this of its variance.
COLLINEAR = 1e-11


def standard_errors(
    X: Any,
    coef: np.ndarray,
    intercept: float | None,
    *,
    C: float = 1.0,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Return the standard errors of `coef` and then of the intercept, unless that is None.

    They come from the inverse Hessian of the penalised loss, in one pass over X. At C = ∞ that is
    the classical estimate, and a collinear column gets infinity. Otherwise it is Laplace's
    approximation under the normal prior that C stands for. A weight counts as that many rows.
    """
    if X.shape[1] >= WIDEST_FACTOR:
        raise ValueError(
            f"Standard errors need fewer than {WIDEST_FACTOR:,} columns, and X has {X.shape[1]:,}."
        )
    with open_design(X, intercept is not None) as design:
        miss = miss_chance(np.abs(design.times(design.join(coef, intercept or 0.0))))
        curvature = miss * (1 - miss) * (1.0 if weights is None else weights)
        hessian = Steps(design, design.n).hessian(curvature, design.penalty(C))
    diagonal = hessian.diagonal().copy()
    factor = factorise(hessian)
    del hessian
    lower = np.tril(dpotri(factor, lower=True, overwrite_c=True)[0])
    variances = lower.diagonal().copy()
    if design.centre is not None:
        # The intercept on the user's columns is this combination of the centred coefficients.
        mix = np.append(-design.centre, 1.0)
        variances[-1] = 2 * mix @ lower @ mix - mix**2 @ variances
    if np.isinf(C):
        variances[(variances * diagonal > 1 / COLLINEAR) | (diagonal == 0)] = np.inf
    return np.sqrt(variances)


def coefficient_table(
    names: Sequence[str], estimates: np.ndarray, errors: np.ndarray, alpha: float = 0.05
) -> "pd.DataFrame":
    """Return Wald's z, its two-sided p-value and the 1 − alpha interval for each estimate."""
    import pandas as pd

    if not 0 < alpha < 1:
        raise ValueError(f"alpha must lie between 0 and 1, not {alpha!r}.")
    z, reach = estimates / errors, ndtri(1 - alpha / 2) * errors
    columns = {
        "coef": estimates,
        "std_error": errors,
        "z": z,
        "p_value": 2 * ndtr(-np.abs(z)),
        "ci_low": estimates - reach,
        "ci_high": estimates + reach,
    }
    return pd.DataFrame(columns, index=list(names))
