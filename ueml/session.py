"""What happens around the jobs of one run: the lock, tracking, and the closing message."""

import json
import runpy
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from ueml.errors import UserError
from ueml.execution import execute, write_failure
from ueml.files import read_json
from ueml.jobs import FAILURE, LOG, Job
from ueml.plan import Plan
from ueml.tracking.store import is_synced, mark_behind

# Jobs that can do with only some of their inputs, and the input that each cannot do without.
_GATHERERS = {"test": "fit", "model": "test", "report": None, "publish": "report"}


class Session:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.folders = [folder.relative_to(plan.root).as_posix() for folder in plan.jobs]
        # The system frees this lock when the process dies, so a killed run leaves none behind.
        self.lock = FileLock(plan.root / "steps" / "run.lock", blocking=False)

    @property
    def tracking_is_behind(self) -> bool:
        return not is_synced(self.plan.root, self.folders)

    def start(self) -> None:
        self._check_methods()
        try:
            self.lock.acquire()
        except Timeout:
            raise UserError(
                f"Experiment {self.plan.root.name!r} is already running in this folder. "
                "Wait for it, or give this run another name with --config experiment=NAME."
            ) from None
        self.started = time.time()
        mark_behind(self.plan.root)
        self.follower = subprocess.Popen(
            [sys.executable, "-P", "-m", "ueml.tracking.follower", str(self.plan.root)],
            stdin=subprocess.PIPE,
            text=True,
            start_new_session=True,  # Ctrl-C stops the jobs; the follower still logs what finished.
        )
        print(json.dumps(self.folders), file=self.follower.stdin, flush=True)

    def succeed(self) -> None:
        self.follower.communicate()
        if self.plan.publish.done:
            self._announce(self.plan.report)

    def fail(self, keep_going: bool) -> None:
        failures: dict[Path, str] = {}
        with suppress(OSError):  # On a full disk, the jobs' own messages must stay the last word.
            for job in self.plan.jobs.values():
                if message := self._failure(job):
                    failures[job.folder] = message
            if keep_going:
                self._report_what_finished(failures)
        self.follower.communicate()
        for message in failures.values():
            _say(f"ueml: {message}")

    def _check_methods(self) -> None:
        """Check the user's estimators and arguments, whose imports are too slow for every start."""
        for job in self.plan.jobs.values():
            method = job.settings.get("recipe")
            if method and not job.done and _is_customised(job, self.plan):
                from ueml.experiment.fitting import check_method

                check_method(job.settings["method"], method)

    def _failure(self, job: Job) -> str | None:
        """Return why a job of this run failed. One that was killed could not record it."""
        log, failure = job.folder / LOG, job.folder / FAILURE
        if job.done or not log.exists() or log.stat().st_mtime < self.started:
            return None
        if not failure.exists() or failure.stat().st_mtime < self.started:
            if shutil.disk_usage(job.folder).free < 1 << 20:
                return f"{job.title} failed: the disk is full. Make room and run the same command."
            cause = "it was stopped from outside, perhaps for lack of memory or time."
            write_failure(job, f"{job.title} failed: {cause}", self.started)
        return read_json(failure)["runs"][0]["tags"]["error"]

    def _report_what_finished(self, failures: dict[Path, str]) -> None:
        """Snakemake runs no job with a missing input, so stand-ins gather what there is."""
        available = {folder: folder for folder, job in self.plan.jobs.items() if job.done}
        for folder, job in self.plan.jobs.items():
            if job.rule not in _GATHERERS or job.done or folder in failures:
                continue
            inputs = {
                role: found
                for role, folders in job.inputs.items()
                if (found := {name: available[f] for name, f in folders.items() if f in available})
            }
            if not inputs or _GATHERERS[job.rule] not in (None, *inputs):
                continue
            if job.rule == "model" and job.name not in read_json(
                inputs["test"]["all"] / "advice.json"
            ):
                continue
            settings = job.settings | {"missing": list(failures.values())}
            stand_in = replace(job, key="partial", inputs=inputs, settings=settings)
            shutil.rmtree(stand_in.folder, ignore_errors=True)
            main = runpy.run_path(str(self.plan.script(job.rule)))["main"]
            with suppress(SystemExit):
                execute(stand_in, main)
                available[folder] = stand_in.folder
        if self.plan.publish.folder in available:
            self._announce(replace(self.plan.report, key="partial"))

    def _announce(self, report: Job) -> None:
        answer = "\n".join(read_json(report.folder / "answer.json"))
        _say(f"\n{answer}\n\nReport: {self.plan.root / 'report.html'}")
        _say('Runs: start `mlflow ui`, and choose "Model training" at its top left.\n')


def _is_customised(job: Job, plan: Plan) -> bool:
    entry = next(
        entry for entry in plan.config["methods"] if entry["name"] == job.settings["method"]
    )
    return bool(entry["params"]) or "estimator" in entry


def _say(text: str) -> None:
    print(text, file=sys.stderr)
