import json
import math
import subprocess
import sys

import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import binom

from ueml.errors import UserError
from ueml.studies.bagging import plan_bagging, plan_key, simulate_point
from ueml.theory.bagging import predict_bagging


@pytest.mark.parametrize(
    "point", [(480, 60, 0.5, 0, 0), (240, 60, 0.5, 1, 0.1), (60, 60, 1, 2, 0.2)]
)
def test_simulation_agrees_with_the_theory(point):
    row = simulate_point(*point, 80, 4)
    assert row["separable"] == row["unconverged"] == 0
    for suffix, slack in (("", 0.005), ("_mse", 0.04), ("_misclassification", 0.002)):
        gap = abs(row[f"simulated{suffix}"] - row[f"predicted{suffix}"])
        assert gap <= 3 * row[f"simulated{suffix}_se"] + slack


def test_separable_tables_are_counted_at_covers_rate():
    # At c = 1 a table has one subsample, which Cover (1965) gives the chance of separating.
    row = simulate_point(44, 20, 1, 0, 0, 300, 2)
    chance = binom.cdf(19, 43, 0.5)
    assert row["separable"] == pytest.approx(300 * chance, abs=3 * binom.std(300, chance))


def test_a_point_below_the_boundary_has_counts_and_no_numbers():
    row = json.loads(json.dumps(simulate_point(100, 40, 0.5, 1, 0, 5, 3), allow_nan=False))
    assert row["separable"] == 5
    assert row["predicted"] is row["simulated"] is row["simulated_se"] is None
    assert row["delta"] < row["smallest_delta"]


def test_the_theory_gets_the_overlap_after_rounding():
    row = simulate_point(101, 10, 0.45, 0, 0, 1, 2)
    assert row["delta"] == 4.5
    assert row["predicted"] == predict_bagging(4.5, 20 / 45).correlation


def test_the_seed_follows_the_values():
    assert simulate_point(80, 10, 0.5, 1, 0, 3, 2) == simulate_point(80, 10, 0.5, 1.0, 0.0, 3, 2)


@pytest.mark.parametrize(
    ("point", "message"),
    [
        ((10, 5, 0.01, 0, 1), "c·n"),
        ((10**6, 10**4, 0.5, 0, 1), "cells"),
        ((50, 5, 0.5, -1, 1), "kappa must"),
    ],
)
def test_bad_points_are_refused(point, message):
    with pytest.raises(UserError, match=message):
        simulate_point(*point, 2, 2)


def test_plans_reach_the_minimum_of_a_direct_search():
    plan = plan_bagging(4, 1)
    for criterion, c, count in (
        ("mse", 1, 1),
        ("misclassification", 0.5, 10),
        ("mse", 0.25, math.inf),
    ):

        def error(log_lam, criterion=criterion, c=c, count=count):
            return getattr(predict_bagging(4 * c, c, 1, math.exp(log_lam), count), criterion)

        key = plan_key(criterion, c, count)
        best = minimize_scalar(error, bounds=(-6, 2), options={"xatol": 1e-2})
        assert plan[key] == pytest.approx(best.fun, rel=1e-5)
        assert plan[key] == pytest.approx(error(math.log(plan[f"{key}_lambda"])))
        assert plan[key] > plan["bayes"]


def test_the_study_starts_without_the_slow_imports():
    code = (
        "import sys, ueml.studies.bagging; sys.exit(bool({'sklearn', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
