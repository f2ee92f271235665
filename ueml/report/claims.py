"""The paper's claims with our verdicts, then its tables and figures beside ours."""

from ueml.experiment.results import Row
from ueml.report import wording
from ueml.report.blocks import Figure, Section, Table
from ueml.report.reproduction import Reproduction
from ueml.studies.claims import FAILS, HOLDS, UNDECIDED, VERDICTS

_QUANTITIES = {"error": "error (%)", "spread": "s.d. over seeds (%)", "density": "1 − sparsity (%)"}


def section(result: Row) -> Section:
    claims, paper = result["claims"], Reproduction(result)
    verdicts = [claim["verdict"] for claim in claims]
    headlines = [
        f"Claims of Qian, Xiao and Hu (2023) tested: {len(claims)}. "
        f"Confirmed: {verdicts.count(HOLDS)}. Contradicted: {verdicts.count(FAILS)}. "
        f"Undecided: {verdicts.count(UNDECIDED)}."
    ]
    for claim in claims:
        if claim["key"] == "mean":
            headlines.append(
                f"The paper prints a lower error for Markov rows on all {len(claim['cases'])} of "
                f"these data sets. Under the corrected test, "
                f"{_outcome(claim['cases'], 'verdict')}. "
                f"Under Wilcoxon's test, {_outcome(claim['cases'], 'wilcoxon_verdict')}."
            )
    blocks: list[str | Table | Figure] = [
        "A claim is tested wherever the paper prints a Markov win. It holds if every case "
        "holds, and does not hold if a case shows the opposite after Holm's correction over its "
        "cases. A single case is judged by its own corrected t-test, without Holm's correction. "
        "The paper does not define sparsity, and a ridge fit has no zero coefficients, so Hoyer's "
        "measure of the coefficients stands in for it.",
        Table(
            "claims",
            "The paper's claims. Counts are cases that hold, show the opposite, and are undecided.",
            ["Claim", "Corrected test", "Cases", "Wilcoxon's test", "Cases"],
            [
                [
                    claim["text"],
                    claim["verdict"],
                    _counts(claim["counts"]),
                    claim["wilcoxon_verdict"],
                    _counts(claim["wilcoxon_counts"]),
                ]
                for claim in claims
            ],
        ),
        *paper.headline_figure(claims),
        _cases(claims, paper),
        *paper.blocks(),
    ]
    return Section("The Markov sampling paper", blocks, headlines)


def _counts(counts: dict[str, int]) -> str:
    return " / ".join(str(counts[verdict]) for verdict in VERDICTS)


def _outcome(cases: list[Row], key: str) -> str:
    wins, losses, rest = (
        [case["dataset"] for case in cases if case[key] == verdict] for verdict in VERDICTS
    )
    return (
        f"they win on {wording.listed(wins or ['none'])}, lose on "
        f"{wording.listed(losses or ['none'])}, and are undecided on {len(rest)}"
    )


def _cases(claims: list[Row], paper: Reproduction) -> Table:
    return Table(
        "claim_cases",
        "Every case, as Markov minus the other. The claim is that the difference is negative.",
        [
            "Data set",
            "Markov",
            "Other",
            "Quantity",
            "Difference",
            "From",
            "To",
            "Corrected p",
            "Verdict",
            "Wilcoxon p",
            "Wilcoxon's verdict",
        ],
        [
            [
                paper.title(case["dataset"]),
                *("{} ({})".format(*case[side]) for side in ("markov", "other")),
                _QUANTITIES[case["quantity"]],
                *(
                    wording.number("error", case[key])
                    for key in ("difference", "ci_low", "ci_high")
                ),
                wording.p_value(case["p_unadjusted"]),
                case["verdict"],
                wording.p_value(case["wilcoxon_p"]),
                case["wilcoxon_verdict"],
            ]
            for claim in claims
            for case in claim["cases"]
        ],
        folded=True,
    )
