"""The all-rows logistic regression under the user's own column names and units."""

import numpy as np

from ueml.data.encoding import Encoder
from ueml.data.table import Table
from ueml.estimators.refined import RefinedLogisticRegression
from ueml.experiment.results import Row

# Intervals need the whole Hessian, whose cost grows with the square of the columns.
MOST_COLUMNS = 2_000


def coefficient_rows(table: Table) -> list[Row]:
    """Fit the real rows at C = 1, and give 95% intervals, the strongest input first.

    A level's coefficient is its contrast to the commonest level of its category.
    """
    rows = np.arange(len(table))
    encoder = Encoder.fit(table, rows)
    if encoder.width > MOST_COLUMNS:
        return []
    X = encoder.transform(table, rows)
    X[:, encoder.redundant] = 0
    fit = RefinedLogisticRegression().fit(X, table.y).summary(X, table.y)[:-1]
    coef, reach = fit["coef"].to_numpy(), (fit["ci_high"] - fit["coef"]).to_numpy()
    scales = encoder.scales
    return [
        {
            "name": encoder.names[j],
            "standardised": coef[j],
            "reach": reach[j],
            "scale": scales[j],
        }
        for j in np.argsort(-np.abs(coef) / reach)
        if not encoder.redundant[j]
    ]
