import io

import pytest

from ueml.report.bagging import section
from ueml.report.blocks import Figure, Table
from ueml.studies.bagging import plan_bagging, plan_key, simulate_point


@pytest.fixture(scope="module")
def plan():
    return plan_bagging(4, 1)


def named(result, kind):
    return {block.name: block for block in result.blocks if isinstance(block, kind)}


def test_figure_one_plots_the_rows_and_names_the_separable(plan):
    points = [simulate_point(n, 20, c, 0, 0, 4, 2) for n in (80, 160) for c in (0.15, 0.9)]
    result = section(
        {"points": [*points, simulate_point(80, 20, 0.5, 1, 0.1, 1, 3)], "plans": [plan]}
    )
    figures = named(result, Figure)
    left, right = figures["bagging_correlation"].canvas.axes
    assert list(right.containers[0].lines[0].get_ydata()) == [points[3]["simulated"]]
    assert [text.get_text() for text in left.texts] == ["4 of 4 separable"]
    assert "Of 17 simulated tables, 8 had a separable subsample" in result.blocks[1]
    assert len(named(result, Table)["bagging_points"].rows) == 5
    for figure in figures.values():
        figure.canvas.savefig(io.BytesIO(), dpi=20)


def test_nothing_is_claimed_where_nothing_was_fitted():
    result = section({"points": [simulate_point(30, 20, 0.5, 0, 0, 2, 2)], "plans": []})
    assert result.headlines == []
    assert "no prediction at 1 of the points" in result.blocks[1]


def test_the_verdict_follows_the_table(plan):
    point = simulate_point(80, 20, 0.5, 1, 0.1, 2, 3)
    result = section({"points": [point], "plans": [plan]})
    assert result.headlines[-1].startswith("Bagging does not beat")
    assert [row[-1] for row in named(result, Table)["bagging_best"].rows] == ["ridge", "ridge"]

    better = plan | {plan_key("mse", 0.5, 100): 0.9 * plan[plan_key("mse")]}
    result = section({"points": [point], "plans": [better]})
    assert result.headlines[-1].startswith("Bagging beats")
    assert "-10.00%" in result.headlines[-1]
    row = named(result, Table)["bagging_best"].rows[1]
    assert (row[5], row[6], row[-2], row[-1]) == ("0.5", "100", "-10.00%", "bagging")
