"""Gather every study's section into one page, with its figures and tables as files."""

from pkgutil import resolve_name

import yaml

from ueml.execution import execute
from ueml.files import read_json, write_json, write_text
from ueml.jobs import Job, Run
from ueml.report.blocks import Section
from ueml.report.comparison import comparison_sections
from ueml.report.evidence import Evidence
from ueml.report.page import write_page

# Studies whose verdict opens the page, and those that follow the comparison.
LEADING, TRAILING = ("claims", "ranks"), ("chain", "excess_risk", "bagging", "copper")


def main(job: Job) -> list[Run]:
    config = job.settings["config"]
    sections = studies(job, LEADING)
    if missing := job.settings.get("missing"):
        opening = "This report is incomplete: it leaves out these steps and all that needs them."
        sections.insert(0, Section("What is missing", [opening, *missing], [opening, *missing]))
    if "test" in job.inputs:
        sections += comparison_sections(gather(job))
    sections += studies(job, TRAILING)
    settings = yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None)
    write_text(job.folder / "config.yaml", settings)
    answer = write_page(job.folder, config["experiment"], sections, settings)
    write_json(job.folder / "answer.json", answer)
    artifacts = [job.folder / name for name in ("report.html", "config.yaml", "figures", "tables")]
    artifacts += job.result_tables()
    params = {
        key: config[key] for key in ("splits", "seeds", "metric", "alpha", "smote", "duplicates")
    }
    params |= {
        key: ", ".join(item["name"] for item in config[key]) for key in ("datasets", "methods")
    }
    version = [job.identity, job.key, answer]
    return [
        job.run(
            "report",
            params,
            version=version,
            tags={"answer": " ".join(answer)},
            artifacts=tuple(artifacts),
        )
    ]


def studies(job: Job, names: tuple[str, ...]) -> list[Section]:
    """Import a study's section only if the study ran, as some of them import a great deal."""
    return [
        resolve_name(f"ueml.report.{name}:section")(read_json(job.input(name) / "result.json"))
        for name in names
        if name in job.inputs
    ]


def gather(job: Job) -> Evidence:
    test = job.input("test")
    return Evidence(
        config=job.settings["config"],
        summary=read_json(test / "summary.json"),
        tests=read_json(test / "tests.json"),
        advice=read_json(test / "advice.json"),
        facts=job.read_all("split", "facts.json"),
        schemas=job.read_all("table", "schema.json"),
        models=job.read_all("model", "model.json"),
        fits=job.inputs["fit"],
    )


if __name__ == "__main__":
    execute(globals()["snakemake"].params.job, main)
