import numpy as np
import pytest

from ueml.experiment.comparison import compare, recommend, summarise
from ueml.experiment.metrics import METRICS
from ueml.experiment.results import DatasetScores
from ueml.report.answer import answer
from ueml.report.evidence import Evidence
from ueml.report.plots import BETTER, WORSE, difference_figure
from ueml.studies.ranks import rank_methods


def scores(means, splits=10, name="toy", noise=0.003):
    """Scores with these means by (method, size), the same under every metric."""
    rng = np.random.default_rng(0)
    fixed = {"rows_read": 700, "fit_seconds": 1, "leaky": False, "capped": False, "warning": None}
    fits = [
        {"method": method, "sample_size": size, "split": split, "seed": seed}
        | {"rows_fitted": size or 1000, **fixed}
        | dict.fromkeys(METRICS, mean + rng.normal(0, noise))
        for (method, size), mean in means.items()
        for split in range(splits)
        for seed in range(3 if size else 1)
    ]
    return DatasetScores(name, fits, 1 / 3)


def evidence_of(found, metric, tests):
    methods = [{"name": name, "like": name, "params": {}} for name in dict(found.cells.keys())]
    config = {"metric": metric, "alpha": 0.05, "tolerance": 0.01, "methods": methods}
    config["datasets"] = [{"name": "toy", "sample_sizes": found.sizes}]
    advice = {"toy": recommend(found, metric, 0.05, 0.01)}
    facts = {"toy": {"splits": 10, "leaky": False}}
    return Evidence(config, summarise(found, 0.05), tests, advice, facts, {}, {}, {})


MEANS = {("iid", 100): 0.6, ("markov", 100): 0.55, ("svm", 100): 0.65, ("full", 0): 0.6}


@pytest.mark.parametrize(
    ("metric", "good", "bad"), [("error", "markov", "svm"), ("auc", "svm", "markov")]
)
def test_table_sentence_and_figure_agree_on_the_direction(metric, good, bad):
    found = scores(MEANS)
    tests = compare(found, metric, ["iid"], 0.05)
    assert {t["method_a"]: t["winner"] for t in tests} == {good: good, bad: "iid", "full": None}
    assert tests[0]["difference"] == pytest.approx(-0.05, abs=0.002)
    evidence = evidence_of(found, metric, tests)
    assert evidence.records("iid") == {good: [1, 0, 0], bad: [0, 1, 0], "full": [0, 0, 1]}
    (paired, *_) = compare(found, metric, ["full"], 0.05)
    margin = evidence.summary[0][f"{metric}_margin_to_full"]
    assert margin == pytest.approx(paired["ci_high"] - paired["difference"])
    text = answer(evidence, "toy")
    for phrase in (f"use {good} with", "optimistic", f"{good} is better by", f"{bad} is worse"):
        assert phrase in text
    axes = difference_figure(evidence, "iid").canvas.axes[0]
    labels = [label.get_text() for label in axes.get_yticklabels()]
    points = dict(zip(labels, (p for p in axes.lines if p.get_marker() == "o"), strict=True))
    assert (points[good].get_color(), points[bad].get_color()) == (BETTER, WORSE)
    assert points["markov"].get_xdata()[0] < 0 < points["svm"].get_xdata()[0]


def test_full_is_recommended_unless_beaten_and_the_smallest_close_sample_is_enough():
    means = {("iid", 50): 0.35, ("iid", 200): 0.3, ("iid", 500): 0.2995, ("full", 0): 0.3}
    advice = recommend(scores(means), "error", 0.05, 0.01)
    assert (advice["method"], advice["optimistic"]) == ("full", False)
    assert [test["sample_size"] for test in advice["enough"]] == [200, 500]
    whole = scores({("iid", 1000): 0.3, ("full", 0): 0.3})
    assert recommend(whole, "error", 0.05, 0.01)["enough"] == []


@pytest.mark.parametrize(
    ("iid", "markov", "ending"),
    [
        (0.7, 0.7, "It reads 700 rows to choose them. Of uniform rows, 200 are enough for iid."),
        (0.6, 0.7, "It reads 700 rows to choose them. No uniform sample was shown to be enough."),
        (0.7, 0.6, "it is at most 0.0100 worse than all rows."),
    ],
)
def test_a_sampler_that_is_enough_is_told_apart_from_a_uniform_sample(iid, markov, ending):
    found = scores({("iid", 200): iid, ("markov", 50): markov, ("full", 0): 0.7})
    assert answer(evidence_of(found, "auc", []), "toy").endswith(ending)


def test_ties_are_not_enough_and_a_coin_does_not_beat_chance():
    advice = recommend(scores({("iid", 50): 0.5, ("full", 0): 0.5}, noise=0), "f1", 0.05, 0.01)
    assert (advice["enough"], advice["beats_chance"]) == ([], False)


def test_holm_covers_one_reference_or_else_all_pairs():
    for references, count in ((["iid", "absent"], 3), (["absent"], 6)):
        tests = compare(scores(MEANS), "error", references, 0.05)
        best = min(tests, key=lambda test: test["p_unadjusted"])
        assert len(tests) == count
        assert best["p_value"] == pytest.approx(count * best["p_unadjusted"], abs=0)


def test_one_split_decides_nothing():
    for test in compare(scores(MEANS, splits=1), "error", ["iid"], 0.05):
        assert (test["p_value"], test["ci_low"], test["winner"]) == (None, None, None)


def test_ranks_give_demsars_critical_difference():
    tables = {str(i): scores(MEANS | {("full", 0): 0.2}, name=str(i)) for i in range(14)}
    result = rank_methods(tables, "error", 0.05)
    assert result["mean_ranks"] == {"full": 1, "markov": 2, "iid": 3, "svm": 4}
    assert result["critical_difference"] == pytest.approx(1.25, abs=0.005)
    assert result["friedman_statistic"] == pytest.approx(14 * 3)
