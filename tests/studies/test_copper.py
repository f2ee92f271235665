import datetime
import json

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import KFold, cross_val_predict
from statsmodels.stats.contingency_tables import mcnemar

from ueml.errors import UserError
from ueml.report.copper import section
from ueml.studies.copper import run_copper


def write_prices(path, strength=0.0, days=70, last_volume=1e4):
    rng = np.random.default_rng(0)
    spread, volume = rng.uniform(0.1, 1, days), rng.uniform(1e3, 1e4, days)
    volume[-2:] = last_volume
    changes = 0.1 * (rng.standard_normal(days) + strength * (spread - 0.55))
    price = 20 + np.cumsum(np.append(0, changes[:-1]))
    first = datetime.date(2020, 1, 1)
    lines = [
        f"{first + datetime.timedelta(day)},{20 + spread[day]},20,{volume[day]},{price[day]}"
        for day in reversed(range(days))
    ]
    path.write_text("\n".join(["Date,High,Low,Volume,Adj Close", *lines]))
    return path


def test_the_books_example(real_data):
    result = run_copper(real_data / "CU.csv")
    assert np.round(result["weights"]["least_squares"], 4).tolist() == [-0.6179, 2.1901, -0.0453]
    assert round(result["rms"]["least_squares"], 4) == 0.4896
    right = {name: score["right"] for name, score in result["scores"]["training"].items()}
    assert right == {
        "least_squares": 70,
        "maximum_likelihood": 69,
        "majority": 64,
        "book_weights": 73,
    }
    assert sum(result["rises"]) == 59
    assert not result["predicts"]


def test_validation_matches_scikit_learn(tmp_path):
    result = run_copper(write_prices(tmp_path / "p.csv", 2), folds=4, margin=0)
    X, y = np.array(result["features"]), np.array(result["rises"])
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    called = cross_val_predict(peer, X, y, cv=KFold(4))
    score = result["scores"]["k_fold"]["maximum_likelihood"]
    expected = precision_recall_fscore_support(y, called, average="binary")[:3]
    assert (score["precision"], score["recall"], score["f1"]) == pytest.approx(expected)
    walked = [peer.fit(X[:day], y[:day]).predict(X[day : day + 1])[0] for day in range(23, 69)]
    assert result["calls"]["walk_forward"]["maximum_likelihood"] == walked


def test_later_days_do_not_reach_earlier_calls(tmp_path):
    plain, spiked = (
        run_copper(write_prices(tmp_path / "p.csv", last_volume=volume))["calls"]["walk_forward"]
        for volume in (1e4, 1e12)
    )
    assert plain["least_squares"][:-1] == spiked["least_squares"][:-1]


@pytest.mark.parametrize(("strength", "words"), [(0, "shows no power"), (10, "predicts the next")])
def test_the_verdict_finds_a_real_effect_and_no_other(tmp_path, strength, words):
    result = run_copper(write_prices(tmp_path / "p.csv", strength))
    assert result["predicts"] == (strength > 0)
    assert words in section(result).headlines[0]


def test_the_test_against_the_majority_is_half_of_mcnemars(tmp_path):
    result = run_copper(write_prices(tmp_path / "p.csv", 6))
    calls, y = result["calls"]["walk_forward"], np.array(result["rises"])[23:]
    table = np.bincount(2 * (calls["least_squares"] == y) + (calls["majority"] == y)).reshape(2, 2)
    assert result["metrics"]["p_majority"] == pytest.approx(mcnemar(table).pvalue / 2)


def test_a_threshold_that_leaves_few_rises_still_gives_a_report(tmp_path):
    path = write_prices(tmp_path / "p.csv")
    result = json.loads(json.dumps(run_copper(path, rise_threshold=0.17), allow_nan=False))
    assert 0 < sum(result["rises"]) < 5
    assert result["scores"]["k_fold"]["majority"]["precision"] is None
    assert all(np.isfinite(value) for value in result["metrics"].values())
    assert "by more than 0.17" in section(result).blocks[0]


@pytest.mark.parametrize("bad", [{"rise_threshold": 5}, {"folds": 1}, {"margin": 0.5}])
def test_bad_settings_are_named(tmp_path, bad):
    with pytest.raises(UserError, match=next(iter(bad))):
        run_copper(write_prices(tmp_path / "p.csv"), **bad)


def test_a_missing_column_is_named(tmp_path):
    path = write_prices(tmp_path / "p.csv")
    path.write_text(path.read_text().replace("Volume", "Shares"))
    with pytest.raises(UserError, match=r"p\.csv.*'Volume'"):
        run_copper(path)
