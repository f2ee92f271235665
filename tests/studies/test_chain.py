import io
import json

import numpy as np
import pytest
from scipy.special import expit

from ueml.report.blocks import Figure
from ueml.report.chain import section
from ueml.studies.chain import study_chain


def table(n):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 3)).astype(np.float32)
    return X, (rng.logistic(size=n) < 2 * X[:, 0]).astype(np.int8)


@pytest.fixture(scope="module")
def result():
    return json.loads(json.dumps(study_chain(*table(30_000), 500, {}, 0), allow_nan=False))


def test_the_chain_avoids_misclassified_rows(result):
    margins = result["margins"]
    bayes_error = expit(-2 * np.abs(table(30_000)[0][:, 0])).mean()
    assert margins["all"]["wrong"] == pytest.approx(bayes_error, abs=0.015)
    assert margins["chosen"]["wrong"] < 0.7 * bayes_error
    assert sum(margins["all"]["shares"]) == pytest.approx(0.99, abs=1e-3)
    assert sum(result["distance"]["deciles"][:5]) == pytest.approx(
        result["distance"]["near"], abs=2e-3
    )
    exact = result["exact"]["acceptance_rate"]
    assert result["diagnostics"]["acceptance_rate"] == pytest.approx(exact, abs=0.08)


def test_a_chain_that_accepts_everything_shows_no_lean():
    params = {"max_rejections": 0, "boost": 1e12}
    result = study_chain(*table(5000), 500, params, 1)
    assert result["diagnostics"]["acceptance_rate"] == 1
    assert result["exact"]["doeblin"] == pytest.approx(1)
    assert abs(result["distance"]["near"] - 0.5) < 3 * result["distance"]["near_se"]


@pytest.mark.parametrize("params", [{"n_rounds": 0}, {"kernel": "rbf"}, {"max_rejections": 9999}])
def test_tiny_tables_and_other_settings_reach_the_page(params):
    result = study_chain(*table(12), 500, params, 0)
    json.dumps(result, allow_nan=False)
    assert section({"tiny": result}).blocks[-1].rows[0][:2] == ["tiny", 12]


def test_the_sentence_follows_the_numbers_and_names_stay_text(result):
    shares = {"$near^$": 0.7, "_far": 0.3, "level": 0.505}
    results = {
        name: result | {"distance": result["distance"] | {"near": share}}
        for name, share in shares.items()
    }
    blocks = section(results).blocks
    assert (
        "lie nearer to the boundary on $near^$; farther from the boundary on _far; "
        "neither clearly nearer nor farther on level."
    ) in blocks[0]
    margins, mixing = (block.canvas for block in blocks if isinstance(block, Figure))
    assert [panel.get_title() for panel in margins.axes] == list(shares)
    assert [text.get_text() for text in mixing.legends[0].get_texts()] == list(shares)
    mixing.savefig(io.BytesIO(), format="png", dpi=30)
