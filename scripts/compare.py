"""Gather the scores, test each method against the references, and recommend one."""

from itertools import groupby
from operator import itemgetter

from ueml.execution import execute
from ueml.experiment.comparison import compare, recommend, summarise
from ueml.experiment.metrics import METRICS
from ueml.experiment.results import Row, by_dataset
from ueml.files import write_csv, write_json
from ueml.jobs import Job, Run

SCORES = (
    "dataset",
    "method",
    "sample_size",
    "split",
    "seed",
    *METRICS,
    "rows_fitted",
    "rows_read",
    "fit_seconds",
    "threshold",
    "sparsity",
    "capped",
    "leaky",
    "warning",
)
LOGGED = ("difference", "ci_low", "ci_high", "p_value", "wilcoxon_statistic", "wilcoxon_p")
TESTS = (
    "dataset",
    "sample_size",
    "method_a",
    "method_b",
    "metric",
    "difference",
    "ci_low",
    "ci_high",
    "wilcoxon_statistic",
    "wilcoxon_p",
    "wilcoxon_method",
    "p_unadjusted",
    "p_value",
    "winner",
    "leaky",
)


def main(job: Job) -> list[Run]:
    metric, references, alpha, tolerance = itemgetter("metric", "references", "alpha", "tolerance")(
        job.settings
    )
    fits = [fit for part in job.read_all("fit", "fits.json").values() for fit in part]
    ratios = {name: facts["ratio"] for name, facts in job.read_all("split", "facts.json").items()}
    summary, tests, advice = [], [], {}
    for name, scores in by_dataset(fits, ratios).items():
        summary += summarise(scores, alpha)
        tests += compare(scores, metric, references, alpha)
        advice[name] = recommend(scores, metric, alpha, tolerance)
        chosen = scores.cells[advice[name]["method"], advice[name]["sample_size"]]
        advice[name]["rows_asked"] = chosen[0]["rows_asked"]
    for name, header, rows in (
        ("scores", SCORES, fits),
        ("summary", tuple(summary[0]), summary),
        ("tests", TESTS, tests),
    ):
        write_csv(job.folder / f"{name}.csv", header, map(itemgetter(*header), rows))
        write_json(job.folder / f"{name}.json", rows)
    write_json(job.folder / "ratios.json", ratios)
    write_json(job.folder / "advice.json", advice)
    cell = itemgetter("dataset", "method_a", "sample_size")
    return [describe(job, list(group)) for _, group in groupby(sorted(tests, key=cell), cell)]


def describe(job: Job, tests: list[Row]) -> Run:
    """One run for a method's tests against all its references."""
    first = tests[0]
    params = {key: first[key] for key in ("dataset", "sample_size", "metric")}
    params |= {"method": first["method_a"], "alpha": job.settings["alpha"]}
    return job.run(
        f"test {first['dataset']} {first['method_a']} {first['sample_size']}",
        params,
        {f"vs_{test['method_b']}/{name}": test[name] for test in tests for name in LOGGED},
        version=tests,
        tags={"leaky": first["leaky"]}
        | {f"vs_{test['method_b']}/winner": test["winner"] or "undecided" for test in tests},
    )


if __name__ == "__main__":
    execute(globals()["snakemake"].params.job, main)
