# The plan names every job after a hash of its data, code and settings. The rules below only look
# a job up by that name, so a change makes new paths, and Snakemake runs just the missing ones.

import os
import sys
from pathlib import Path

import psutil
from snakemake.utils import min_version

min_version("9.27")

HOME = Path(workflow.basedir)

# Jobs must run the code that was hashed, even where another copy is installed.
if (HOME / "ueml").is_dir():
    sys.path.insert(0, str(HOME))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(HOME), os.getenv("PYTHONPATH")]))

from ueml import resources as needs
from ueml.config import load_config
from ueml.errors import UserError
from ueml.jobs import LOG, RECORD
from ueml.plan import Plan
from ueml.session import Session


def without_traceback(action):
    try:
        return action()
    except (UserError, OSError) as error:
        print(f"ueml: {error}", file=sys.stderr)
        sys.exit(1)


plan = without_traceback(lambda: Plan(load_config(config, HOME), HOME))
session = Session(plan)
JOBS = {job.wildcard: job for job in plan.jobs.values()}
# Steps that run again when an input has been forced to.
FOLLOWERS = ("test", "model", "claims", "ranks", "report", "publish")

# Without a limit, Snakemake ignores what the jobs declare.
if workflow.is_main_process and workflow.local_exec and "mem_mb" not in workflow.global_resources:
    workflow.register_resource("mem_mb", psutil.virtual_memory().available // 10**6)


wildcard_constraints:
    job=r".+/[0-9a-f]{12}/[0-9a-f]{12}",


def pattern(rule, file=RECORD):
    return f"{plan.root}/steps/{rule}/{{job}}/{file}"


def records(rule):
    return [job.folder / RECORD for job in plan.jobs.values() if job.rule == rule]


def of_job(value):
    """Return a function of the wildcards that gives something of the job that they name."""
    return lambda wildcards: value(JOBS[wildcards.job])


def inputs(job):
    """A job that keeps costly work ignores its inputs' dates, as their hashes are in its path."""
    paths = [folder / RECORD for folders in job.inputs.values() for folder in folders.values()]
    return paths if job.rule in FOLLOWERS else [ancient(path) for path in paths]
