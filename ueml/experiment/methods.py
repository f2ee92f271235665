"""The table of methods. It names estimators by text, so that a job imports only its own."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

# The `sample_size` of a method that fits all the training rows.
ALL_ROWS = 0
# The estimator's default, which the plan needs without importing it.
MARKOV_ROUNDS = 2


@dataclass(frozen=True)
class Method:
    """How a method gets its rows, and what fits them.

    `rows` is "sample" for a uniform sample, "equal" for a uniform sample of as many rows as
    `markov` fits in all, "own" where the estimator samples, and "all" for every training row.
    """

    estimator: str
    rows: Literal["sample", "equal", "own", "all"] = "sample"
    smote: bool = True
    arguments: dict[str, Any] = field(default_factory=dict)
    seeded: bool = True
    summary: str = field(default="", repr=False)

    @property
    def module(self) -> str:
        return self.estimator.rpartition(".")[0]

    @property
    def is_handed_rows(self) -> bool:
        return self.rows in ("sample", "equal")

    @property
    def is_baseline(self) -> bool:
        return not self.estimator.startswith("ueml.")

    @property
    def is_linear(self) -> bool:
        return not self.is_baseline and self.arguments.get("kernel", "linear") == "linear"


def _weighted(summary: str, **arguments: str) -> Method:
    estimator = "ueml.estimators.subsampled.SubsampledLogisticRegression"
    return Method(estimator, "own", smote=False, summary=summary, arguments=arguments)


_PLAIN = "ueml.experiment.plain.PlainLogisticRegression"

METHODS = {
    "iid": Method(_PLAIN, summary="logistic regression on N uniform rows"),
    "iid_equal": Method(
        _PLAIN, "equal", summary="logistic regression on as many uniform rows as markov fits in all"
    ),
    "markov": Method(
        "ueml.estimators.markov.MarkovLogisticRegression",
        "own",
        summary="the paper's ueMC: a pilot, then rounds of N rows chosen by its chain",
    ),
    "markov_weighted": _weighted(
        "a pilot and rounds of N rows from a Metropolis chain, weighted to stand for all rows",
        sampler="markov_weighted",
    ),
    "markov_kernel": _weighted(
        "markov_weighted with an RBF kernel", sampler="markov_weighted", kernel="rbf"
    ),
    "osmac": _weighted("optimal subsampling (Wang, Zhu and Ma 2018)", sampler="osmac"),
    "lcc": _weighted("local case-control sampling (Fithian and Hastie 2014)", sampler="lcc"),
    "full": Method(
        "ueml.estimators.refined.RefinedLogisticRegression",
        "all",
        smote=False,
        seeded=False,
        summary="the exact logistic regression on all training rows",
    ),
    "least_squares": Method(
        "ueml.estimators.least_squares.LeastSquaresLogisticRegression",
        "all",
        smote=False,
        seeded=False,
        summary="a logistic curve fitted by least squares to all training rows",
    ),
    "bagged": Method(
        "ueml.estimators.bagged.BaggedLogisticRegression",
        "all",
        smote=False,
        summary="the average of logistic regressions on subsamples of all training rows",
    ),
    "svm": Method("sklearn.svm.SVC", summary="a support vector machine"),
    "random_forest": Method("sklearn.ensemble.RandomForestClassifier", summary="a random forest"),
    "adaboost": Method("sklearn.ensemble.AdaBoostClassifier", summary="AdaBoost on stumps"),
}


def resolve_method(entry: dict[str, Any]) -> Method:
    """Return the method that a completed entry of the config's `methods` describes."""
    base = METHODS[entry["like"]] if "like" in entry else Method(entry["estimator"])
    return replace(
        base,
        rows=entry.get("rows", base.rows),
        arguments=dict(sorted((base.arguments | entry["params"]).items())),
    )
