PUBLISHED = [plan.root / name for name in plan.published_files()]

# Snakemake skips its handlers when nothing is to be done, so a store that is behind needs a job.
CATCH_UP = []
if workflow.is_main_process and plan.publish.done and session.tracking_is_behind:
    CATCH_UP = [plan.root / "steps" / "catching-up"]


# Draw the figures and write the page.
use rule download as report with:
    output:
        pattern("report"),
    log:
        pattern("report", LOG),


rule publish:
    """Copy the current results to their fixed names."""
    input:
        inputs(plan.publish),
    output:
        records("publish"),
        PUBLISHED,
    log:
        plan.publish.folder / LOG,
    localrule: True
    params:
        job=plan.publish,
    message:
        "publish"
    script:
        "../../scripts/publish.py"


rule track:
    """Bring MLflow up to date with the result files."""
    output:
        temp(touch(plan.root / "steps" / "catching-up")),
    localrule: True
    message:
        "catch up with tracking"
