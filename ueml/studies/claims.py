"""The claims of Qian, Xiao and Hu (2023), each tested wherever the paper prints a Markov win."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ueml.errors import UserError
from ueml.experiment.comparison import compare_pair
from ueml.experiment.results import DatasetScores, Row
from ueml.experiment.statistics import holm
from ueml.studies.printed import (
    CURVE_SIZES,
    ERRORS,
    FEWER_CELLS,
    FEWER_ERRORS,
    RIVAL_ERRORS,
    RIVALS,
    SIGNED_RANKS,
    SIZE,
)

HOLDS, FAILS, UNDECIDED = VERDICTS = ("holds", "does not hold", "undecided")
_VERDICT_OF_SIGN = {-1: HOLDS, 1: FAILS, 0: UNDECIDED}


class Case(NamedTuple):
    """The claim that `markov` has less of `quantity` than `other`. Both are (method, size)."""

    dataset: str
    markov: tuple[str, int] = ("markov", SIZE)
    other: tuple[str, int] = ("iid", SIZE)
    quantity: str = "error"


def _claims() -> Iterator[tuple[str, str, list[Case]]]:
    yield (
        "mean",
        "Markov rows give a lower mean error than iid rows",
        [Case(name) for name in ERRORS],
    )
    cases = [
        Case(name, quantity="spread")
        for name, (iid, markov) in ERRORS.items()
        if markov[1] < iid[1]
    ]
    yield "spread", "Markov rows give a lower spread of the error", cases
    cases = [
        Case(name, ("markov", sizes[-1]), ("iid", sizes[-1])) for name, sizes in CURVE_SIZES.items()
    ]
    yield "large", "Markov rows give a lower error in large samples", cases
    cases = [Case(name, cell, FEWER_CELLS[0]) for name in FEWER_ERRORS for cell in FEWER_CELLS[1:]]
    yield "fewer", "Fewer Markov rows beat 2,000 iid rows", cases
    for rival, title in zip(RIVALS[2:], ("an SVM", "a random forest", "AdaBoost"), strict=True):
        wins = [
            name for name, errors in RIVAL_ERRORS.items() if errors[0] < errors[RIVALS.index(rival)]
        ]
        yield rival, f"Markov rows beat {title}", [Case(name, other=(rival, SIZE)) for name in wins]
    yield (
        "sparse",
        "Markov rows give a sparser classifier",
        [Case(name, quantity="density") for name in ERRORS],
    )


def judge_claims(scores: dict[str, DatasetScores], alpha: float) -> Row:
    """Return the claims, Table 5's tests, and the errors behind the paper's tables and figures.

    A claim holds if every case does, which needs no adjustment. It does not hold if a case shows
    the opposite after Holm's correction over the claim's cases.
    """
    claims = []
    for key, text, cases in _claims():
        if tests := [test for case in cases if (test := _test(scores, case, alpha))]:
            claims.append(
                {
                    "key": key,
                    "text": text,
                    "cases": tests,
                    "verdict": _overall(tests, "verdict", "p_unadjusted", alpha),
                    "wilcoxon_verdict": _overall(tests, "wilcoxon_verdict", "wilcoxon_p", alpha),
                    "counts": _count(tests, "verdict"),
                    "wilcoxon_counts": _count(tests, "wilcoxon_verdict"),
                }
            )
    if not claims:
        raise UserError(
            f"The claims study needs iid and markov at size {SIZE} on one of the paper's data "
            "sets. Start from config/paper.yaml, or remove claims from studies."
        )
    rivals = (Case(name, other=(rival, SIZE)) for rival, name in SIGNED_RANKS)
    return {
        "claims": claims,
        "signed_ranks": [test for case in rivals if (test := _test(scores, case, alpha))],
        "cells": [
            {
                "dataset": name,
                "method": method,
                "size": size,
                "errors": found.matrix(method, size, "error"),
            }
            for name, found in scores.items()
            for method, size in found.cells
        ],
        "leaky": [name for name, found in scores.items() if found.leaky],
    }


def _test(scores: dict[str, DatasetScores], case: Case, alpha: float) -> Row | None:
    found = scores.get(case.dataset)
    if found is None or not {case.markov, case.other} <= found.cells.keys():
        return None
    markov, other = (_quantity(found, cell, case.quantity) for cell in (case.markov, case.other))
    if not np.isfinite(markov - other).all():
        return None
    test = case._asdict() | compare_pair(markov - other, found.ratio, alpha)
    real = test["p_unadjusted"] is not None and test["p_unadjusted"] < alpha
    return test | {
        "verdict": _VERDICT_OF_SIGN[int(np.sign(test["difference"])) * real],
        "wilcoxon_verdict": _VERDICT_OF_SIGN[test["wilcoxon_sign"] * (test["wilcoxon_p"] < alpha)],
    }


def _quantity(scores: DatasetScores, cell: tuple[str, int], quantity: str) -> np.ndarray:
    if quantity == "density":
        return 1 - scores.matrix(*cell, "sparsity")
    errors = scores.matrix(*cell, "error")
    if quantity == "error":
        return errors
    return errors.std(axis=1, ddof=1, keepdims=True) if errors.shape[1] > 1 else errors * np.nan


def _overall(tests: list[Row], verdict: str, p_value: str, alpha: float) -> str:
    adjusted = holm([test[p_value] for test in tests])
    if any(
        test[verdict] == FAILS and p is not None and p < alpha
        for test, p in zip(tests, adjusted, strict=True)
    ):
        return FAILS
    return HOLDS if all(test[verdict] == HOLDS for test in tests) else UNDECIDED


def _count(tests: list[Row], key: str) -> dict[str, int]:
    return {verdict: sum(test[key] == verdict for test in tests) for verdict in VERDICTS}
