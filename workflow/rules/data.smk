# Fetch or read a data set. Every other step is this rule under another name: a job's path says
# which job of the plan it is, and so gives its inputs, its script and its needs.
rule download:
    input:
        of_job(inputs),
    output:
        pattern("download"),
    log:
        pattern("download", LOG),
    threads: of_job(needs.threads)
    resources:
        mem_mb=of_job(needs.memory_mb),
        runtime=of_job(needs.minutes),
    params:
        job=of_job(lambda job: job),
    message:
        "{params.job.title}"
    script:
        "../../scripts/{params.job.script}"


# Make the train/test splits and their encodings.
use rule download as split with:
    output:
        pattern("split"),
    log:
        pattern("split", LOG),


# Plan the synthetic training rows of each split.
use rule download as smote with:
    output:
        pattern("smote"),
    log:
        pattern("smote", LOG),


# Oversample the whole table, as the paper does. Leaky.
use rule download as smote_before_split with:
    output:
        pattern("smote_before_split"),
    log:
        pattern("smote_before_split", LOG),
