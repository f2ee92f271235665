# Which rows should a logistic regression be trained on, and is the gain real?


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/comparison.smk"
include: "workflow/rules/studies.smk"
include: "workflow/rules/report.smk"


rule all:
    """Everything that the config asks for."""
    default_target: True
    input:
        records("publish"),
        PUBLISHED,
        CATCH_UP,
    message:
        "all"


rule data:
    """Only fetch and read the data sets."""
    input:
        records("download"),


onstart:
    without_traceback(session.start)


onsuccess:
    session.succeed()


onerror:
    session.fail(workflow.execution_settings.keep_going)
