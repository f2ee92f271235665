"""What the binary classifiers share: input checks, labels and prediction."""

from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

# Rows are scored in blocks of this many cells, so that a float32 table is never copied whole.
BLOCK_CELLS = 1 << 18


class BinaryClassifier(ClassifierMixin, BaseEstimator):
    """A subclass's `fit` calls `_validate_fit` and sets `coef_` (1, d) and `intercept_` (1,).

    One that is not linear in X overrides `_decide`. One that takes CSR input says so in
    `_accept_sparse`.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {}
    _accept_sparse: ClassVar[str | bool] = False
    coef_: np.ndarray
    intercept_: np.ndarray

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = bool(self._accept_sparse)
        return tags

    def _validate_fit(self, X: Any, y: Any, *, scan: bool = True) -> tuple[Any, np.ndarray]:
        """Check the parameters and the data, set `classes_`, and return X and int8 y in {0, 1}.

        A numeric array is never copied, and keeps its type. With `scan=False` it is not read
        either: take its rows through `gather_rows`, which checks them.
        """
        self._validate_params()
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        X = self._validate_table(X, reset=True)
        if scan:
            assert_all_finite(X, input_name="X")
        if not (type(y) is np.ndarray and y.ndim == 1):
            y = column_or_1d(y, warn=True)
        if len(y) != X.shape[0]:
            raise ValueError(f"X has {X.shape[0]} rows but y has {len(y)}.")
        self.classes_, labels = _encode_labels(y)
        return X, labels

    def _validate_table(self, X: Any, *, reset: bool) -> Any:
        # check_array takes longer than a small fit, and has nothing to do for a plain array.
        plain = type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype.kind in "fiub"
        X = validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=plain,
            accept_sparse=self._accept_sparse,
            ensure_all_finite=False,
        )
        # A list that holds None comes back as objects.
        return X.astype(np.float64) if X.dtype == object else X

    def _decide(self, rows: Any) -> np.ndarray:
        """Return the log-odds of a block of checked rows."""
        return rows @ self.coef_[0] + self.intercept_[0]

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the log-odds of `classes_[1]`."""
        return self._decide_table(X)

    def _decide_table(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = self._validate_table(X, reset=False)
        if sparse.issparse(X):
            assert_all_finite(X, input_name="X")
            return self._decide(X)
        size = max(1, BLOCK_CELLS // X.shape[1])
        blocks = (gather_rows(X, slice(first, first + size)) for first in range(0, len(X), size))
        return np.concatenate([self._decide(block) for block in blocks])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probabilities of the classes, in the order of `classes_`."""
        odds = self._decide_table(X)
        return expit(np.column_stack([-odds, odds]))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return the logarithms of `predict_proba`, accurate also where that rounds to 0."""
        odds = self._decide_table(X)
        return -np.logaddexp(0, np.column_stack([odds, -odds]))

    def predict(self, X: Any) -> np.ndarray:
        """Return the more probable class."""
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(np.intp)]


def gather_rows(X: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
    """Return X[rows] as C-ordered float64, and refuse NaN and infinity among them."""
    # `take` is twice as quick as indexing, but would first copy a table in any other order.
    quick = X.flags.c_contiguous and X.flags.aligned and not isinstance(rows, slice)
    block = X.take(np.asarray(rows), axis=0) if quick else X[rows]
    finite = np.isfinite(block)
    if not finite.all():
        row, column = np.argwhere(~finite)[0]
        kind = "NaN" if np.isnan(block[row, column]) else "infinity"
        position = range(len(X))[rows][row] if isinstance(rows, slice) else rows[row]
        raise ValueError(
            f"Input X contains {kind} in row {position}, column {column}. "
            "Impute the value or drop the row."
        )
    return np.ascontiguousarray(block, dtype=np.float64)


def make_rng(random_state: Any) -> np.random.Generator:
    """Return a generator from None, a seed, a Generator or a RandomState."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return np.random.default_rng(random_state)


def _encode_labels(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if y.dtype.kind in "fiub":
        # No sort: on a long table, reading the labels is most of a subsample fit's work.
        classes = np.array([y.min(), y.max()])
        if y.dtype.itemsize == 1 and classes[0] == 0 and classes[1] == 1:
            return classes, y.view(np.int8)
        positive = y == classes[1]
        counted = np.count_nonzero(positive) + np.count_nonzero(y == classes[0])
        if counted == len(y) and np.isfinite(classes).all():
            return classes, positive.view(np.int8)
    assert_all_finite(y, input_name="y")
    try:
        check_classification_targets(y)
        classes = np.unique(y)
    except TypeError as error:
        raise ValueError("y mixes text with missing values or numbers. Use two labels.") from error
    if len(classes) == 1:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}. A fit needs two.")
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported. y has {len(classes)} classes: "
            "merge them into two, or wrap the estimator in OneVsRestClassifier."
        )
    return classes, (y == classes[1]).view(np.int8)
