import json

import numpy as np
import pytest
from sklearn.metrics import log_loss

from ueml.report.excess_risk import section
from ueml.studies.excess_risk import excess_risks, measure_excess_risk


@pytest.fixture(scope="module")
def result():
    return json.loads(json.dumps(measure_excess_risk([200, 800, 3200], 12), allow_nan=False))


def test_excess_risks_match_scores_on_simulated_labels():
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 2, 400_000)
    fitted, y = 2 * truth + 2, rng.logistic(size=len(truth)) < truth
    loss = [log_loss(y, 1 / (1 + np.exp(-f))) for f in (fitted, truth)]
    error = [np.mean((f > 0) != y) for f in (fitted, truth)]
    expected = (loss[0] - loss[1], error[0] - error[1])
    assert excess_risks(fitted, truth) == pytest.approx(expected, rel=0.04)


def test_iid_rows_follow_the_classical_rate_and_the_raw_chain_stalls(result):
    for problem in result["problems"].values():
        methods = problem["methods"]
        # Five coefficients cost 5/(2m) in log-loss.
        assert methods["iid"]["loss"]["mean"][-1] == pytest.approx(5 / 6400, rel=0.5)
        assert methods["iid"]["loss"]["slope"] == pytest.approx(-1, abs=0.3)
        assert methods["markov"]["loss"]["slope"] == pytest.approx(-1, abs=0.3)
        assert methods["markov_raw"]["loss"]["slope"] > -0.1
        bounds = problem["bounds"]
        assert (np.array(bounds["markov"]["loss"]) > bounds["iid"]["loss"]).all()


def test_the_sentences_follow_the_numbers(result):
    def text(result):
        return " ".join(block for block in section(result).blocks if isinstance(block, str))

    slope = result["problems"]["equal classes"]["methods"]["iid"]["loss"]["slope"]
    assert f"slope {slope:.2f} for iid rows" in text(result)
    assert "vacuous at every size" in text(result)
    loose = {name: one | {"trivial_loss": 1e9} for name, one in result["problems"].items()}
    assert "vacuous at no size" in text(result | {"problems": loose})


def test_one_size_gives_no_slope():
    with pytest.raises(ValueError, match="two or more sizes"):
        measure_excess_risk([500, 500])
