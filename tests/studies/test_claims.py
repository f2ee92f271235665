import numpy as np
import pytest

from ueml.errors import UserError
from ueml.experiment.results import DatasetScores
from ueml.report.blocks import Table
from ueml.report.claims import section
from ueml.studies.claims import FAILS, HOLDS, UNDECIDED, judge_claims


def judge(**gaps):
    """Judge data sets on which the Markov error is above the iid error by these gaps."""
    rng, scores = np.random.default_rng(0), {}
    for name, gap in gaps.items():
        fits = [
            {"method": method, "sample_size": 500, "split": split, "seed": seed, "leaky": False}
            | {"error": 0.2 + shift + rng.normal(0, 0.005), "sparsity": rng.random()}
            for method, shift in (("iid", 0), ("markov", gap))
            for split in range(10)
            for seed in range(5)
        ]
        scores[name] = DatasetScores(name, fits, 1 / 3)
    return judge_claims(scores, 0.05)


@pytest.mark.parametrize(("gap", "verdict"), [(-0.03, HOLDS), (0, UNDECIDED), (0.03, FAILS)])
def test_a_claim_needs_every_case(gap, verdict):
    claim = judge(skin=-0.02, wine=gap)["claims"][0]
    assert (claim["key"], claim["verdict"]) == ("mean", verdict)
    assert [case["verdict"] for case in claim["cases"]] == [HOLDS, verdict]


def test_the_report_sets_the_printed_value_beside_ours():
    result = section(judge(skin=-0.02, wine=0.03) | {"shapes": {}})
    assert "they win on skin, lose on wine" in result.headlines[1]
    tables = {block.name: block for block in result.blocks if isinstance(block, Table)}
    name, printed_iid, iid, printed_markov, markov = tables["table_2"].rows[0]
    assert (name, printed_iid, printed_markov) == ("skin", "8.92 ± 0.48", "8.86 ± 0.54")
    assert [float(text.split()[0]) for text in (iid, markov)] == pytest.approx([20, 18], abs=0.2)


def test_other_data_has_no_claims():
    with pytest.raises(UserError, match=r"paper\.yaml"):
        judge(mine=0)
